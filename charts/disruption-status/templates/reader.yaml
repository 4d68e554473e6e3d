# What the kubectl plugin reads. It is bound to nobody and aggregated to no role, since it shows the pods of every namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: disruption-status-reader
  labels:
    {{- include "disruption-status.labels" (list . "reader" (dict)) | nindent 4 }}
rules:
  - apiGroups: [karpenter.sh]
    resources: [nodepools, nodeclaims]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [nodes, pods, events]
    verbs: [list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  {{- include "disruption-status.nodeClassRules" . | trim | nindent 2 }}
  - apiGroups: [disruption-status.disruptionstatus.github.io]
    resources: [disruptionrecords]
    verbs: [list]
  # The controller's Lease tells whether the stored status is being kept up to date.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [disruption-status]
    verbs: [list, watch]
