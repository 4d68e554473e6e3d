{{- if .Values.serviceMonitor.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: disruption-status
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "disruption-status.labels" (list . "controller" .Values.serviceMonitor.labels) | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "disruption-status.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .Values.serviceMonitor.interval }}
      # The label namespace of a held node is that of its workload, and not ours.
      honorLabels: true
{{- end }}
