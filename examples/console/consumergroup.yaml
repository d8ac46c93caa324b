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
          image: apache/kafka:4.4.0
          command: [/opt/kafka/bin/kafka-console-consumer.sh]
          args: [--bootstrap-server=$(BROKERS), --group=$(GROUP), --topic=orders, --from-beginning]
