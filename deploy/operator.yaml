# Generated from charts/evenkeel by 'make generate'.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: evenkeel
  namespace: "evenkeel"
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/instance: "evenkeel"
    app.kubernetes.io/version: "0.2.2"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: evenkeel
      app.kubernetes.io/instance: "evenkeel"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "evenkeel"
  namespace: "evenkeel"
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/instance: "evenkeel"
    app.kubernetes.io/version: "0.2.2"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/version: 0.2.2
  name: evenkeel:evenkeel
rules:
  - apiGroups: [evenkeel.dev]
    resources: [consumergroups]
    verbs: [get, list, watch, patch]
  - apiGroups: [evenkeel.dev]
    resources: [consumergroups/status]
    verbs: [patch]
  # Owner references that block deletion need this on clusters that check them.
  - apiGroups: [evenkeel.dev]
    resources: [consumergroups/finalizers]
    verbs: [update]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, watch, create, patch, delete]
  # scaleTargetRef, which holds off while a HorizontalPodAutoscaler has the same target.
  - apiGroups: [apps]
    resources: [deployments/scale, statefulsets/scale]
    verbs: [get, patch]
  - apiGroups: [argoproj.io]
    resources: [rollouts/scale]
    verbs: [get, patch]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, watch]
  # A rollout deletes pods in its own order, and creates relief pods.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, patch, delete]
  # The readiness gate.
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  # Each group that hands off has one, which tells pods when to wait.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, watch, create, patch, delete]
  # What spec.kafka refers to, and a rollback's check that what the old template names still exists.
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [get]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/version: 0.2.2
  name: evenkeel:evenkeel:nodes
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evenkeel:evenkeel:view
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/instance: "evenkeel"
    app.kubernetes.io/version: "0.2.2"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [evenkeel.dev]
    resources: [consumergroups, consumergroups/scale]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evenkeel:evenkeel:edit
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/instance: "evenkeel"
    app.kubernetes.io/version: "0.2.2"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [evenkeel.dev]
    resources: [consumergroups, consumergroups/scale]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/version: 0.2.2
  name: evenkeel:evenkeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: evenkeel:evenkeel
subjects:
  - kind: ServiceAccount
    name: "evenkeel"
    namespace: "evenkeel"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/version: 0.2.2
  name: evenkeel:evenkeel:nodes
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: evenkeel:evenkeel:nodes
subjects:
  - kind: ServiceAccount
    name: "evenkeel"
    namespace: "evenkeel"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/version: 0.2.2
  name: evenkeel:evenkeel:lease
  namespace: evenkeel
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: ["evenkeel"]
    verbs: [get, update]
  # RBAC cannot tie creating to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/version: 0.2.2
  name: evenkeel:evenkeel:connections
  namespace: evenkeel
rules:
  - apiGroups: [evenkeel.dev]
    resources: [kafkaconnections]
    verbs: [get]
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/version: 0.2.2
  name: evenkeel:evenkeel:lease
  namespace: evenkeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: evenkeel:evenkeel:lease
subjects:
  - kind: ServiceAccount
    name: "evenkeel"
    namespace: "evenkeel"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/version: 0.2.2
  name: evenkeel:evenkeel:connections
  namespace: evenkeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: evenkeel:evenkeel:connections
subjects:
  - kind: ServiceAccount
    name: "evenkeel"
    namespace: "evenkeel"
---
apiVersion: v1
kind: Service
metadata:
  name: evenkeel
  namespace: "evenkeel"
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/instance: "evenkeel"
    app.kubernetes.io/version: "0.2.2"
spec:
  selector:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/instance: "evenkeel"
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: evenkeel
  namespace: "evenkeel"
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/instance: "evenkeel"
    app.kubernetes.io/version: "0.2.2"
spec:
  replicas: 2
  strategy: {type: RollingUpdate}
  selector:
    matchLabels:
      app.kubernetes.io/name: evenkeel
      app.kubernetes.io/instance: "evenkeel"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: evenkeel
        app.kubernetes.io/name: evenkeel
        app.kubernetes.io/version: 0.2.2
      annotations:
        # An annotation, because Kustomize can rewrite an image there but not inside an argument.
        evenkeel.dev/helper-image: "evenkeel:0.2.2"
    spec:
      serviceAccountName: "evenkeel"
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: evenkeel
              app.kubernetes.io/instance: "evenkeel"
      containers:
        - name: evenkeel
          image: "evenkeel:0.2.2"
          imagePullPolicy: IfNotPresent
          args:
            - run
            - "--listen=0.0.0.0:8080"
            - --log-format=json
            - --lease=evenkeel
            - --helper-image=$(HELPER_IMAGE)
            - --max-groups=5000
            - --max-partitions=100000
          env:
            - name: RUST_LOG
              value: "info"
            - name: HELPER_IMAGE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['evenkeel.dev/helper-image']
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 20m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
