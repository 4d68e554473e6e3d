# As the controller of 88da364 stored it. Of three drifted nodes one has gone, and a PodDisruptionBudget holds two.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  creationTimestamp: "2026-12-31T12:28:20Z"
  generation: 1
  name: format-2
  resourceVersion: "309"
  uid: 0b82aedc-4c47-46a3-ae3a-084673cf3adf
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
  - lastTransitionTime: "2026-12-31T12:28:22Z"
    message: 'Empty: 0 allowed by budgets[1] (nodes: "0"), with no end scheduled.
      Drifted, Underutilized: 1 more allowed. 2 of 2 nodes are drifted.'
    observedGeneration: 1
    reason: ZeroBudget
    status: "True"
    type: DisruptionBlocked
  - lastTransitionTime: "2026-12-31T12:28:22Z"
    message: 1 of 3 nodes replaced, the last at 2026-12-31T12:28:29Z. PodDisruptionBudget
      default/format-2 allows no eviction even with all its pods healthy, and holds
      2 nodes.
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
      message: PodDisruptionBudget default/format-2 allows no eviction even with all
        its pods healthy, and holds 2 nodes.
      nodes: 2
      objects:
      - default/format-2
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
      driftReasons:
      - nodes: 2
        reason: NodePoolDrifted
      lastProgressTime: "2026-12-31T12:28:29Z"
      lastStallCause: PodDisruptionBudget
      lastUpdateTime: "2026-12-31T12:29:29Z"
      outdated: 2
      progressDeadlineTime: "2026-12-31T12:58:29Z"
      replaced: 1
      secondsAtLimit: 4
      secondsPerNode: 4
      secondsStalled: 0
      secondsWaiting: 0
      startTime: "2026-12-31T12:28:22Z"
      state: Stalled
      summary: 1/3 Stalled (PodDisruptionBudget)
  nodes: 0
