{{- define "evenkeel.rules" -}}
- apiGroups: [evenkeel.dev]
  resources: [consumergroups]
  verbs: [get, list, watch, patch]
- apiGroups: [evenkeel.dev]
  resources: [consumergroups/status]
  verbs: [patch]
# Owner references that block deletion need this on clusters that check them.
- apiGroups: [evenkeel.dev]
  resources: [consumergroups/finalizers]
  verbs: [update]
- apiGroups: [apps]
  resources: [statefulsets]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [""]
  resources: [services]
  verbs: [get, list, watch, create, patch, delete]
# scaleTargetRef, which holds off while a HorizontalPodAutoscaler has the same target.
- apiGroups: [apps]
  resources: [deployments/scale, statefulsets/scale]
  verbs: [get, patch]
- apiGroups: [argoproj.io]
  resources: [rollouts/scale]
  verbs: [get, patch]
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [list, watch]
# A rollout deletes pods in its own order, and creates relief pods.
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch, create, patch, delete]
# The readiness gate.
- apiGroups: [""]
  resources: [pods/status]
  verbs: [patch]
# Each group that hands off has one, which tells pods when to wait.
- apiGroups: [""]
  resources: [configmaps]
  verbs: [list, watch, create, patch, delete]
# What spec.kafka refers to, and a rollback's check that what the old template names still exists.
- apiGroups: [""]
  resources: [configmaps{{ if not .Values.connectionsOnly }}, secrets{{ end }}]
  verbs: [get]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create]
{{- end }}

{{- define "evenkeel.leaseRules" -}}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ include "evenkeel.name" . | quote }}]
  verbs: [get, update]
# RBAC cannot tie creating to a name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
{{- end }}

{{- define "evenkeel.connectionRules" -}}
- apiGroups: [evenkeel.dev]
  resources: [kafkaconnections]
  verbs: [get]
- apiGroups: [""]
  resources: [configmaps, secrets]
  verbs: [get]
{{- end }}

{{- define "evenkeel.nodeRules" -}}
- apiGroups: [""]
  resources: [nodes]
  verbs: [get, list, watch]
{{- end }}

{{/* A role and its binding to the operator: in .namespace, or cluster-wide without one. */}}
{{- define "evenkeel.grant" }}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- $name := print (include "evenkeel.roleName" .root) (.suffix | default "") }}
{{- $metadata := dict "name" $name "labels" (include "evenkeel.labels" .root | fromYaml) }}
{{- with .namespace }}{{ $_ := set $metadata "namespace" . }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- include .rules .root | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "evenkeel.serviceAccount" .root }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}
