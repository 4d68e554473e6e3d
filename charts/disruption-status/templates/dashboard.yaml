{{- $dashboard := .Values.dashboard -}}
{{- if $dashboard.enabled -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: disruption-status-dashboard
  namespace: {{ default .Release.Namespace $dashboard.namespace | quote }}
  labels:
    {{- /* Grafana's sidecar looks for this label by default. */}}
    {{- $labels := mergeOverwrite (dict "grafana_dashboard" "1") (default (dict) $dashboard.labels) }}
    {{- include "disruption-status.labels" (list . "controller" $labels) | nindent 4 }}
  {{- with $dashboard.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  disruption-status.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
