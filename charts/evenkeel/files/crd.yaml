apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: consumergroups.evenkeel.dev
spec:
  group: evenkeel.dev
  names:
    kind: ConsumerGroup
    plural: consumergroups
    shortNames:
    - kcg
    singular: consumergroup
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.readyReplicas
      name: Ready
      type: integer
    - jsonPath: .status.desiredReplicas
      name: Desired
      type: integer
    - jsonPath: .status.partitions
      name: Partitions
      type: integer
    - jsonPath: .status.lag
      name: Lag
      type: integer
    - jsonPath: .status.delaySeconds
      name: Delay(s)
      type: integer
    - jsonPath: .status.health
      name: Health
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Status
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A Kafka consumer group, and the pods that are its members.
        properties:
          spec:
            description: A Kafka consumer group, and the pods that are its members.
            properties:
              autoscaling:
                description: Sizes the group so that no message waits longer than `targetDelay`.
                properties:
                  capacityHint:
                    description: The messages a second that one pod handles, used until that has been measured.
                    format: double
                    minimum: 0.001
                    type: number
                  cooldown:
                    default:
                      down: 30s
                      up: 0s
                    description: The least time between one change of the count and the next.
                    properties:
                      down:
                        default: 30s
                        description: The wait before scaling in. It grows by itself while the count flaps.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration such as 30s, 1m30s or 500ms
                          rule: self != '' && self.matches('^(([0-9]{1,4}h)?([0-9]{1,6}m)?([0-9]{1,7}s)?([0-9]{1,9}ms)?|[0-9]{1,4}[.][0-9]{1,3}[hms])$')
                      up:
                        default: 0s
                        description: The wait before scaling out.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration such as 30s, 1m30s or 500ms
                          rule: self != '' && self.matches('^(([0-9]{1,4}h)?([0-9]{1,6}m)?([0-9]{1,7}s)?([0-9]{1,9}ms)?|[0-9]{1,4}[.][0-9]{1,3}[hms])$')
                    type: object
                  fallbackReplicas:
                    description: A floor for as long as Kafka cannot be read.
                    format: int64
                    maximum: 1000.0
                    minimum: 1.0
                    type: integer
                  maxReplicas:
                    description: The most pods. By default, as many as can own a partition.
                    format: int64
                    maximum: 1000.0
                    minimum: 1.0
                    type: integer
                  minReplicas:
                    default: 1
                    description: The fewest pods. With 0 an idle group sleeps, and the first message wakes it.
                    format: int64
                    maximum: 1000.0
                    minimum: 0.0
                    type: integer
                  schedules:
                    description: Floors by the clock.
                    items:
                      properties:
                        end:
                          description: When it ends.
                          maxLength: 128
                          type: string
                        replicas:
                          description: The fewest pods in between.
                          format: int64
                          maximum: 1000.0
                          minimum: 1.0
                          type: integer
                        start:
                          description: 'When the floor begins, as five cron fields: `0 8 * * MON-FRI`.'
                          maxLength: 128
                          type: string
                        timeZone:
                          description: The time zone of both, such as `Europe/Berlin` or `UTC`.
                          maxLength: 64
                          type: string
                      required:
                      - end
                      - replicas
                      - start
                      - timeZone
                      type: object
                    maxItems: 32
                    type: array
                  targetLag:
                    description: Also scale out when this many messages wait in all.
                    format: int64
                    minimum: 1.0
                    type: integer
                type: object
                x-kubernetes-validations:
                - fieldPath: .minReplicas
                  message: must not be above maxReplicas
                  rule: '!has(self.maxReplicas) || self.minReplicas <= self.maxReplicas'
                - fieldPath: .fallbackReplicas
                  message: must not be above maxReplicas
                  rule: '!has(self.maxReplicas) || !has(self.fallbackReplicas) || self.fallbackReplicas <= self.maxReplicas'
                - fieldPath: .schedules
                  message: replicas must not be above maxReplicas
                  rule: '!has(self.maxReplicas) || !has(self.schedules) || self.schedules.all(it, it.replicas <= self.maxReplicas)'
              client:
                default:
                  assignor: CooperativeSticky
                  heartbeatInterval: 1s
                  protocol: Classic
                  rackAware: false
                  sessionTimeout: 45s
                description: The consumer settings, and how they reach the application.
                properties:
                  assignor:
                    default: CooperativeSticky
                    description: '`CooperativeSticky`, `Sticky`, `Range`, `RoundRobin` or a custom class. Under the `Consumer` protocol it names an assignor on the broker, and the default leaves the choice to the broker.'
                    pattern: ^[A-Za-z0-9_.$-]{1,255}$
                    type: string
                  autoOffsetReset:
                    description: Where a partition with no commit starts. By default the application's own.
                    enum:
                    - earliest
                    - latest
                    - Earliest
                    - Latest
                    type: string
                  containers:
                    description: The containers that consume, and so get the settings. By default the first.
                    items:
                      type: string
                    type: array
                  env:
                    additionalProperties:
                      type: string
                    description: Variables of your own naming. `{{group.instance.id}}` in a value stands for that property.
                    type: object
                  handOff:
                    description: 'Whether the application can wait for its turn, as a `HandOff` rollout needs. By default under `Jvm`, whose agent does. Otherwise set it only once the application has the few lines that do so: one that does not would fence its predecessor.'
                    type: boolean
                  heartbeatInterval:
                    default: 1s
                    description: How often members call the broker, which sets how long a rebalance takes.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 30s, 1m30s or 500ms
                      rule: self != '' && self.matches('^(([0-9]{1,4}h)?([0-9]{1,6}m)?([0-9]{1,7}s)?([0-9]{1,9}ms)?|[0-9]{1,4}[.][0-9]{1,3}[hms])$')
                  isolationLevel:
                    description: Whether open and aborted transactions are read. By default the application's own.
                    enum:
                    - read_committed
                    - read_uncommitted
                    - ReadCommitted
                    - ReadUncommitted
                    type: string
                  maxPollInterval:
                    description: '`max.poll.interval.ms`. By default the application''s own.'
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 30s, 1m30s or 500ms
                      rule: self != '' && self.matches('^(([0-9]{1,4}h)?([0-9]{1,6}m)?([0-9]{1,7}s)?([0-9]{1,9}ms)?|[0-9]{1,4}[.][0-9]{1,3}[hms])$')
                  maxPollRecords:
                    description: '`max.poll.records`, which only Java clients have. By default the application''s own.'
                    format: int64
                    maximum: 2147483647.0
                    minimum: 1.0
                    type: integer
                  profile:
                    description: How settings reach the application. `Jvm` adds a Java agent, and needs no change to it. `Librdkafka` and `Java` set `KAFKA_<PROPERTY>` variables, and `Spring` sets Spring Boot's. Required with a template.
                    enum:
                    - Jvm
                    - Librdkafka
                    - Java
                    - Spring
                    type: string
                  properties:
                    additionalProperties:
                      x-kubernetes-preserve-unknown-fields: true
                    description: More consumer properties, such as `fetch.min.bytes`.
                    type: object
                  protocol:
                    default: Classic
                    description: 'The group protocol: `Classic`, or `Consumer` (KIP-848).'
                    enum:
                    - Classic
                    - Consumer
                    type: string
                  rackAware:
                    default: false
                    description: Whether `client.rack` is set to the zone of the pod's node.
                    type: boolean
                  sessionTimeout:
                    default: 45s
                    description: How long the broker keeps a silent member.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 30s, 1m30s or 500ms
                      rule: self != '' && self.matches('^(([0-9]{1,4}h)?([0-9]{1,6}m)?([0-9]{1,7}s)?([0-9]{1,9}ms)?|[0-9]{1,4}[.][0-9]{1,3}[hms])$')
                  staticMembership:
                    description: Whether pods get a `group.instance.id`. By default under `Jvm` and `Librdkafka`. Under the others, two consumers in one pod would share the id and fence each other.
                    type: boolean
                type: object
                x-kubernetes-validations:
                - fieldPath: .heartbeatInterval
                  message: must be at most a third of sessionTimeout
                  rule: duration(self.heartbeatInterval).getMilliseconds() * 3 <= duration(self.sessionTimeout).getMilliseconds()
              disruptionBudget:
                default:
                  enabled: true
                  maxUnavailable: 1
                description: The PodDisruptionBudget. It is left out while another budget selects the pods.
                properties:
                  enabled:
                    default: true
                    description: Whether to create the budget.
                    type: boolean
                  maxUnavailable:
                    default: 1
                    description: 'How many pods evictions may take down at once: a number or a percentage.'
                    x-kubernetes-int-or-string: true
                type: object
              groupId:
                description: Kafka's `group.id`. It cannot change, since another group has other offsets.
                maxLength: 255
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: cannot change, since another group has other offsets; create a new ConsumerGroup
                  rule: self == oldSelf
              kafka:
                description: The Kafka cluster, and how the operator reaches it.
                properties:
                  bootstrapServers:
                    description: Brokers as `host:port`, separated by commas. A bare Service name means the one in this namespace.
                    maxLength: 4096
                    minLength: 1
                    type: string
                  connection:
                    description: In place of the other fields, the name of a KafkaConnection in the operator's namespace.
                    pattern: ^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$
                    type: string
                  sasl:
                    description: How the operator logs in. The application keeps its own credentials.
                    properties:
                      mechanism:
                        description: OAUTHBEARER and AWS_MSK_IAM exist only in a KafkaConnection.
                        enum:
                        - PLAIN
                        - SCRAM-SHA-256
                        - SCRAM-SHA-512
                        type: string
                      passwordSecretRef:
                        description: The password, by default under the key `password`. A line end after it is ignored.
                        properties:
                          key:
                            description: The key within it.
                            pattern: ^[-._a-zA-Z0-9]{1,253}$
                            type: string
                          name:
                            description: Its name, in this object's namespace.
                            pattern: ^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      username:
                        description: The user's name in Kafka.
                        maxLength: 1024
                        minLength: 1
                        type: string
                      usernameSecretRef:
                        description: In place of `username`, by default under the key `username`.
                        properties:
                          key:
                            description: The key within it.
                            pattern: ^[-._a-zA-Z0-9]{1,253}$
                            type: string
                          name:
                            description: Its name, in this object's namespace.
                            pattern: ^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                    required:
                    - mechanism
                    - passwordSecretRef
                    type: object
                    x-kubernetes-validations:
                    - message: needs either username or usernameSecretRef
                      rule: has(self.username) != has(self.usernameSecretRef)
                  tls:
                    description: Makes the operator use TLS. `{}` trusts the public CAs. The application keeps its own settings.
                    properties:
                      caConfigMapRef:
                        description: Likewise from a ConfigMap, such as trust-manager's.
                        properties:
                          key:
                            description: The key within it.
                            pattern: ^[-._a-zA-Z0-9]{1,253}$
                            type: string
                          name:
                            description: Its name, in this object's namespace.
                            pattern: ^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      caSecretRef:
                        description: 'The CAs to trust in place of the public ones, as PEM. Without `key`: `ca.crt`, and any `ca-*.crt` that Strimzi keeps beside it during a renewal.'
                        properties:
                          key:
                            description: The key within it.
                            pattern: ^[-._a-zA-Z0-9]{1,253}$
                            type: string
                          name:
                            description: Its name, in this object's namespace.
                            pattern: ^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      certificateSecretRef:
                        description: 'For mutual TLS, the operator''s certificate and its chain, as PEM. Without `key`: `tls.crt`, or `user.crt`.'
                        properties:
                          key:
                            description: The key within it.
                            pattern: ^[-._a-zA-Z0-9]{1,253}$
                            type: string
                          name:
                            description: Its name, in this object's namespace.
                            pattern: ^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      privateKeySecretRef:
                        description: Its unencrypted key, as PEM. By default `tls.key`, or `user.key`, in the certificate's Secret.
                        properties:
                          key:
                            description: The key within it.
                            pattern: ^[-._a-zA-Z0-9]{1,253}$
                            type: string
                          name:
                            description: Its name, in this object's namespace.
                            pattern: ^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: privateKeySecretRef needs certificateSecretRef
                      rule: '!has(self.privateKeySecretRef) || has(self.certificateSecretRef)'
                type: object
                x-kubernetes-validations:
                - message: needs either bootstrapServers, or connection to name a KafkaConnection
                  rule: has(self.bootstrapServers) != has(self.connection)
                - message: tls and sasl come from the KafkaConnection; remove them, or connection
                  rule: '!has(self.connection) || !(has(self.tls) || has(self.sasl))'
              readinessGate:
                default: false
                description: Whether a pod is Ready only once it has joined the group. Only a running operator opens the gate.
                type: boolean
              replicas:
                default: 1
                description: The number of pods without `autoscaling`, and a floor with it.
                format: int64
                maximum: 1000.0
                minimum: 0.0
                type: integer
              rollout:
                default:
                  autoRollback: true
                  progressDeadline: 10m
                  strategy: Auto
                  waveSize: 25%
                description: How pods are replaced.
                properties:
                  autoRollback:
                    default: true
                    description: Whether a release that fails is taken back.
                    type: boolean
                  progressDeadline:
                    default: 10m
                    description: How long a new pod may take to join and make progress.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 30s, 1m30s or 500ms
                      rule: self != '' && self.matches('^(([0-9]{1,4}h)?([0-9]{1,6}m)?([0-9]{1,7}s)?([0-9]{1,9}ms)?|[0-9]{1,4}[.][0-9]{1,3}[hms])$')
                  strategy:
                    default: Auto
                    description: '`InPlace` restarts pods under their instance ids, with no rebalance. `Surge` starts relief pods first, so no partition waits for a restart. `HandOff` warms a stand-in up under the same instance id, and so avoids both. `Auto` takes that where the client can wait, and otherwise chooses by the measured start time.'
                    enum:
                    - Auto
                    - InPlace
                    - Surge
                    - HandOff
                    type: string
                  waveSize:
                    default: 25%
                    description: 'How many pods are replaced at once, after a first one alone: a number or a percentage.'
                    x-kubernetes-int-or-string: true
                type: object
              scaleTargetRef:
                description: In place of `template`, a workload to scale. Nothing else of it is touched. With neither, the group is only watched.
                properties:
                  apiVersion:
                    description: May be left out, since the kind implies it.
                    type: string
                  kind:
                    default: Deployment
                    description: '`Deployment`, `StatefulSet`, or Argo''s `Rollout`.'
                    enum:
                    - Deployment
                    - StatefulSet
                    - Rollout
                    type: string
                  name:
                    description: Its name in this namespace.
                    pattern: ^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              targetDelay:
                default: 30s
                description: How long a message may wait. Scaling and rollouts both work from it.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 30s, 1m30s or 500ms
                  rule: self != '' && self.matches('^(([0-9]{1,4}h)?([0-9]{1,6}m)?([0-9]{1,7}s)?([0-9]{1,9}ms)?|[0-9]{1,4}[.][0-9]{1,3}[hms])$')
              template:
                description: The pods, as in a StatefulSet.
                properties:
                  metadata:
                    default: {}
                    description: Labels and annotations for the pods.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations to set.
                        type: object
                      creationTimestamp:
                        description: Ignored. Manifests exported by kubectl have it.
                        type: string
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels to set.
                        type: object
                      name:
                        description: The object's name. Pods ignore it.
                        type: string
                    type: object
                  spec:
                    description: 'A pod spec: see `kubectl explain pod.spec`.'
                    properties:
                      containers:
                        description: 'The containers: see `kubectl explain pod.spec.containers`.'
                        items:
                          properties:
                            env:
                              description: Variables. They follow the consumer settings, so they can refer to them.
                              items:
                                properties:
                                  name:
                                    description: The variable's name.
                                    type: string
                                  value:
                                    description: Its value, unless `valueFrom` is given.
                                    type: string
                                required:
                                - name
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            name:
                              description: The container's name.
                              type: string
                          required:
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        minItems: 1
                        type: array
                    required:
                    - containers
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                required:
                - spec
                type: object
              topicPattern:
                description: A regular expression for more topics. It must match the whole name.
                maxLength: 1000
                minLength: 1
                type: string
              topics:
                description: The topics that the group must read. The application subscribes to them itself. Without a template, by default those that the members read.
                items:
                  pattern: ^[a-zA-Z0-9._-]{1,249}$
                  type: string
                maxItems: 1000
                minItems: 1
                type: array
              volumeClaimTemplates:
                description: Volumes that each pod keeps across restarts, as in a StatefulSet.
                items:
                  properties:
                    metadata:
                      description: The name by which containers mount the volume, with labels and annotations for its claim.
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          description: Annotations to set.
                          type: object
                        creationTimestamp:
                          description: Ignored. Manifests exported by kubectl have it.
                          type: string
                        labels:
                          additionalProperties:
                            type: string
                          description: Labels to set.
                          type: object
                        name:
                          description: The object's name. Pods ignore it.
                          type: string
                      type: object
                  required:
                  - metadata
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
            required:
            - groupId
            - kafka
            type: object
            x-kubernetes-validations:
            - message: takes template, to run the pods, or scaleTargetRef, to scale somebody else's, but not both
              rule: '!has(self.template) || !has(self.scaleTargetRef)'
            - fieldPath: .topics
              message: topics or topicPattern is required with a template
              rule: '!has(self.template) || has(self.topics) || has(self.topicPattern)'
            - fieldPath: .client.profile
              message: 'is required with a template: Jvm, Librdkafka, Java or Spring'
              rule: '!has(self.template) || has(self.client.profile)'
          status:
            default:
              observedGeneration: -1
            description: What the operator sees and intends.
            properties:
              arrivingPerSecond:
                description: The messages that arrive in a second.
                format: double
                type: number
              autoscaling:
                description: What the autoscaler has learned. Present while the count is the autoscaler's.
                properties:
                  capacity:
                    description: Messages per second that one pod handles. Without freshUntil, the least that it handles.
                    format: double
                    type: number
                  changedAt:
                    description: When the count last changed.
                    format: date-time
                    type: string
                  commitSeconds:
                    description: Roughly how many seconds pass between a pod's commits.
                    format: double
                    type: number
                  freshUntil:
                    description: Roughly until when the measured capacity is trusted. After that, fewer pods are tried.
                    format: date-time
                    type: string
                  patienceSeconds:
                    description: The wait before scaling in as of changedAt, in seconds, if flapping has lengthened it.
                    format: double
                    type: number
                  release:
                    description: The release that the capacity belongs to.
                    type: string
                  scaledInAt:
                    description: When the count was lowered, if that was the last change.
                    format: date-time
                    type: string
                  trial:
                    description: A scale-out that has yet to let the group catch up.
                    properties:
                      from:
                        default: 0
                        description: The count before it.
                        format: int64
                        minimum: 0.0
                        type: integer
                      throughput:
                        default: 0.0
                        description: Messages per second that the group handled before it.
                        format: double
                        type: number
                      undone:
                        description: The count that bought nothing, if it has been undone.
                        format: int64
                        minimum: 0.0
                        type: integer
                      vindicated:
                        default: false
                        description: Whether undoing it cost throughput, so that it stays.
                        type: boolean
                    type: object
                type: object
              catchUpSeconds:
                description: The time to catch up at the present rates. Absent while the group is behind and not gaining.
                format: int64
                minimum: 0.0
                type: integer
              caveats:
                description: Where the figures are less exact than they could be.
                items:
                  type: string
                type: array
              claimedCluster:
                description: The id of the Kafka cluster on which this object, and no other in its namespace, runs or scales the group.
                type: string
              committedPerSecond:
                description: The messages that are committed in a second.
                format: double
                type: number
              conditions:
                description: Ready, Reconciling and Stalled as in kstatus, and others that name a fault.
                items:
                  description: Condition contains details for one aspect of the current state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: lastTransitionTime is the last time the condition transitioned from one status to another. This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: message is a human readable message indicating details about the transition. This may be an empty string.
                      type: string
                    observedGeneration:
                      description: observedGeneration represents the .metadata.generation that the condition was set based upon. For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date with respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: reason contains a programmatic identifier indicating the reason for the condition's last transition. Producers of specific condition types may define expected values and meanings for this field, and whether the values are considered a guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              delaySeconds:
                description: How long the oldest message not yet committed has waited. Absent while Kafka cannot be read.
                format: int64
                minimum: 0.0
                type: integer
              desiredReplicas:
                description: The count that the operator has chosen or, for a group that it only watches, would choose.
                format: int64
                minimum: 0.0
                type: integer
              findings:
                description: What is wrong, with its evidence and its fix.
                items:
                  properties:
                    evidence:
                      description: What was seen.
                      type: string
                    fix:
                      description: What to change.
                      type: string
                    reason:
                      description: What is wrong, as one word.
                      type: string
                    since:
                      description: When it was first seen.
                      format: date-time
                      type: string
                  required:
                  - evidence
                  - fix
                  - reason
                  - since
                  type: object
                type: array
              foreignAssignor:
                description: The assignor of members that are not ours. Our pods speak it until those have left.
                type: string
              health:
                description: OK, WARN, ERR or UNKNOWN.
                enum:
                - OK
                - UNKNOWN
                - WARN
                - ERR
                - REWIND
                - STOP
                - STALL
                type: string
              lag:
                description: The messages not yet committed. Absent while Kafka cannot be read.
                format: int64
                minimum: 0.0
                type: integer
              lastSampleTime:
                description: When Kafka was last read. Present only while it cannot be.
                format: date-time
                type: string
              lastScaling:
                description: The last change of the count.
                properties:
                  from:
                    description: The count before.
                    format: int64
                    minimum: 0.0
                    type: integer
                  message:
                    description: The cause, with its numbers.
                    type: string
                  reason:
                    description: The cause, as one word.
                    type: string
                  time:
                    description: When it was made.
                    format: date-time
                    type: string
                  to:
                    description: The count after.
                    format: int64
                    minimum: 0.0
                    type: integer
                required:
                - from
                - message
                - reason
                - time
                - to
                type: object
              lostMessages:
                description: The messages that were deleted before the group had committed them, until an hour after it has moved on.
                format: int64
                minimum: 0.0
                type: integer
              messageAgeSeconds:
                description: The age of that message by its own timestamp. Present while the group is behind.
                format: int64
                minimum: 0.0
                type: integer
              observedGeneration:
                default: 0
                description: The generation of the spec that this status describes.
                format: int64
                type: integer
              partitions:
                description: The partitions of all topics.
                format: int64
                minimum: 0.0
                type: integer
              pods:
                description: Up to 24 pods. Those in trouble are kept.
                items:
                  properties:
                    delaySeconds:
                      default: 0
                      description: The longest wait on them.
                      format: int64
                      minimum: 0.0
                      type: integer
                    health:
                      default: OK
                      description: The worst of them.
                      enum:
                      - OK
                      - UNKNOWN
                      - WARN
                      - ERR
                      - REWIND
                      - STOP
                      - STALL
                      type: string
                    lag:
                      default: 0
                      description: The messages that wait on them.
                      format: int64
                      minimum: 0.0
                      type: integer
                    members:
                      default: 0
                      description: Its members of the group.
                      format: int64
                      minimum: 0.0
                      type: integer
                    name:
                      default: ''
                      description: The pod's name or, where that is not known, its member's id and address.
                      type: string
                    partitions:
                      default: 0
                      description: The partitions that it owns.
                      format: int64
                      minimum: 0.0
                      type: integer
                    state:
                      default: Reading
                      description: What it is doing.
                      enum:
                      - Reading
                      - Idle
                      - Starting
                      - Failing
                      - Stopping
                      - Foreign
                      type: string
                  type: object
                type: array
              readyReplicas:
                default: 0
                description: The pods that are ready and have joined the group.
                format: int64
                minimum: 0.0
                type: integer
              recentScaling:
                description: The last five changes of the count, the newest first.
                items:
                  properties:
                    from:
                      description: The count before.
                      format: int64
                      minimum: 0.0
                      type: integer
                    message:
                      description: The cause, with its numbers.
                      type: string
                    reason:
                      description: The cause, as one word.
                      type: string
                    time:
                      description: When it was made.
                      format: date-time
                      type: string
                    to:
                      description: The count after.
                      format: int64
                      minimum: 0.0
                      type: integer
                  required:
                  - from
                  - message
                  - reason
                  - time
                  - to
                  type: object
                type: array
              replicas:
                default: 0
                description: The pods that exist, relief pods aside.
                format: int64
                minimum: 0.0
                type: integer
              retentionSeconds:
                description: The least time until retention may delete a message that waits. Present while the group is behind.
                format: int64
                minimum: 0.0
                type: integer
              retirees:
                description: The pods that were told to hand their instance ids on, until the broker lists other members.
                items:
                  properties:
                    members:
                      description: Its member ids, which tell its members from those of the pod that follows it.
                      items:
                        type: string
                      type: array
                    uid:
                      description: The pod's UID.
                      type: string
                  required:
                  - members
                  - uid
                  type: object
                type: array
              rollout:
                description: The present or last rollout.
                properties:
                  beganUnsettled:
                    default: false
                    description: Whether the group was already rebalancing when the rollout began.
                    type: boolean
                  crashes:
                    description: The latest stand-ins of this release that ended by themselves.
                    items:
                      properties:
                        message:
                          description: How it ended.
                          type: string
                        time:
                          description: When it was seen.
                          format: date-time
                          type: string
                        uid:
                          description: The pod's UID.
                          type: string
                      required:
                      - message
                      - time
                      - uid
                      type: object
                    type: array
                  excused:
                    description: The ordinals that were broken beforehand, whose failure says nothing about the release.
                    items:
                      format: int64
                      minimum: 0.0
                      type: integer
                    type: array
                  failure:
                    description: The release that this rollout takes back.
                    properties:
                      attempt:
                        description: The digest of what was tried. A spec or restart that changes it is tried afresh.
                        type: string
                      message:
                        description: What went wrong.
                        type: string
                    required:
                    - attempt
                    - message
                    type: object
                  forcedRebalances:
                    default: 0
                    description: The rebalances triggered because a partition had no owner at the end.
                    format: int64
                    minimum: 0.0
                    type: integer
                  noHandOff:
                    description: Whether hand-offs were given up, because stand-ins could not take over.
                    type: boolean
                  noRoom:
                    default: false
                    description: Whether relief pods were given up for lack of room.
                    type: boolean
                  phase:
                    description: How far it has come.
                    enum:
                    - Canary
                    - Rolling
                    - Halted
                    - Complete
                    - RolledBack
                    type: string
                  proven:
                    default: false
                    description: Whether a pod has shown that the release works.
                    type: boolean
                  release:
                    description: The digest of the pod template being rolled out.
                    type: string
                  revision:
                    description: The StatefulSet revision that holds that template.
                    type: string
                  stepTime:
                    description: When the rollout or its latest wave began.
                    format: date-time
                    type: string
                  strategy:
                    description: How pods are replaced.
                    enum:
                    - InPlace
                    - Surge
                    - HandOff
                    - Restart
                    type: string
                  strategyReason:
                    description: Why that strategy.
                    type: string
                  wave:
                    description: The pods being replaced now.
                    properties:
                      pods:
                        description: The pods to stop.
                        items:
                          properties:
                            members:
                              description: Its member ids, since its replacement has joined only once there is a new one.
                              items:
                                type: string
                              type: array
                            ordinal:
                              description: Its ordinal.
                              format: int64
                              minimum: 0.0
                              type: integer
                            uid:
                              description: Its UID, since its replacement has the same name.
                              type: string
                          required:
                          - members
                          - ordinal
                          - uid
                          type: object
                        type: array
                      removeMembers:
                        description: Whether their members are removed at once, rather than kept for the pods that follow.
                        type: boolean
                    required:
                    - pods
                    - removeMembers
                    type: object
                required:
                - phase
                - release
                - stepTime
                - strategy
                - strategyReason
                type: object
              selector:
                description: The label selector of the pods, for `/scale`.
                type: string
              sleep:
                description: Present while the autoscaler has the group at zero pods.
                properties:
                  since:
                    description: When the pods were told to stop.
                    format: date-time
                    type: string
                  startOffsets:
                    description: Where to start on the partitions that had messages and no commit.
                    items:
                      properties:
                        offset:
                          description: The first offset to read.
                          format: int64
                          type: integer
                        partition:
                          description: The partition.
                          format: int32
                          type: integer
                        topic:
                          description: The topic.
                          type: string
                      required:
                      - offset
                      - partition
                      - topic
                      type: object
                    type: array
                required:
                - since
                type: object
              startSeconds:
                description: How long the newest pod took from its creation to joining the group.
                format: int64
                minimum: 0.0
                type: integer
              topics:
                description: The topics that the members were last seen to read, when the spec names none.
                items:
                  type: string
                type: array
              worstPartitions:
                description: Up to 10 partitions that have lag or are not OK, the worst first.
                items:
                  properties:
                    delaySeconds:
                      description: How long the oldest of them has waited.
                      format: int64
                      minimum: 0.0
                      type: integer
                    health:
                      default: OK
                      description: How it is doing.
                      enum:
                      - OK
                      - UNKNOWN
                      - WARN
                      - ERR
                      - REWIND
                      - STOP
                      - STALL
                      type: string
                    lag:
                      description: The messages not yet committed.
                      format: int64
                      minimum: 0.0
                      type: integer
                    offset:
                      description: The offset of the next message. Absent, like the figures, while the partition cannot be read.
                      format: int64
                      type: integer
                    owner:
                      description: Who reads it, named as in `pods`.
                      type: string
                    partition:
                      default: 0
                      description: The partition.
                      format: int32
                      type: integer
                    topic:
                      default: ''
                      description: The topic.
                      type: string
                  type: object
                type: array
            type: object
        required:
        - spec
        title: ConsumerGroup
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be at most 52 characters, the limit for a StatefulSet
          rule: size(self.metadata.name) <= 52
        - message: metadata.name must start with a letter and have no dots, since it also names a Service
          rule: self.metadata.name.matches('^[a-z][a-z0-9-]*$')
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: kafkaconnections.evenkeel.dev
spec:
  group: evenkeel.dev
  names:
    kind: KafkaConnection
    plural: kafkaconnections
    singular: kafkaconnection
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.bootstrapServers
      name: Servers
      type: string
    - jsonPath: .spec.sasl.mechanism
      name: SASL
      type: string
    - jsonPath: .spec.allowedNamespaces
      name: Namespaces
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: How the operator reaches a Kafka cluster. Only those in the operator's own namespace count.
        properties:
          spec:
            description: How the operator reaches a Kafka cluster, and who may have it do so.
            properties:
              allowedGroupIds:
                description: The group ids that they may use it for; any when left out. A last `*` stands for any ending, and `{namespace}` for the ConsumerGroup's own, as in `{namespace}.*`.
                items:
                  maxLength: 255
                  minLength: 1
                  pattern: ^[^*]*\*?$
                  type: string
                maxItems: 5000
                type: array
              allowedNamespaces:
                description: The namespaces whose ConsumerGroups may use it. `*` is all of them.
                items:
                  pattern: ^(\*|[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)$
                  type: string
                maxItems: 5000
                type: array
              bootstrapServers:
                description: Brokers as `host:port`, separated by commas.
                maxLength: 4096
                minLength: 1
                type: string
              sasl:
                description: How the operator logs in.
                properties:
                  aws:
                    description: For AWS_MSK_IAM, the region and the identity.
                    properties:
                      credentialsSecretRef:
                        description: A Secret with `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and perhaps `AWS_SESSION_TOKEN`. Without it the operator's pod's own role is used, from IRSA or EKS Pod Identity.
                        properties:
                          name:
                            description: A Secret in this object's namespace.
                            pattern: ^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      region:
                        description: The cluster's region.
                        pattern: ^[a-z][-a-z0-9]{1,40}$
                        type: string
                    required:
                    - region
                    type: object
                  mechanism:
                    description: Kafka's name for it.
                    enum:
                    - PLAIN
                    - SCRAM-SHA-256
                    - SCRAM-SHA-512
                    - OAUTHBEARER
                    - AWS_MSK_IAM
                    type: string
                  oauth:
                    description: For OAUTHBEARER, where tokens come from.
                    properties:
                      audience:
                        description: The audience to ask for, where the issuer wants one.
                        maxLength: 2048
                        minLength: 1
                        type: string
                      caSecretRef:
                        description: The CAs to trust for `tokenEndpoint` in place of the public ones, by default under the key `ca.crt`.
                        properties:
                          key:
                            description: The key within it.
                            pattern: ^[-._a-zA-Z0-9]{1,253}$
                            type: string
                          name:
                            description: Its name, in this object's namespace.
                            pattern: ^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      clientId:
                        description: The operator's client id there.
                        maxLength: 1024
                        minLength: 1
                        type: string
                      clientSecretRef:
                        description: The client secret, by default under the key `clientSecret`.
                        properties:
                          key:
                            description: The key within it.
                            pattern: ^[-._a-zA-Z0-9]{1,253}$
                            type: string
                          name:
                            description: Its name, in this object's namespace.
                            pattern: ^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      extensions:
                        additionalProperties:
                          type: string
                        description: SASL extensions for the broker, such as Confluent Cloud's `logicalCluster` and `identityPoolId`.
                        type: object
                      scope:
                        description: The scopes to ask for, separated by spaces.
                        maxLength: 4096
                        minLength: 1
                        type: string
                      tokenEndpoint:
                        description: The URL that issues tokens.
                        maxLength: 2048
                        pattern: ^https?://[^\s@/]+(/\S*)?$
                        type: string
                    required:
                    - clientId
                    - clientSecretRef
                    - tokenEndpoint
                    type: object
                  passwordSecretRef:
                    description: For PLAIN and SCRAM, the password, by default under the key `password`.
                    properties:
                      key:
                        description: The key within it.
                        pattern: ^[-._a-zA-Z0-9]{1,253}$
                        type: string
                      name:
                        description: Its name, in this object's namespace.
                        pattern: ^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  username:
                    description: For PLAIN and SCRAM, the user's name in Kafka.
                    maxLength: 1024
                    minLength: 1
                    type: string
                  usernameSecretRef:
                    description: In place of `username`, by default under the key `username`.
                    properties:
                      key:
                        description: The key within it.
                        pattern: ^[-._a-zA-Z0-9]{1,253}$
                        type: string
                      name:
                        description: Its name, in this object's namespace.
                        pattern: ^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                required:
                - mechanism
                type: object
                x-kubernetes-validations:
                - message: PLAIN and SCRAM need passwordSecretRef and either username or usernameSecretRef, and no other mechanism takes them
                  rule: 'self.mechanism in [''OAUTHBEARER'', ''AWS_MSK_IAM''] ? !has(self.username) && !has(self.usernameSecretRef) && !has(self.passwordSecretRef) : has(self.username) != has(self.usernameSecretRef) && has(self.passwordSecretRef)'
                - message: OAUTHBEARER needs oauth, and no other mechanism takes it
                  rule: (self.mechanism == 'OAUTHBEARER') == has(self.oauth)
                - message: AWS_MSK_IAM needs aws, and no other mechanism takes it
                  rule: (self.mechanism == 'AWS_MSK_IAM') == has(self.aws)
              tls:
                description: Makes the operator use TLS. `{}` trusts the public CAs.
                properties:
                  caConfigMapRef:
                    description: Likewise from a ConfigMap, such as trust-manager's.
                    properties:
                      key:
                        description: The key within it.
                        pattern: ^[-._a-zA-Z0-9]{1,253}$
                        type: string
                      name:
                        description: Its name, in this object's namespace.
                        pattern: ^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  caSecretRef:
                    description: 'The CAs to trust in place of the public ones, as PEM. Without `key`: `ca.crt`, and any `ca-*.crt` that Strimzi keeps beside it during a renewal.'
                    properties:
                      key:
                        description: The key within it.
                        pattern: ^[-._a-zA-Z0-9]{1,253}$
                        type: string
                      name:
                        description: Its name, in this object's namespace.
                        pattern: ^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  certificateSecretRef:
                    description: 'For mutual TLS, the operator''s certificate and its chain, as PEM. Without `key`: `tls.crt`, or `user.crt`.'
                    properties:
                      key:
                        description: The key within it.
                        pattern: ^[-._a-zA-Z0-9]{1,253}$
                        type: string
                      name:
                        description: Its name, in this object's namespace.
                        pattern: ^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  privateKeySecretRef:
                    description: Its unencrypted key, as PEM. By default `tls.key`, or `user.key`, in the certificate's Secret.
                    properties:
                      key:
                        description: The key within it.
                        pattern: ^[-._a-zA-Z0-9]{1,253}$
                        type: string
                      name:
                        description: Its name, in this object's namespace.
                        pattern: ^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                type: object
                x-kubernetes-validations:
                - message: privateKeySecretRef needs certificateSecretRef
                  rule: '!has(self.privateKeySecretRef) || has(self.certificateSecretRef)'
            required:
            - allowedNamespaces
            - bootstrapServers
            type: object
            x-kubernetes-validations:
            - fieldPath: .tls
              message: 'is required with AWS_MSK_IAM; `tls: {}` trusts Amazon''s CA'
              rule: '!has(self.sasl) || self.sasl.mechanism != ''AWS_MSK_IAM'' || has(self.tls)'
        required:
        - spec
        title: KafkaConnection
        type: object
    served: true
    storage: true
