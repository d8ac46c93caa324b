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
