# The group that `make demo` runs: examples/consumer.rs, at about 50 messages a second per pod.
apiVersion: evenkeel.dev/v1alpha1
kind: ConsumerGroup
metadata:
  name: orders
spec:
  kafka:
    bootstrapServers: kafka.default:9092
  groupId: orders
  topics: [orders]
  # How long a message may wait.
  targetDelay: 10s
  client:
    profile: Librdkafka
  autoscaling:
    maxReplicas: 12
  template:
    spec:
      containers:
        - name: app
          image: orders:demo
          env:
            - {name: TOPICS, value: orders}
            - {name: WORK_MS, value: "20"}
            # Progress shows only in commits.
            - {name: KAFKA_AUTO_COMMIT_INTERVAL_MS, value: "1000"}
