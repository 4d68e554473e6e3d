{{- /* The checks for which a schema could only print a regular expression. This template renders nothing. */}}

{{- define "disruption-status.match" -}}
{{- if not (regexMatch .pattern (toString .value)) -}}
{{- fail (printf "%s is %q, but must be %s" .name (toString .value) .want) -}}
{{- end -}}
{{- end }}

{{- define "disruption-status.duration" -}}
{{- include "disruption-status.match" . -}}
{{- $seconds := toDate "2006-01-02Z07:00" "1970-01-01Z" | mustDateModify (toString .value) | unixEpoch | int -}}
{{- if or (lt $seconds 1) (gt $seconds .maxSeconds) -}}
{{- fail (printf "%s is %q, but must be %s" .name (toString .value) .want) -}}
{{- end -}}
{{- end }}

{{- $goDuration := `([0-9]*\.?[0-9]+(ms|s|m|h))+` -}}
{{- $withDays := `([0-9]*\.?[0-9]+(ms|s|m|h|d))+` -}}

{{- include "disruption-status.duration" (dict "name" "interval" "value" .Values.interval "pattern" (printf "^%s$" $goDuration) "maxSeconds" 300
  "want" "a duration from 1s to 5m, such as 10s or 1m30s. A longer one would set off the alert DisruptionStatusStale") -}}

{{- include "disruption-status.duration" (dict "name" "serviceMonitor.interval" "value" .Values.serviceMonitor.interval
  "pattern" `^([0-9]+m|([0-9]+m)?[0-9]+s)$` "maxSeconds" 120
  "want" "a duration from 1s to 2m, such as 30s or 1m30s. The alerts look back only three minutes") -}}

{{- include "disruption-status.match" (dict "name" "progressDeadline" "value" (include "disruption-status.progressDeadline" .)
  "pattern" (printf "^(0|%s)?$" $withDays) "want" "a duration such as 45m, 1h30m or 4d, or 0 for no deadline") -}}

{{- include "disruption-status.match" (dict "name" "image.repository" "value" .Values.image.repository "pattern" `^([^/@\s]+/)*[a-z0-9][a-z0-9._-]*$`
  "want" "a lower-case repository name without a tag or a digest. Those go in image.tag and image.digest") -}}

{{- include "disruption-status.match" (dict "name" "image.tag" "value" (default "" .Values.image.tag) "pattern" `^(\w[\w.-]{0,127})?$`
  "want" "at most 128 letters, digits, underscores, dots and dashes. A digest goes in image.digest") -}}

{{- include "disruption-status.match" (dict "name" "image.digest" "value" (default "" .Values.image.digest) "pattern" `^(sha256:[0-9a-f]{64})?$`
  "want" "sha256: followed by 64 hexadecimal digits") -}}

{{- range $kind, $quantities := .Values.resources -}}
{{- range $resource, $quantity := $quantities -}}
{{- if kindIs "string" $quantity -}}
{{- include "disruption-status.match" (dict "name" (printf "resources.%s.%s" $kind $resource) "value" $quantity
  "pattern" `^[0-9]*\.?[0-9]+([mkMGTPE]|[KMGTPE]i|[eE][0-9]+)?$` "want" "a Kubernetes quantity, such as 100m or 128Mi") -}}
{{- end -}}
{{- end -}}
{{- end -}}

{{- include "disruption-status.match" (dict "name" "history.retention" "value" (include "disruption-status.historyRetention" .)
  "pattern" (printf "^(0|%s)?$" $withDays) "want" "a duration such as 72h or 14d, or 0 to record nothing") -}}

{{- /* Prometheus would take braces for a template. */ -}}
{{- include "disruption-status.match" (dict "name" "prometheusRule.runbookBaseURL" "value" (default "" .Values.prometheusRule.runbookBaseURL)
  "pattern" `^(https?://[^\s{}#?]+)?$` "want" "the http or https address of the folder that holds on-call.md, without a query or an anchor") -}}

{{- range .Values.extraNodeClasses -}}
{{- include "disruption-status.match" (dict "name" "an entry of extraNodeClasses" "value" . "pattern" `^[a-z0-9]+(\.[a-z0-9-]+){2,}$`
  "want" "the name of a CRD, such as gcenodeclasses.karpenter.k8s.gcp") -}}
{{- end -}}

{{- if eq (int .Values.ports.metrics) (int .Values.ports.health) -}}
{{- fail "ports.metrics and ports.health must differ" -}}
{{- end -}}
