# Every field that version 0.2.0 added. Never edit it: a later version gets a file of its own.
apiVersion: evenkeel.dev/v1alpha1
kind: ConsumerGroup
metadata:
  name: orders
  annotations: {evenkeel.dev/partition-metrics: "true"}
spec:
  kafka:
    bootstrapServers: kafka:9093
    tls:
      caSecretRef: {name: kafka-ca, key: ca.crt}
      certificateSecretRef: {name: orders, key: tls.crt}
      privateKeySecretRef: {name: orders, key: tls.key}
    sasl:
      mechanism: SCRAM-SHA-512
      usernameSecretRef: {name: orders, key: user}
      passwordSecretRef: {name: orders, key: password}
  groupId: orders
  topics: [orders]
  client: {profile: Jvm, handOff: true}
  rollout: {strategy: HandOff}
  template:
    spec:
      containers: [{name: app, image: "shop/orders:1.4"}]
status:
  claimedCluster: 5L6g3nShT-eMCtK--X86sw
  health: WARN
  lastSampleTime: "2027-01-02T12:00:00Z"
  arrivingPerSecond: 120.5
  committedPerSecond: 150.5
  catchUpSeconds: 16
  messageAgeSeconds: 5
  retentionSeconds: 604000
  lostMessages: 3
  caveats: [retention is unknown]
  findings:
    - {reason: StuckPartition, evidence: orders-1 has not moved, fix: look at offset 17, since: "2027-01-02T11:58:00Z"}
  pods:
    - {name: orders-0, state: Reading, health: STALL, members: 1, partitions: 4, lag: 480, delaySeconds: 4}
  worstPartitions:
    - {topic: orders, partition: 1, owner: orders-0, health: STALL, offset: 17, lag: 480, delaySeconds: 4}
  recentScaling:
    - {time: "2027-01-02T11:00:00Z", from: 2, to: 3, reason: Pinned, message: "2 to 3: pinned"}
  retirees: [{uid: 0a1b, members: [orders-1.3a9cfd-1]}]
  rollout:
    phase: Rolling
    strategy: HandOff
    strategyReason: the spec asks for it
    release: 279ed14f63f1a60b
    stepTime: "2027-01-02T12:00:00Z"
    noHandOff: true
    crashes: [{uid: 2c3d, time: "2027-01-02T11:59:00Z", message: pod orders-2-relief-3a9cfd keeps crashing}]
---
apiVersion: evenkeel.dev/v1alpha1
kind: ConsumerGroup
metadata: {name: watched}
spec:
  kafka:
    bootstrapServers: kafka:9093
    tls: {caConfigMapRef: {name: kafka-ca, key: ca.crt}}
    sasl: {mechanism: PLAIN, username: watcher, passwordSecretRef: {name: watcher}}
  groupId: billing
---
apiVersion: evenkeel.dev/v1alpha1
kind: ConsumerGroup
metadata: {name: connected}
spec:
  kafka: {connection: scram}
  groupId: shipping
---
apiVersion: evenkeel.dev/v1alpha1
kind: KafkaConnection
metadata: {name: scram}
spec:
  bootstrapServers: kafka:9093
  allowedNamespaces: [shop]
  allowedGroupIds: ["{namespace}.*"]
  tls:
    caSecretRef: {name: kafka-ca, key: ca.crt}
    certificateSecretRef: {name: evenkeel, key: tls.crt}
    privateKeySecretRef: {name: evenkeel, key: tls.key}
  sasl:
    mechanism: SCRAM-SHA-256
    usernameSecretRef: {name: evenkeel, key: user}
    passwordSecretRef: {name: evenkeel, key: password}
---
apiVersion: evenkeel.dev/v1alpha1
kind: KafkaConnection
metadata: {name: plain}
spec:
  bootstrapServers: kafka:9093
  allowedNamespaces: ["*"]
  tls: {caConfigMapRef: {name: kafka-ca, key: ca.crt}}
  sasl: {mechanism: PLAIN, username: evenkeel, passwordSecretRef: {name: evenkeel}}
---
apiVersion: evenkeel.dev/v1alpha1
kind: KafkaConnection
metadata: {name: oauth}
spec:
  bootstrapServers: kafka:9093
  allowedNamespaces: [shop]
  tls: {}
  sasl:
    mechanism: OAUTHBEARER
    oauth:
      tokenEndpoint: https://login.example.com/token
      clientId: evenkeel
      clientSecretRef: {name: evenkeel, key: secret}
      caSecretRef: {name: login-ca, key: ca.crt}
      scope: kafka
      audience: brokers
      extensions: {logicalCluster: east}
---
apiVersion: evenkeel.dev/v1alpha1
kind: KafkaConnection
metadata: {name: msk}
spec:
  bootstrapServers: kafka:9098
  allowedNamespaces: [shop]
  tls: {}
  sasl:
    mechanism: AWS_MSK_IAM
    aws: {region: eu-west-1, credentialsSecretRef: {name: aws}}
