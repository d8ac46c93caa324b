apiVersion: evenkeel.dev/v1alpha1
kind: ConsumerGroup
metadata: {name: orders}
spec:
  kafka: {bootstrapServers: "kafka:9092"}
  groupId: orders
  topics: [orders]
  replicas: 2
  client:
    profile: Librdkafka
    env:
      BROKERS: "{{bootstrap.servers}}"
      GROUP: "{{group.id}}"
      MEMBER: "{{group.instance.id}}"
      SESSION_TIMEOUT: "{{session.timeout.ms}}ms"
      HEARTBEAT: "{{heartbeat.interval.ms}}ms"
  template:
    spec:
      containers:
        - name: app
          image: shop/orders-go:1
          env: [{name: TOPICS, value: orders}]
