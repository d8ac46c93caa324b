{{- /* Only where the chart makes a ClusterRole anyway: an install within namespaces may lack the right. */}}
{{- if and .Values.rbac.create .Values.rbac.userRoles (or (not .Values.watchNamespaces) .Values.rbac.readNodes) }}
{{- $verbs := dict "view" "get, list, watch" "edit" "get, list, watch, create, update, patch, delete, deletecollection" }}
{{- range $role := list "view" "edit" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "evenkeel.roleName" $ }}:{{ $role }}
  labels:
    {{- include "evenkeel.labels" $ | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-{{ $role }}: "true"
rules:
  - apiGroups: [evenkeel.dev]
    resources: [consumergroups, consumergroups/scale]
    verbs: [{{ get $verbs $role }}]
{{- end }}
{{- end }}
