{{/* Every name is fixed. A cluster needs one release, and Helm refuses a second whose objects are taken. */}}

{{/* The labels of an object. Takes the root, a component and more labels, which cannot replace ours. */}}
{{- define "disruption-status.labels" -}}
{{- $root := index . 0 -}}
{{- $ours := dict
  "app.kubernetes.io/name" "disruption-status"
  "app.kubernetes.io/component" (index . 1)
  "app.kubernetes.io/instance" $root.Release.Name
  "app.kubernetes.io/version" $root.Chart.AppVersion
  "app.kubernetes.io/managed-by" $root.Release.Service -}}
{{- mergeOverwrite (dict) (default (dict) $root.Values.labels) (default (dict) (index . 2)) $ours | toYaml -}}
{{- end }}

{{- define "disruption-status.controllerLabels" -}}
{{- include "disruption-status.labels" (list . "controller" (dict)) -}}
{{- end }}

{{- define "disruption-status.selector" -}}
app.kubernetes.io/name: disruption-status
app.kubernetes.io/component: controller
{{- end }}

{{/* What the pods of the controller and of the hook have in common. */}}
{{- define "disruption-status.pod" -}}
securityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
enableServiceLinks: false
{{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "priorityClassName" }}
{{- with get $.Values $key }}
{{ dict $key . | toYaml }}
{{- end }}
{{- end }}
affinity:
{{- with .Values.affinity }}
  {{- toYaml . | nindent 2 }}
{{- else }}
  nodeAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      # Karpenter launches no node for a pod whose heaviest preference rules out its nodes, so a harmless one leads.
      - weight: 100
        preference:
          matchExpressions:
            - {key: kubernetes.io/os, operator: In, values: [linux]}
      # On one of Karpenter's nodes, this pod would keep the node from being empty.
      - weight: 99
        preference:
          matchExpressions:
            - {key: karpenter.sh/nodepool, operator: DoesNotExist}
{{- end }}
{{- end }}

{{/* What their containers have in common. */}}
{{- define "disruption-status.container" -}}
{{- $image := printf "%s:%s" .Values.image.repository (default .Chart.AppVersion .Values.image.tag) -}}
image: {{ list $image .Values.image.digest | compact | join "@" | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- range $key := list "env" "resources" }}
{{- with get $.Values $key }}
{{ dict $key . | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{/* The RBAC rules for reading NodeClasses. */}}
{{- define "disruption-status.nodeClassRules" -}}
{{- $known := list "ec2nodeclasses.karpenter.k8s.aws" "aksnodeclasses.karpenter.azure.com" "nodeclasses.eks.amazonaws.com" "kwoknodeclasses.karpenter.kwok.sh" }}
{{- range concat $known (default (list) .Values.extraNodeClasses) | uniq }}
{{- $name := splitn "." 2 . }}
- apiGroups: [{{ quote $name._1 }}]
  resources: [{{ quote $name._0 }}]
  verbs: [list, watch]
{{- end }}
{{- end }}

{{/* The API version at which the policy is installed, or nothing if it is not. */}}
{{- define "disruption-status.policyAPI" -}}
{{- $served := "" -}}
{{- range list "v1alpha1" "v1beta1" "v1" -}}
{{- if $.Capabilities.APIVersions.Has (printf "admissionregistration.k8s.io/%s/MutatingAdmissionPolicy" .) -}}
{{- $served = printf "admissionregistration.k8s.io/%s" . -}}
{{- end -}}
{{- end -}}
{{- if and .Values.extendCRD .Values.admissionPolicy.enabled }}{{ $served }}{{ end -}}
{{- end }}

{{/* The progress deadline as text, or nothing if it is not set. The number 0 counts as set. */}}
{{- define "disruption-status.progressDeadline" -}}
{{- if not (kindIs "invalid" .Values.progressDeadline) }}{{ .Values.progressDeadline }}{{ end -}}
{{- end }}

{{/* The same for the retention of records. */}}
{{- define "disruption-status.historyRetention" -}}
{{- if not (kindIs "invalid" .Values.history.retention) }}{{ .Values.history.retention }}{{ end -}}
{{- end }}
