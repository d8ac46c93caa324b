# A Deployment under KEDA, with something of everything.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
  labels: {app.kubernetes.io/managed-by: Helm}
spec:
  replicas: 3
  minReadySeconds: 5
  selector:
    matchLabels: {app: orders}
  template:
    metadata:
      labels: {app: orders}
      annotations:
        kubectl.kubernetes.io/restartedAt: "2027-01-01T00:00:00Z"
    spec:
      volumes:
        - name: login
          secret: {secretName: kafka-login, defaultMode: 0440}
      containers:
        - name: app
          image: shop/orders:1.4
          envFrom:
            - configMapRef: {name: orders}
          env:
            - {name: KAFKA_GROUP_ID, value: $(STAGE).orders}
            - {name: KAFKA_SESSION_TIMEOUT_MS, value: "20000"}
            - {name: DB_PASSWORD, value: hunter2}
            - {name: TRACING, value: "on"}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: orders
data:
  STAGE: prod
  KAFKA_BOOTSTRAP_SERVERS: kafka.streams:9093
---
apiVersion: v1
kind: Secret
metadata:
  name: kafka-login
data:
  mechanism: c2NyYW1fc2hhNTEyCg==
stringData:
  user: hunter-the-user
  password: hunter3
  ca: hunter's CA
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: kafka-login
spec:
  secretTargetRef:
    - {parameter: sasl, name: kafka-login, key: mechanism}
    - {parameter: username, name: kafka-login, key: user}
    - {parameter: password, name: kafka-login, key: password}
    - {parameter: ca, name: kafka-login, key: ca}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: orders-scaler
spec:
  scaleTargetRef:
    name: orders
  pollingInterval: 15
  cooldownPeriod: 120
  maxReplicaCount: 12
  fallback: {failureThreshold: 3, replicas: 4}
  triggers:
    - type: kafka
      authenticationRef: {name: kafka-login}
      metadata:
        bootstrapServersFromEnv: KAFKA_BOOTSTRAP_SERVERS
        consumerGroupFromEnv: KAFKA_GROUP_ID
        topic: orders
        tls: enable
        lagThreshold: "50"
        offsetResetPolicy: earliest
        allowIdleConsumers: "false"
    - type: cron
      metadata: {timezone: Europe/Berlin, start: 0 8 * * 1-5, end: 0 18 * * 1-5, desiredReplicas: "20"}
    - type: cpu
      metricType: Utilization
      metadata: {value: "70"}
