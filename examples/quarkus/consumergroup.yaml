apiVersion: evenkeel.dev/v1alpha1
kind: ConsumerGroup
metadata: {name: orders}
spec:
  kafka: {bootstrapServers: "kafka:9092"}
  groupId: orders
  topics: [orders, orders-payments]
  replicas: 2
  client:
    profile: Jvm
    # Optional: the application may state these itself.
    env: {BROKERS: "{{bootstrap.servers}}", GROUP: "{{group.id}}"}
  template:
    spec:
      containers:
        - name: app
          image: shop/orders-quarkus:1
          env: [{name: TOPICS, value: orders}]
