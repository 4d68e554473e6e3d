{{- /*
The hook runs before the release is deleted. So its RBAC objects are ordinary ones that go with the release,
whichever tool removes it, and after a failure the release is still there to uninstall again.
*/}}
{{- define "disruption-status.hookMetadata" -}}
name: disruption-status-uninstall
labels:
  {{- include "disruption-status.labels" (list . "cleanup" (dict)) | nindent 2 }}
{{- end }}

{{- if .Values.cleanup.enabled -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: {{ .Release.Namespace | quote }}
  {{- include "disruption-status.hookMetadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "disruption-status.hookMetadata" . | nindent 2 }}
rules:
  - apiGroups: [karpenter.sh]
    resources: [nodepools]
    verbs: [get, list]
  - apiGroups: [karpenter.sh]
    resources: [nodepools/status]
    verbs: [patch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [nodepools.karpenter.sh]
    verbs: [get{{ if .Values.extendCRD }}, patch{{ end }}]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings]
    resourceNames: [disruption-status-uninstall]
    verbs: [get]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings]
    resourceNames: [disruption-status]
    verbs: [delete]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingadmissionpolicybindings]
    resourceNames: [disruption-status]
    verbs: [delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  namespace: {{ .Release.Namespace | quote }}
  {{- include "disruption-status.hookMetadata" . | nindent 2 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [disruption-status]
    verbs: [delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings]
    resourceNames: [disruption-status-lease]
    verbs: [delete]
{{- range list "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ . }}Binding
metadata:
  {{- if eq . "Role" }}
  namespace: {{ $.Release.Namespace | quote }}
  {{- end }}
  {{- include "disruption-status.hookMetadata" $ | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ . }}, name: disruption-status-uninstall}
subjects:
  - {kind: ServiceAccount, name: disruption-status-uninstall, namespace: {{ $.Release.Namespace | quote }}}
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: disruption-status-cleanup
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "disruption-status.labels" (list . "cleanup" (dict)) | nindent 4 }}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-failed
spec:
  backoffLimit: 3
  # This ends a Job whose pod never starts. The default leaves a cloud time to give it a node, within Helm's five minutes.
  activeDeadlineSeconds: {{ int .Values.cleanup.activeDeadlineSeconds }}
  # A failed Job stays for a day, for its log.
  ttlSecondsAfterFinished: 86400
  template:
    metadata:
      labels:
        {{- include "disruption-status.labels" (list . "cleanup" .Values.podLabels) | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: disruption-status-uninstall
      restartPolicy: Never
      {{- include "disruption-status.pod" . | nindent 6 }}
      containers:
        - name: cleanup
          {{- include "disruption-status.container" . | nindent 10 }}
          args:
            - cleanup
            - --uninstall
            - --keep-crd={{ not .Values.extendCRD }}
            - --leader-election-namespace={{ .Release.Namespace }}
{{- end }}
