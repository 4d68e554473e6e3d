# A plain Prometheus rule file. docs/monitoring.md has a runbook for each alert.
#
# A new leader has another instance and pod, and takes up to a minute to appear. So that this restarts
# no alert's clock, the expressions drop those labels and look back three minutes.
#
# One stall can meet several rules. The first to fire for a pool keeps the others quiet, so it pages once.
groups:
  - name: disruption-status
    rules:
      - alert: NodePoolRolloutStalled
        expr: |-
          max without (instance, pod, state) (last_over_time(disruption_status_rollout_state{state="Stalled"}[3m]))
          unless on (cluster, nodepool) max_over_time(ALERTS{alertstate="firing", alertname=~"NodePool(NotReady|BudgetInvalid|BudgetUsedByNotReadyNodes|DisruptionStuck|DriftStalled)"}[2m])
        # Five minutes, and the three that are looked back.
        for: 8m
        labels:
          severity: warning
        annotations:
          summary: A NodePool's rollout is stalled, since its nodes are not being replaced or the pods on the new ones are failing.
          description: Run `kubectl describe nodepool {{ $labels.nodepool }}`. The RolledOut condition names the cause. If that is PodsFailing, stop the rollout with the command that `kubectl karpenter-budgets explain {{ $labels.nodepool }}` prints.

      - alert: NodePoolNotReady
        expr: |-
          max without (instance, pod) (last_over_time(disruption_status_cannot_launch[3m])) > 0
          unless on (cluster, nodepool) max_over_time(ALERTS{alertstate="firing", alertname=~"NodePoolRolloutStalled"}[2m])
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A NodePool is not Ready, so Karpenter can launch no node from it.
          description: Run `kubectl karpenter-budgets explain {{ $labels.nodepool }}` for Karpenter's reason. Most often the NodeClass is missing or not ready.

      - alert: NodePoolBudgetInvalid
        expr: max without (instance, pod, reason, state) (last_over_time(disruption_status_state{state="InvalidBudget"}[3m]))
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A disruption budget does not parse, so Karpenter disrupts nothing in the NodePool.
          description: Run `kubectl describe nodepool {{ $labels.nodepool }}`. The DisruptionBlocked condition names the budget.

      - alert: NodePoolBudgetUsedByNotReadyNodes
        expr: |-
          max without (instance, pod, reason, state) (last_over_time(disruption_status_state{state="NodesNotReady"}[3m]))
          unless on (cluster, nodepool) max_over_time(ALERTS{alertstate="firing", alertname=~"NodePoolRolloutStalled"}[2m])
        # 15 minutes, and the three that are looked back.
        for: 18m
        labels:
          severity: warning
        annotations:
          summary: NotReady nodes have used up a NodePool's disruption budget for 15 minutes.
          description: Run `kubectl get nodes -l karpenter.sh/nodepool={{ $labels.nodepool }}`, and repair or delete those that are not Ready.

      - alert: NodePoolDisruptionStuck
        # The age is taken as of each sample, so that a disruption stops ageing when it ends.
        expr: |-
          max without (instance, pod) (last_over_time(
            (time() - disruption_status_oldest_disruption_start_timestamp_seconds)[3m:30s]
          )) > 3600
          unless on (cluster, nodepool) max_over_time(ALERTS{alertstate="firing", alertname=~"NodePool(RolloutStalled|DriftStalled)"}[2m])
        labels:
          severity: warning
        annotations:
          summary: A node has been disrupting for more than an hour, and uses up budget.
          description: Run `kubectl karpenter-budgets explain {{ $labels.nodepool }}` to see the node and what holds it.

      - alert: NodePoolDriftStalled
        # The exceptions are a rollout so quick that no scrape sees a node disrupting, and one that waits its turn.
        expr: |-
          max without (instance, pod) (last_over_time(disruption_status_nodes_drifted[3m])) > 0
          and max without (instance, pod, reason) (last_over_time(disruption_status_allowed{reason="Drifted"}[3m])) > 0
          and max without (instance, pod) (max_over_time(disruption_status_nodes_disrupting[3m])) == 0
          unless max without (instance, pod) (resets(disruption_status_nodes_drifted[5m])) > 0
          unless max without (instance, pod, kind) (last_over_time(disruption_status_nodes_held{kind="OtherNodePool"}[3m]))
          unless on (cluster, nodepool) max_over_time(ALERTS{alertstate="firing", alertname=~"NodePool(RolloutStalled|NotReady|DisruptionStuck)"}[2m])
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: Drifted nodes have waited for an hour with budget available, and nothing has started.
          description: Run `kubectl karpenter-budgets explain {{ $labels.nodepool }}` to see what holds them.

      - alert: NodePoolChurning
        expr: max without (instance, pod, cause) (last_over_time(disruption_status_churning[3m]))
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A NodePool replaces its nodes far more often than its size explains.
          description: Run `kubectl karpenter-budgets explain {{ $labels.nodepool }}` for the figures, the cause and what to change.

      - alert: DisruptionStatusStale
        expr: time() - max without (instance, pod) (last_over_time(disruption_status_last_successful_pass_timestamp_seconds[3m])) > 600
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: disruption-status completes no pass, so the status of NodePools may be out of date.
          description: Karpenter is not affected. The leader's log says which watch or write fails.

      - alert: DisruptionStatusAbsent
        expr: absent(disruption_status_last_successful_pass_timestamp_seconds)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: No disruption-status leader is scraped, so the status of NodePools may be out of date.
          description: Karpenter is not affected. Check the pods of the Deployment disruption-status, its Lease and the scrape target.
