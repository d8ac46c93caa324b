# Every field that version 0.1.0 could store. Never edit it: a later version gets a file of its own.
apiVersion: evenkeel.dev/v1alpha1
kind: ConsumerGroup
metadata:
  name: orders
  annotations: {evenkeel.dev/pinned-replicas: "3"}
spec:
  kafka: {bootstrapServers: "kafka:9092"}
  groupId: orders
  topics: [orders]
  topicPattern: orders\..*
  targetDelay: 1m30s
  replicas: 2
  client:
    profile: Java
    protocol: Classic
    assignor: Range
    staticMembership: true
    sessionTimeout: 30s
    heartbeatInterval: 500ms
    maxPollInterval: 10m
    maxPollRecords: 100
    autoOffsetReset: earliest
    isolationLevel: read_committed
    rackAware: true
    properties: {fetch.min.bytes: 1024}
    env: {MEMBER: "{{group.instance.id}}"}
    containers: [app]
  autoscaling:
    minReplicas: 0
    maxReplicas: 12
    cooldown: {up: 10s, down: 5m}
    targetLag: 1000
    capacityHint: 50.5
    fallbackReplicas: 4
    schedules: [{start: 0 8 * * *, end: 0 18 * * *, timeZone: Europe/Berlin, replicas: 3}]
  rollout: {strategy: Surge, waveSize: 50%, progressDeadline: 5m, autoRollback: false}
  disruptionBudget: {enabled: true, maxUnavailable: 2}
  readinessGate: true
  template:
    spec:
      containers: [{name: app, image: "shop/orders:1.4"}]
  volumeClaimTemplates:
    - metadata: {name: state}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
status:
  observedGeneration: 7
  conditions:
    - {type: Ready, status: "False", reason: RollingOut, message: Replacing pods, observedGeneration: 7, lastTransitionTime: "2027-01-01T12:00:00Z"}
  replicas: 3
  readyReplicas: 2
  desiredReplicas: 3
  selector: evenkeel.dev/consumer-group=orders,evenkeel.dev/role=main
  partitions: 12
  lag: 480
  delaySeconds: 4
  startSeconds: 9
  lastScaling: {time: "2027-01-01T11:00:00Z", from: 2, to: 3, reason: Pinned, message: "2 to 3: pinned"}
  autoscaling:
    capacity: 48.5
    freshUntil: "2027-01-01T12:30:00Z"
    release: 279ed14f63f1a60b
    commitSeconds: 4.5
    changedAt: "2027-01-01T11:00:00Z"
    scaledInAt: "2027-01-01T10:00:00Z"
    patienceSeconds: 120.5
    trial: {from: 2, throughput: 90.5, undone: 4, vindicated: true}
  sleep:
    since: "2027-01-01T09:00:00Z"
    startOffsets: [{topic: orders, partition: 1, offset: 17}]
  topics: [orders]
  foreignAssignor: range
  rollout:
    phase: Rolling
    strategy: Surge
    strategyReason: the spec asks for it
    release: 279ed14f63f1a60b
    revision: orders-58cd5d9dc5
    stepTime: "2027-01-01T12:00:00Z"
    proven: true
    beganUnsettled: true
    noRoom: true
    forcedRebalances: 1
    excused: [2]
    wave:
      pods: [{ordinal: 1, uid: 0a1b, members: [orders-1.3a9cfd-1]}]
      removeMembers: true
    failure: {attempt: 803ae26f76b0d7c0, message: pod orders-2 keeps crashing}
---
apiVersion: evenkeel.dev/v1alpha1
kind: ConsumerGroup
metadata: {name: billing}
spec:
  kafka: {bootstrapServers: "kafka:9092"}
  groupId: billing
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: billing}
