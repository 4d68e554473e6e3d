{{- with include "disruption-status.policyAPI" . -}}
apiVersion: {{ . }}
kind: MutatingAdmissionPolicy
metadata:
  name: disruption-status
  labels:
    {{- include "disruption-status.controllerLabels" $ | nindent 4 }}
spec:
  {{- $.Files.Get "files/admission-policy.yaml" | replace "IS_COMPACT" (eq $.Values.columns "compact" | toString) | trim | nindent 2 }}
---
apiVersion: {{ . }}
kind: MutatingAdmissionPolicyBinding
metadata:
  name: disruption-status
  labels:
    {{- include "disruption-status.controllerLabels" $ | nindent 4 }}
spec:
  policyName: disruption-status
{{- end }}
