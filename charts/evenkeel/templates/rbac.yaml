{{- if .Values.rbac.create }}
{{- include "evenkeel.grant" (dict "root" $ "rules" "evenkeel.leaseRules" "suffix" ":lease" "namespace" .Release.Namespace) }}
{{- range .Values.watchNamespaces }}
{{- include "evenkeel.grant" (dict "root" $ "rules" "evenkeel.rules" "namespace" .) }}
{{- else }}
{{- include "evenkeel.grant" (dict "root" $ "rules" "evenkeel.rules") }}
{{- end }}
{{- include "evenkeel.grant" (dict "root" $ "rules" "evenkeel.connectionRules" "namespace" .Release.Namespace "suffix" ":connections") }}
{{- if .Values.rbac.readNodes }}
{{- include "evenkeel.grant" (dict "root" $ "rules" "evenkeel.nodeRules" "suffix" ":nodes") }}
{{- end }}
{{- end }}
