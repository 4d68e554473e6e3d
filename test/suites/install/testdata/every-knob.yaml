image:
  repository: team/disruption-status
  tag: "1.0"
  digest: sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
  pullPolicy: Always
imagePullSecrets: [{name: pull}]
interval: 1s
progressDeadline: 45m
budgetedRepair: true
logLevel: debug
extraArgs: [--interval=2s]
env: [{name: GOMEMLIMIT, value: 200MiB}]
replicas: 2
resources: {limits: {memory: 256Mi}}
nodeSelector: {pool: system}
affinity:
  podAntiAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      - topologyKey: kubernetes.io/hostname
        labelSelector: {matchLabels: {app.kubernetes.io/name: disruption-status}}
tolerations: [{key: CriticalAddonsOnly, operator: Exists}]
topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway}]
priorityClassName: system-cluster-critical
labels: {team: platform}
podLabels: {tier: "1", app.kubernetes.io/name: other}
podAnnotations: {note: "{{ text }}: stays"}
ports: {metrics: 9090, health: 9091}
serviceMonitor: {enabled: true, labels: {release: prometheus}, interval: 1m}
prometheusRule: {enabled: true, labels: {release: prometheus}, alertLabels: {severity: ticket}, disabledAlerts: [NodePoolDriftStalled]}
dashboard: {enabled: true, namespace: monitoring, labels: {release: grafana}, annotations: {grafana_folder: Karpenter}}
