# A plain Prometheus rule file. It is apart from alerts.yaml since it is for the teams, and fires beside the pool's alert.
groups:
  - name: disruption-status-namespaces
    rules:
      - alert: NamespaceHoldsNodes
        # A scrape that gives each series the controller's own namespace renames ours to exported_namespace.
        expr: |-
          max without (instance, pod, lasting, exported_namespace) (label_replace(
            last_over_time(disruption_status_nodes_held_by_namespace{lasting="true"}[3m]),
            "namespace", "$1", "exported_namespace", "(.+)"
          ))
        # 15 minutes, and the three that are looked back.
        for: 18m
        labels:
          severity: warning
        annotations:
          summary: Workloads in the namespace {{ $labels.namespace }} keep Karpenter from replacing nodes, and will until somebody acts.
          description: Run `kubectl karpenter-budgets blockers -n {{ $labels.namespace }}` for the workloads and what to change.
          runbook_url: https://github.com/disruptionstatus/disruption-status/blob/main/docs/on-call.md#namespaceholdsnodes
