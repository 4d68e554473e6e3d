apiVersion: v1
kind: ServiceAccount
metadata:
  name: disruption-status
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "disruption-status.controllerLabels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: disruption-status
  labels:
    {{- include "disruption-status.controllerLabels" . | nindent 4 }}
rules:
  - apiGroups: [karpenter.sh]
    resources: [nodepools]
    verbs: [get, list, watch]
  - apiGroups: [karpenter.sh]
    resources: [nodepools/status]
    verbs: [patch]
  - apiGroups: [karpenter.sh]
    resources: [nodeclaims]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  # Pods and PodDisruptionBudgets tell what holds a node. Without them, all else works.
  {{- if .Values.readPods }}
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  {{- end }}
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  # NodeClasses tell of an edit before Karpenter has marked a node. Without them, all else works.
  {{- if .Values.readNodeClasses }}
  {{- include "disruption-status.nodeClassRules" . | trim | nindent 2 }}
  {{- end }}
  - apiGroups: [disruption-status.disruptionstatus.github.io]
    resources: [disruptionrecords]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [nodepools.karpenter.sh]
    verbs: [get, list, watch{{ if .Values.extendCRD }}, patch{{ end }}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: disruption-status-events
  # Kubernetes keeps the events of cluster-scoped objects here.
  namespace: default
  labels:
    {{- include "disruption-status.controllerLabels" . | nindent 4 }}
rules:
  # The controller sends its own events, and reads in Karpenter's why it leaves a node alone.
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: disruption-status-lease
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "disruption-status.controllerLabels" . | nindent 4 }}
rules:
  # RBAC cannot limit create to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [disruption-status]
    verbs: [get, update]
{{- range list
  (dict "kind" "ClusterRole" "name" "disruption-status")
  (dict "kind" "Role" "name" "disruption-status-events" "namespace" "default")
  (dict "kind" "Role" "name" "disruption-status-lease" "namespace" .Release.Namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "disruption-status.controllerLabels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ .kind }}, name: {{ .name }}}
subjects:
  - {kind: ServiceAccount, name: disruption-status, namespace: {{ $.Release.Namespace | quote }}}
{{- end }}
