{{- /*
A template, because Helm never upgrades what is in crds/. Kept on uninstall, because
deleting the CRD would delete every ConsumerGroup, and their pods with them.
*/}}
{{- if .Values.crd.install }}
{{- $crds := .Files.Get "files/crd.yaml" | required "files/crd.yaml is missing: run `make generate`" }}
{{- range splitList "\n---\n" $crds }}
{{- $kept := dict "annotations" (dict "helm.sh/resource-policy" "keep") }}
---
{{ merge (fromYaml .) (dict "metadata" $kept) | toYaml }}
{{- end }}
{{- end }}
