{{- if .Values.prometheusRule.enabled -}}
{{- $group := first (.Files.Get "files/alerts.yaml" | fromYaml).groups -}}
{{- $all := $group.rules -}}
{{- if .Values.prometheusRule.namespaceAlert -}}
{{- $all = concat $all (first (.Files.Get "files/namespace-alerts.yaml" | fromYaml).groups).rules -}}
{{- end -}}
{{- $alertLabels := default (dict) .Values.prometheusRule.alertLabels -}}
{{- $rules := list -}}
{{- range $all -}}
{{- if not (has .alert (default (list) $.Values.prometheusRule.disabledAlerts)) -}}
{{- $rule := mergeOverwrite . (dict "labels" $alertLabels) -}}
{{- with $.Values.prometheusRule.runbookBaseURL -}}
{{- $_ := set $rule.annotations "runbook_url" (printf "%s/%s" (trimSuffix "/" .) (base $rule.annotations.runbook_url)) -}}
{{- end -}}
{{- /* The rules match alerts with metrics, which need not have a cluster that is given only to the alerts. */ -}}
{{- if hasKey $alertLabels "cluster" -}}
{{- $_ := set $rule "expr" (replace "(cluster, nodepool)" "(nodepool)" $rule.expr) -}}
{{- end -}}
{{- $rules = append $rules $rule -}}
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
