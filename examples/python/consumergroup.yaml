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
    handOff: true
  template:
    spec:
      containers:
        - name: app
          image: shop/orders-python:1
          env: [{name: TOPICS, value: orders}]
