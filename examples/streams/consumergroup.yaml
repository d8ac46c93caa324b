apiVersion: evenkeel.dev/v1alpha1
kind: ConsumerGroup
metadata: {name: orders}
spec:
  kafka: {bootstrapServers: "kafka:9092"}
  groupId: orders
  topics: [orders]
  replicas: 2
  client:
    profile: Jvm
    # Optional: the application may state these itself.
    env: {BROKERS: "{{bootstrap.servers}}", GROUP: "{{group.id}}"}
  template:
    spec:
      containers:
        - name: app
          image: shop/orders-streams:1
          env: [{name: TOPICS, value: orders}]
          volumeMounts: [{name: state, mountPath: /state}]
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 1Gi}}
