# A plain Prometheus rule file. docs/on-call.md has a runbook for each alert.
#
# A new leader has another instance and pod, and takes up to a minute to appear. So that this restarts
# no alert's clock, the expressions drop those labels and look back three minutes.
#
# One stall can meet several rules. The first to fire for a pool keeps the others quiet, so it pages once.
# Failing pods are no other rule's matter, so nothing keeps that stall quiet.
groups:
  - name: disruption-status
    rules:
      - alert: NodePoolRolloutStalled
        # With another label it would be another alert, whose clock starts again. So it keeps the cause that it began with.
        expr: |-
          max without (instance, pod, state) (last_over_time(disruption_status_rollout_state{state="Stalled"}[3m]))
          * on (cluster, nodepool) group_left (cause) topk by (cluster, nodepool) (1,
            ALERTS{alertname="NodePoolRolloutStalled", cause!=""}
            or on (cluster, nodepool) last_over_time(disruption_status_rollout_stalled[3m])
            or on (cluster, nodepool) label_replace(last_over_time(disruption_status_rollout_state{state="Stalled"}[3m]), "cause", "Unknown", "", "")
          )
          unless on (cluster, nodepool) (
            max_over_time(ALERTS{alertstate="firing", alertname=~"NodePool(NotReady|BudgetInvalid|BudgetUsedByNotReadyNodes|DisruptionStuck|DriftStalled)"}[2m])
            unless on (cluster, nodepool) last_over_time(disruption_status_rollout_stalled{cause="PodsFailing"}[3m])
          )
        # Five minutes, and the three that are looked back.
        for: 8m
        labels:
          severity: warning
        annotations:
          summary: The rollout of NodePool {{ $labels.nodepool }} has stalled, with the cause {{ $labels.cause }}.
          description: >-
            {{ with printf "disruption_status_rollout_stalled{cluster=%q, nodepool=%q, cause!=%q}" $labels.cluster $labels.nodepool $labels.cause | query -}}
            The cause has since changed to {{ first . | label "cause" }}. {{ end -}}
            Run `kubectl karpenter-budgets explain {{ $labels.nodepool }}` for what is at fault and the command that fixes it.
            There can be several causes, so run it again after each fix.
            If the cause is PodsFailing, Karpenter is still replacing nodes, so first stop the rollout with the command that it prints.
          runbook_url: https://github.com/disruptionstatus/disruption-status/blob/main/docs/on-call.md#nodepoolrolloutstalled

      - alert: NodePoolNotReady
        expr: |-
          max without (instance, pod) (last_over_time(disruption_status_cannot_launch[3m])) > 0
          unless on (cluster, nodepool) max_over_time(ALERTS{alertstate="firing", alertname=~"NodePoolRolloutStalled"}[2m])
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: NodePool {{ $labels.nodepool }} is not Ready, so Karpenter can launch no node from it.
          description: Run `kubectl karpenter-budgets explain {{ $labels.nodepool }}` for Karpenter's reason. Most often the NodeClass is missing or not ready.
          runbook_url: https://github.com/disruptionstatus/disruption-status/blob/main/docs/on-call.md#nodepoolnotready

      - alert: NodePoolBudgetInvalid
        expr: max without (instance, pod, reason, state) (last_over_time(disruption_status_state{state="InvalidBudget"}[3m]))
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A disruption budget of NodePool {{ $labels.nodepool }} does not parse, so Karpenter disrupts none of its nodes.
          description: Run `kubectl karpenter-budgets lint {{ $labels.nodepool }}` for the budget and how to correct it.
          runbook_url: https://github.com/disruptionstatus/disruption-status/blob/main/docs/on-call.md#nodepoolbudgetinvalid

      - alert: NodePoolBudgetUsedByNotReadyNodes
        expr: |-
          max without (instance, pod, reason, state) (last_over_time(disruption_status_state{state="NodesNotReady"}[3m]))
          unless on (cluster, nodepool) max_over_time(ALERTS{alertstate="firing", alertname=~"NodePoolRolloutStalled"}[2m])
        # 15 minutes, and the three that are looked back.
        for: 18m
        labels:
          severity: warning
        annotations:
          summary: NotReady nodes have used up the disruption budget of NodePool {{ $labels.nodepool }} for 15 minutes.
          description: Run `kubectl get nodes -l karpenter.sh/nodepool={{ $labels.nodepool }}`, and repair or delete those that are not Ready.
          runbook_url: https://github.com/disruptionstatus/disruption-status/blob/main/docs/on-call.md#nodepoolbudgetusedbynotreadynodes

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
          summary: A node of NodePool {{ $labels.nodepool }} has been disrupting for more than an hour, and uses up budget.
          description: Run `kubectl karpenter-budgets explain {{ $labels.nodepool }}` to see the node and what holds it.
          runbook_url: https://github.com/disruptionstatus/disruption-status/blob/main/docs/on-call.md#nodepooldisruptionstuck

      - alert: NodePoolNodeStuckStarting
        # Such a node can stay for days, so this keeps no other alert quiet.
        expr: |-
          max without (instance, pod) (last_over_time(disruption_status_nodes_stuck_starting[3m])) > 0
          unless on (cluster, nodepool) max_over_time(ALERTS{alertstate="firing", alertname=~"NodePool(RolloutStalled|NotReady)"}[2m])
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A node of NodePool {{ $labels.nodepool }} has not finished starting within the progress deadline.
          description: Run `kubectl karpenter-budgets explain {{ $labels.nodepool }}` to see the node and what it waits for.
          runbook_url: https://github.com/disruptionstatus/disruption-status/blob/main/docs/on-call.md#nodepoolnodestuckstarting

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
          summary: Drifted nodes of NodePool {{ $labels.nodepool }} have waited for an hour with budget available, and Karpenter has replaced none.
          description: Run `kubectl karpenter-budgets explain {{ $labels.nodepool }}` to see what holds them.
          runbook_url: https://github.com/disruptionstatus/disruption-status/blob/main/docs/on-call.md#nodepooldriftstalled

      - alert: NodePoolChurning
        expr: max without (instance, pod, cause) (last_over_time(disruption_status_churning[3m]))
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: NodePool {{ $labels.nodepool }} replaces its nodes far more often than its size explains.
          description: Run `kubectl karpenter-budgets explain {{ $labels.nodepool }}` for the figures, the cause and what to change.
          runbook_url: https://github.com/disruptionstatus/disruption-status/blob/main/docs/on-call.md#nodepoolchurning

      - alert: DisruptionStatusStale
        expr: time() - max without (instance, pod) (last_over_time(disruption_status_last_successful_pass_timestamp_seconds[3m])) > 600
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The disruption-status controller cannot keep the status of NodePools up to date.
          description: >-
            Karpenter is not affected. To see which watch or write fails, run
            `kubectl logs -n {{ or $labels.namespace "disruption-status" }} -l app.kubernetes.io/name=disruption-status --tail=50`.
          runbook_url: https://github.com/disruptionstatus/disruption-status/blob/main/docs/on-call.md#disruptionstatusstale

      - alert: DisruptionStatusAbsent
        expr: absent(disruption_status_last_successful_pass_timestamp_seconds)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Prometheus gets no metrics from the disruption-status controller, so the status of NodePools may be out of date.
          description: >-
            Karpenter is not affected. Run `kubectl get pods -A -l app.kubernetes.io/name=disruption-status`.
            If a pod keeps restarting, the last line of its log says why. If one is Ready, check its target in Prometheus.
          runbook_url: https://github.com/disruptionstatus/disruption-status/blob/main/docs/on-call.md#disruptionstatusabsent
