{{- define "evenkeel.monitoringMetadata" -}}
name: {{ include "evenkeel.name" .root }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- merge (include "evenkeel.labels" .root | fromYaml) .labels | toYaml | nindent 2 }}
{{- end }}

{{- with (.Values.metrics).serviceMonitor }}
{{- if .enabled }}
{{- if not $.Values.metricsService.enabled }}
{{- fail "metrics.serviceMonitor.enabled needs metricsService.enabled" }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "evenkeel.monitoringMetadata" (dict "root" $ "labels" .labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "evenkeel.selector" $ | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      interval: {{ .interval }}
      # Otherwise `namespace` would be the operator's, and a group's would become `exported_namespace`.
      honorLabels: true
{{- end }}
{{- end }}

{{- with (.Values.metrics).prometheusRule }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "evenkeel.monitoringMetadata" (dict "root" $ "labels" .labels) | nindent 2 }}
spec:
  {{- $alerts := $.Files.Get "files/alerts.yaml" | fromYaml }}
  {{- range (first $alerts.groups).rules }}
  {{- $url := replace "docs/runbook.md" $.Values.metrics.prometheusRule.runbookUrl .annotations.runbook_url }}
  {{- $_ := set .annotations "runbook_url" $url }}
  {{- end }}
  {{- toYaml $alerts | nindent 2 }}
{{- end }}
{{- end }}

{{- with (.Values.metrics).dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "evenkeel.monitoringMetadata" (dict "root" $ "labels" .labels) | nindent 2 }}
data:
  evenkeel.json: {{ $.Files.Get "files/dashboard.json" | quote }}
{{- end }}
{{- end }}
