{{- /*
An ordinary template, so that an upgrade brings it. No tool may delete it, since the records would go with it.
Helm would refuse to take over one that a release of another name has left, so the controller may upgrade that one.
*/}}
{{- $crd := .Files.Get "files/disruption-status.disruptionstatus.github.io_disruptionrecords.yaml" | fromYaml -}}
{{- $live := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" $crd.metadata.name -}}
{{- $owner := dig "metadata" "annotations" (dict) $live -}}
{{- $isOurs := and (eq (get $owner "meta.helm.sh/release-name") .Release.Name) (eq (get $owner "meta.helm.sh/release-namespace") .Release.Namespace) -}}
{{- if and .Values.history.installCRD (or (not $live) $isOurs) -}}
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {{ $crd.metadata.name }}
  labels:
    {{- include "disruption-status.controllerLabels" . | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  {{- toYaml $crd.spec | nindent 2 }}
{{- else if .Values.history.installCRD -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: disruption-status-records-crd
  labels:
    {{- include "disruption-status.controllerLabels" . | nindent 4 }}
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [{{ $crd.metadata.name }}]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: disruption-status-records-crd
  labels:
    {{- include "disruption-status.controllerLabels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: disruption-status-records-crd}
subjects:
  - {kind: ServiceAccount, name: disruption-status, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
