{{- define "evenkeel.name" -}}
{{ ternary .Release.Name (printf "%s-evenkeel" .Release.Name) (contains "evenkeel" .Release.Name) }}
{{- end }}

{{/* Roles live outside the release's namespace, where another release may have the same name. */}}
{{- define "evenkeel.roleName" -}}
{{ include "evenkeel.name" . }}:{{ .Release.Namespace }}
{{- end }}

{{- define "evenkeel.serviceAccount" -}}
{{ .Values.serviceAccount.name | default (include "evenkeel.name" .) | quote }}
{{- end }}

{{- define "evenkeel.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{- define "evenkeel.selector" -}}
app.kubernetes.io/name: evenkeel
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "evenkeel.labels" -}}
{{ include "evenkeel.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "evenkeel.metadata" -}}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "evenkeel.labels" . | nindent 2 }}
{{- end }}
