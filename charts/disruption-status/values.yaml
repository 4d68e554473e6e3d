# README.md describes each value, and values.schema.json and templates/validate.yaml check it.

image:
  repository: disruption-status
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

extendCRD: true
# compact leaves all our columns but ROLLOUT to -o wide.
columns: full
admissionPolicy:
  enabled: true
cleanup:
  enabled: true
  activeDeadlineSeconds: 270
readPods: true
readNodeClasses: true
# Kinds besides those of AWS, Azure, EKS Auto Mode and kwok, each as RESOURCE.GROUP.
extraNodeClasses: []

history:
  installCRD: true
  # Unless they are set, records are kept for 168h, and 5000 at most. A retention of 0 stops the recording.
  retention: ""
  # limit: 5000

interval: 10s
# Empty leaves the controller's default of 30m. 0 turns the deadline off.
progressDeadline: ""
budgetedRepair: false
logLevel: info
extraArgs: []
env: []

replicas: 1
resources:
  requests:
    cpu: 10m
    memory: 96Mi
nodeSelector:
  kubernetes.io/os: linux
affinity: {}
tolerations: []
topologySpreadConstraints: []
priorityClassName: ""

labels: {}
podLabels: {}
podAnnotations: {}

ports:
  metrics: 8080
  health: 8081

serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
prometheusRule:
  enabled: false
  labels: {}
  alertLabels: {}
  disabledAlerts: []
  # Adds an alert for each namespace that holds nodes, to be routed to its team.
  namespaceAlert: false
  # The folder that holds on-call.md, to which each alert's runbook_url points.
  runbookBaseURL: https://github.com/disruptionstatus/disruption-status/blob/main/docs
dashboard:
  enabled: false
  namespace: ""
  labels: {}
  annotations: {}
