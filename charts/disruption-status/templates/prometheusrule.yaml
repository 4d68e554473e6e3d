{{- if .Values.prometheusRule.enabled -}}
{{- $group := first (.Files.Get "files/alerts.yaml" | fromYaml).groups -}}
{{- $all := $group.rules -}}
{{- if .Values.prometheusRule.namespaceAlert -}}
{{- $all = concat $all (first (.Files.Get "files/namespace-alerts.yaml" | fromYaml).groups).rules -}}
{{- end -}}
{{- $rules := list -}}
{{- range $all -}}
{{- if not (has .alert (default (list) $.Values.prometheusRule.disabledAlerts)) -}}
{{- $rules = append $rules (mergeOverwrite . (dict "labels" (default (dict) $.Values.prometheusRule.alertLabels))) -}}
{{- end -}}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: disruption-status
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "disruption-status.labels" (list . "controller" .Values.prometheusRule.labels) | nindent 4 }}
spec:
  groups:
    - name: {{ $group.name }}
      rules:
        {{- toYaml $rules | nindent 8 }}
{{- end }}
