# No image is published: build one from the Dockerfile and name it here.
image:
  repository: evenkeel
  # The chart's appVersion when empty.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One acts, by a Lease, and the others stand by.
replicas: 2

# The namespaces whose ConsumerGroups are run, and the only ones that the operator gets rights in.
# All when empty.
watchNamespaces: []

# Reach Kafka only through the KafkaConnections in this namespace, and read no Secret elsewhere.
connectionsOnly: false

crd:
  # Turn off for a second release in one cluster, or when the CRD is applied separately.
  install: true

rbac:
  create: true
  # For a node's zone under client.rackAware, and for moving pods off a cordoned node by hand-off.
  # With watchNamespaces, this is the only cluster-wide right.
  readNodes: true
  # Adds ConsumerGroups to Kubernetes' own view, edit and admin roles. That takes ClusterRoles, so it is
  # left out with watchNamespaces and without readNodes.
  userRoles: true

serviceAccount:
  create: true
  # Named after the release when empty.
  name: ""
  annotations: {}

# For probes and metrics. On an IPv6-only cluster, "[::]".
listenAddress: 0.0.0.0

log:
  # json or text.
  format: json
  # As in RUST_LOG.
  filter: info

# Beyond these a group is refused. The memory limit below is sized for them: see docs/limits.md.
limits:
  groups: 5000
  partitions: 100000

resources:
  requests: {cpu: 20m, memory: 64Mi}
  limits: {memory: 1Gi}

# These two meet the restricted Pod Security Standard.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

metricsService:
  enabled: true
  annotations: {}

metrics:
  # Four series for each partition of every group. An annotation turns them on for one group.
  partitions: false
  # These two need the Prometheus operator's CRDs, and the labels that your Prometheus selects by.
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  prometheusRule:
    enabled: false
    labels: {}
    # Where people can read docs/runbook.md.
    runbookUrl: docs/runbook.md
  # A ConfigMap, for Grafana's dashboard sidecar.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}

podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
