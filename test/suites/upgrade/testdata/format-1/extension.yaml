# The columns and the schema of status.disruption, as the controller of bfeea2d left them on the NodePool CRD.
additionalPrinterColumns:
- jsonPath: .spec.template.spec.nodeClassRef.name
  name: NodeClass
  type: string
- jsonPath: .status.nodes
  name: Nodes
  type: string
- jsonPath: .status.conditions[?(@.type=="Ready")].status
  name: Ready
  type: string
- description: How many more nodes the budgets let Karpenter disrupt now, for the
    most limited reason. Added by disruption-status (revision 1).
  jsonPath: .status.disruption.allowed
  name: Allowed
  type: integer
- description: Nodes that are picked for disruption, deleting or rebooting. Added
    by disruption-status (revision 1).
  jsonPath: .status.disruption.disrupting
  name: Disrupting
  type: integer
- description: Nodes that are Drifted. Added by disruption-status (revision 1).
  jsonPath: .status.disruption.drifted
  name: Drifted
  type: integer
- description: The disruption reasons that the budgets block. Added by disruption-status
    (revision 1).
  jsonPath: .status.disruption.blockedSummary
  name: Blocked
  type: string
- description: The reason of the DisruptionBlocked condition. Added by disruption-status
    (revision 1).
  jsonPath: .status.conditions[?(@.type=="DisruptionBlocked")].reason
  name: Reason
  type: string
- jsonPath: .metadata.creationTimestamp
  name: Age
  type: date
- jsonPath: .spec.weight
  name: Weight
  priority: 1
  type: integer
- jsonPath: .status.resources.cpu
  name: CPU
  priority: 1
  type: string
- jsonPath: .status.resources.memory
  name: Memory
  priority: 1
  type: string
- description: How many more drifted nodes may be disrupted now. Added by disruption-status
    (revision 1).
  jsonPath: .status.disruption.reasons[?(@.reason=="Drifted")].allowed
  name: Allowed-Drifted
  priority: 1
  type: integer
- description: How many more empty nodes may be disrupted now. Added by disruption-status
    (revision 1).
  jsonPath: .status.disruption.reasons[?(@.reason=="Empty")].allowed
  name: Allowed-Empty
  priority: 1
  type: integer
- description: How many more underutilized nodes may be disrupted now. Added by disruption-status
    (revision 1).
  jsonPath: .status.disruption.reasons[?(@.reason=="Underutilized")].allowed
  name: Allowed-Underutilized
  priority: 1
  type: integer
- description: When schedules next change what the budgets allow. Added by disruption-status
    (revision 1).
  jsonPath: .status.disruption.nextChangeTime
  name: Next-Change
  priority: 1
  type: string
disruption:
  description: 'What the NodePool''s disruption budgets allow right now. It speaks
    of budgets only: "not blocked" knows nothing of PodDisruptionBudgets or do-not-disrupt,
    and "blocked" does not stop expiry or interruptions. Added by disruption-status
    (revision 1).'
  properties:
    allowed:
      description: 'How many more nodes the budgets let Karpenter disrupt now: the
        smallest `allowed` among the reasons that are not Disabled.'
      format: int32
      type: integer
    blockedSummary:
      description: 'The blocked reasons, for display: None, All (of those not Disabled),
        or a comma-separated list. Scripts should read `reasons`.'
      type: string
    disrupting:
      description: Of the nodes, those that are picked for disruption, deleting or
        rebooting. Each uses up budget.
      format: int32
      type: integer
    drifted:
      description: Of the nodes, those that are Drifted, whether disrupting yet or
        not.
      format: int32
      type: integer
    nextChangeTime:
      description: The earliest `nextChangeTime` among the reasons.
      format: date-time
      type: string
    nodeClaims:
      description: 'Up to 20 of the NodeClaims that use up budget: the disrupting,
        then the not Ready, oldest first.'
      items:
        description: A NodeClaim that uses up budget.
        properties:
          cause:
            description: 'Why it uses up budget: the reason that Karpenter picked
              it for (such as Drifted), Rebooting, Expired, Deleted, Unspecified (tainted
              for disruption, with no reason recorded) or NotReady.'
            type: string
          name:
            description: The name of the NodeClaim.
            type: string
          nodeName:
            description: The name of its Node.
            type: string
          startTime:
            description: When that began. Absent if the cluster does not record it.
            format: date-time
            type: string
        type: object
      type: array
      x-kubernetes-list-type: atomic
    nodes:
      description: The nodes that Karpenter computes budgets from. Nodes that are
        still starting, or whose instance is already terminating, are left out, so
        this can be less than status.nodes.
      format: int32
      type: integer
    notReady:
      description: Of the nodes, those that are not Ready and not already counted
        as disrupting. Each uses up budget for every reason but Unhealthy.
      format: int32
      type: integer
    observedGeneration:
      description: The generation of the NodePool that this status was computed from.
      format: int64
      type: integer
    reasons:
      description: What the budgets allow for each disruption reason, in alphabetical
        order.
      items:
        description: What the budgets allow for one disruption reason.
        properties:
          allowed:
            description: 'How many more nodes may be disrupted for this reason now:
              the limit less the nodes that use it up. When Unlimited, the nodes that
              are not disrupting yet.'
            format: int32
            type: integer
          blocked:
            description: Whether the budgets keep Karpenter from starting a disruption
              for this reason. False says nothing of PodDisruptionBudgets or do-not-disrupt;
              true does not stop expiry or interruptions.
            type: boolean
          budgetIndex:
            description: The place in spec.disruption.budgets, from 0, of the budget
              that sets the limit or is invalid. Absent when Unlimited or Disabled.
            format: int32
            type: integer
          limit:
            description: 'How many nodes may be disrupted at a time: the smallest
              active budget that covers the reason. Absent when Unlimited or Disabled.'
            format: int32
            type: integer
          nextChangeTime:
            description: When schedules next change the limit or the state, were the
              nodes to stay as they are. Absent if they do not within 366 days.
            format: date-time
            type: string
          reason:
            description: 'The disruption reason: Drifted, Empty, Underutilized or,
              where node repair obeys budgets, Unhealthy.'
            type: string
          state:
            description: 'Why this many are allowed. Blocked states: InvalidBudget
              (a budget does not parse), ZeroBudget (an active budget is 0), NodesNotReady
              (NotReady nodes alone use up the limit), BudgetExhausted (nothing is
              left of the limit). Other states: BudgetAvailable, Unlimited (no active
              budget covers the reason), NoNodes, Disabled (the pool never disrupts
              for the reason).'
            type: string
        required:
        - reason
        type: object
      type: array
      x-kubernetes-list-map-keys:
      - reason
      x-kubernetes-list-type: map
  type: object
