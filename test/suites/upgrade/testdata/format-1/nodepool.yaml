# As the controller of bfeea2d stored it. Of three drifted nodes one has gone, and a PodDisruptionBudget holds two.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  creationTimestamp: "2026-12-31T12:28:07Z"
  generation: 1
  name: format-1
  resourceVersion: "255"
  uid: fb54dcc1-aeb9-46d0-856c-cd1b85994894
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
  - lastTransitionTime: "2026-12-31T12:28:10Z"
    message: 'Empty: 0 allowed by budgets[1] (nodes: "0"), with no end scheduled.
      Drifted, Underutilized: 1 more allowed. 2 of 2 nodes are drifted.'
    observedGeneration: 1
    reason: ZeroBudget
    status: "True"
    type: DisruptionBlocked
  disruption:
    allowed: 0
    blockedSummary: Empty
    disrupting: 0
    drifted: 2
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
  nodes: 0
