# As the controller of 2361bee stored it. Of three drifted nodes one has gone, and a PodDisruptionBudget holds two.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  creationTimestamp: "2026-12-31T12:29:32Z"
  generation: 1
  name: format-3
  resourceVersion: "363"
  uid: dfb1f268-b2c2-4f8d-a1ee-a3e5de7fb9f4
spec:
  disruption:
    budgets:
    - nodes: "1"
    - nodes: "0"
      reasons:
      - Empty
    consolidateAfter: 1h
    consolidationPolicy: WhenEmptyOrUnderutilized
  template:
    spec:
      expireAfter: 720h
      nodeClassRef:
        group: karpenter.kwok.sh
        kind: KWOKNodeClass
        name: default
      requirements:
      - key: node.kubernetes.io/instance-type
        operator: In
        values:
        - c-2x-amd64-linux
      - key: karpenter.sh/capacity-type
        operator: In
        values:
        - on-demand
status:
  conditions:
  - lastTransitionTime: "2026-12-31T12:29:37Z"
    message: 'Empty: 0 allowed by budgets[1] (nodes: "0"), with no end scheduled.
      Drifted, Underutilized: 1 more allowed. 2 of 2 nodes are drifted.'
    observedGeneration: 1
    reason: ZeroBudget
    status: "True"
    type: DisruptionBlocked
  - lastTransitionTime: "2026-12-31T12:29:37Z"
    message: '1 of 3 nodes replaced, the last at 2026-12-31T12:29:44Z. PodDisruptionBudget
      default/format-3 allows no eviction even with all its pods healthy, and holds
      2 nodes. NodePool/format-3: spec.template.spec.expireAfter changed from Never
      to 720h, by upgrade.test.'
    observedGeneration: 1
    reason: Stalled
    status: "False"
    type: RolledOut
  disruption:
    allowed: 0
    blockedSummary: Empty
    disrupting: 0
    drifted: 2
    holds:
    - kind: PodDisruptionBudget
      lasting: true
      message: PodDisruptionBudget default/format-3 allows no eviction even with all
        its pods healthy, and holds 2 nodes.
      nodes: 2
      objects:
      - default/format-3
      stage: Drifted
    nodes: 2
    notReady: 0
    observedGeneration: 1
    reasons:
    - allowed: 1
      blocked: false
      budgetIndex: 0
      limit: 1
      reason: Drifted
      state: BudgetAvailable
    - allowed: 0
      blocked: true
      budgetIndex: 1
      limit: 0
      reason: Empty
      state: ZeroBudget
    - allowed: 1
      blocked: false
      budgetIndex: 0
      limit: 1
      reason: Underutilized
      state: BudgetAvailable
    rollout:
      changes:
      - after: 720h
        before: Never
        field: spec.template.spec.expireAfter
        manager: upgrade.test
        object: NodePool/format-3
        time: "2026-12-31T12:29:32Z"
      checkpoint:
        budgetsHash: bbe586e56591a56a
        deadlineStartTime: "2026-12-31T12:29:44Z"
        newestOutdatedTime: "2026-12-31T12:29:32Z"
        olderNodeClaims: 2
        templateHash: eb564c13bb2f9334
        templateTime: "2026-12-31T12:29:32Z"
      driftReasons:
      - nodes: 2
        reason: NodePoolDrifted
      lastProgressTime: "2026-12-31T12:29:44Z"
      lastStallCause: PodDisruptionBudget
      lastUpdateTime: "2026-12-31T12:30:33Z"
      outdated: 2
      progressDeadlineTime: "2026-12-31T12:59:44Z"
      replaced: 1
      secondsAtLimit: 4
      secondsPerNode: 5
      secondsStalled: 0
      secondsWaiting: 0
      startTime: "2026-12-31T12:29:37Z"
      state: Stalled
      summary: 1/3 Stalled (PodDisruptionBudget)
  nodes: 0
