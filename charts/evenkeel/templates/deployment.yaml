apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "evenkeel.name" . }}
  {{- include "evenkeel.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy: {type: RollingUpdate}
  selector:
    matchLabels:
      {{- include "evenkeel.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "evenkeel.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        # An annotation, because Kustomize can rewrite an image there but not inside an argument.
        evenkeel.dev/helper-image: {{ include "evenkeel.image" . | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "evenkeel.serviceAccount" . }}
      enableServiceLinks: false
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $field, $value := pick .Values "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "evenkeel.selector" . | nindent 14 }}
      containers:
        - name: evenkeel
          image: {{ include "evenkeel.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - run
            - {{ printf "--listen=%s:8080" .Values.listenAddress | quote }}
            - --log-format={{ .Values.log.format }}
            - --lease={{ include "evenkeel.name" . }}
            - --helper-image=$(HELPER_IMAGE)
            {{- if (.Values.metrics).partitions }}
            - --partition-metrics
            {{- end }}
            {{- if .Values.connectionsOnly }}
            - --connections-only
            {{- end }}
            {{- range $what, $most := .Values.limits }}
            - --max-{{ $what }}={{ int $most }}
            {{- end }}
            {{- range .Values.watchNamespaces }}
            - --namespace={{ . }}
            {{- end }}
          env:
            - name: RUST_LOG
              value: {{ .Values.log.filter | quote }}
            - name: HELPER_IMAGE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['evenkeel.dev/helper-image']
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
