---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: nodepools.extension.invalid
spec:
  group: extension.invalid
  names:
    kind: NodePool
    listKind: NodePoolList
    plural: nodepools
    singular: nodepool
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - description: How many more nodes the budgets let Karpenter disrupt now, for
        the most limited reason.
      jsonPath: .status.disruption.allowed
      name: Allowed
      type: integer
    - description: Nodes that are picked for disruption, deleting or rebooting.
      jsonPath: .status.disruption.disrupting
      name: Disrupting
      type: integer
    - description: Nodes that are Drifted.
      jsonPath: .status.disruption.drifted
      name: Drifted
      priority: 1
      type: integer
    - description: The disruption reasons that the budgets block.
      jsonPath: .status.disruption.blockedSummary
      name: Blocked
      priority: 1
      type: string
    - description: The reason of the DisruptionBlocked condition.
      jsonPath: .status.conditions[?(@.type=="DisruptionBlocked")].reason
      name: Reason
      type: string
    - description: How many more drifted nodes may be disrupted now.
      jsonPath: .status.disruption.reasons[?(@.reason=="Drifted")].allowed
      name: Allowed-Drifted
      priority: 1
      type: integer
    - description: How many more empty nodes may be disrupted now.
      jsonPath: .status.disruption.reasons[?(@.reason=="Empty")].allowed
      name: Allowed-Empty
      priority: 1
      type: integer
    - description: How many more underutilized nodes may be disrupted now.
      jsonPath: .status.disruption.reasons[?(@.reason=="Underutilized")].allowed
      name: Allowed-Underutilized
      priority: 1
      type: integer
    - description: When schedules next change what the budgets allow.
      jsonPath: .status.disruption.nextChangeTime
      name: Next-Change
      priority: 1
      type: string
    - description: How many outdated nodes are replaced, and whether that is done,
        moving or stalled.
      jsonPath: .status.disruption.rollout.summary
      name: Rollout
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: NodePool carries the field and the columns.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          status:
            description: NodePoolStatus is the part of the status that is ours.
            properties:
              disruption:
                description: |-
                  What the NodePool's disruption budgets allow right now, and how its rollout stands. It speaks of budgets
                  only, but for `rollout` and `holds`: "not blocked" knows nothing of PodDisruptionBudgets or
                  do-not-disrupt, and "blocked" does not stop expiry or interruptions.
                properties:
                  allowed:
                    description: |-
                      How many more nodes the budgets let Karpenter disrupt now: the smallest `allowed` among the
                      reasons that are not Disabled.
                    format: int32
                    type: integer
                  blockedSummary:
                    description: |-
                      The blocked reasons, for display: None, All (of those not Disabled), or a comma-separated list.
                      Scripts should read `reasons`.
                    type: string
                  disrupting:
                    description: Of the nodes, those that are picked for disruption,
                      deleting or rebooting. Each uses up budget.
                    format: int32
                    type: integer
                  drifted:
                    description: Of the nodes, those that are Drifted, whether disrupting
                      yet or not.
                    format: int32
                    type: integer
                  holds:
                    description: |-
                      What keeps outdated nodes, or nodes that have used up budget for over two minutes, besides the
                      budgets. The lasting holds come first, and a root cause comes before its effects.
                    items:
                      description: Something besides the budgets that keeps nodes
                        from being replaced or removed.
                      properties:
                        kind:
                          description: What holds the nodes, such as PodDisruptionBudget,
                            PodDoNotDisrupt or NodePoolLimits.
                          type: string
                        lasting:
                          description: Whether the hold stays until somebody changes
                            something.
                          type: boolean
                        message:
                          description: The same in a sentence, for people. Its wording
                            can change.
                          type: string
                        nodes:
                          description: How many nodes it holds.
                          format: int32
                          type: integer
                        objects:
                          description: Up to 10 of the objects to look at or change,
                            those that hold the most nodes first.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        stage:
                          description: |-
                            How far the held nodes have come: Starting, Drifted (waiting to be picked), Picked (waiting for a
                            replacement) or Draining. Absent for a hold on the whole NodePool.
                          type: string
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  nextChangeTime:
                    description: The earliest `nextChangeTime` among the reasons.
                    format: date-time
                    type: string
                  nodeClaims:
                    description: 'Up to 20 of the NodeClaims that use up budget: the
                      disrupting, then the not Ready, oldest first.'
                    items:
                      description: A NodeClaim that uses up budget.
                      properties:
                        cause:
                          description: |-
                            Why it uses up budget: the reason that Karpenter picked it for (such as Drifted), Rebooting,
                            Expired, Deleted, Unspecified (tainted for disruption, with no reason recorded) or NotReady.
                          type: string
                        name:
                          description: The name of the NodeClaim.
                          type: string
                        nodeName:
                          description: The name of its Node.
                          type: string
                        startTime:
                          description: When that began. Absent if the cluster does
                            not record it.
                          format: date-time
                          type: string
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  nodes:
                    description: |-
                      The nodes that Karpenter computes budgets from. Nodes that are still starting, or whose instance
                      is already terminating, are left out, so this can be less than status.nodes.
                    format: int32
                    type: integer
                  notReady:
                    description: |-
                      Of the nodes, those that are not Ready and not already counted as disrupting. Each uses up budget
                      for every reason but Unhealthy.
                    format: int32
                    type: integer
                  observedGeneration:
                    description: The generation of the NodePool that this status was
                      computed from.
                    format: int64
                    type: integer
                  reasons:
                    description: What the budgets allow for each disruption reason,
                      in alphabetical order.
                    items:
                      description: What the budgets allow for one disruption reason.
                      properties:
                        allowed:
                          description: |-
                            How many more nodes may be disrupted for this reason now: the limit less the nodes that use it up.
                            When Unlimited, the nodes that are not disrupting yet.
                          format: int32
                          type: integer
                        blocked:
                          description: |-
                            Whether the budgets keep Karpenter from starting a disruption for this reason. False says nothing
                            of PodDisruptionBudgets or do-not-disrupt; true does not stop expiry or interruptions.
                          type: boolean
                        budgetIndex:
                          description: |-
                            The place in spec.disruption.budgets, from 0, of the budget that sets the limit or is invalid.
                            Absent when Unlimited or Disabled.
                          format: int32
                          type: integer
                        limit:
                          description: |-
                            How many nodes may be disrupted at a time: the smallest active budget that covers the reason.
                            Absent when Unlimited or Disabled.
                          format: int32
                          type: integer
                        nextChangeTime:
                          description: |-
                            When schedules next change the limit or the state, were the nodes to stay as they are. Absent if
                            they do not within 366 days.
                          format: date-time
                          type: string
                        reason:
                          description: 'The disruption reason: Drifted, Empty, Underutilized
                            or, where node repair obeys budgets, Unhealthy.'
                          type: string
                        state:
                          description: |-
                            Why this many are allowed. Blocked states: InvalidBudget (a budget does not parse), ZeroBudget (an
                            active budget is 0), NodesNotReady (NotReady nodes alone use up the limit), BudgetExhausted
                            (nothing is left of the limit). Other states: BudgetAvailable, Unlimited (no active budget covers
                            the reason), NoNodes, Disabled (the pool never disrupts for the reason).
                          type: string
                      required:
                      - reason
                      type: object
                    type: array
                    x-kubernetes-list-map-keys:
                    - reason
                    x-kubernetes-list-type: map
                  rollout:
                    description: Whether the replacement of outdated nodes is done,
                      moving or stalled. The RolledOut condition says the same.
                    properties:
                      changes:
                        description: |-
                          Up to 10 changes of the template and the NodeClass, as far as they are known: why the rollout began, and what
                          was changed during it.
                        items:
                          description: A change of a NodePool's template or of its
                            NodeClass.
                          properties:
                            after:
                              description: The new value, likewise.
                              type: string
                            before:
                              description: |-
                                The old value, cut short. Absent if it was not set or is not known, for annotations, and for all of a
                                NodeClass but images and versions.
                              type: string
                            field:
                              description: |-
                                The path of the field, or image or kubernetesVersion. It is spec or spec.template if the field is not known,
                                and hash if the provider's hash of the NodeClass has changed and no edit is known.
                              type: string
                            manager:
                              description: The field manager that changed it. Absent
                                if that is not known, or the cloud has found an image
                                by itself.
                              type: string
                            object:
                              description: The kind and the name, such as EC2NodeClass/web.
                              type: string
                            time:
                              description: When it changed.
                              format: date-time
                              type: string
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      checkpoint:
                        description: What the controller needs to go on after a restart.
                          Absent once the rollout has ended. Scripts should not read
                          it.
                        properties:
                          agreedHash:
                            description: The last hash annotation on the NodePool
                              that the controller could reproduce.
                            type: string
                          budgetsHash:
                            description: A hash of the budgets.
                            type: string
                          deadlineStartTime:
                            description: When the progress deadline began to run,
                              put off by the pauses since.
                            format: date-time
                            type: string
                          failures:
                            description: The new NodeClaims that have failed since
                              a node last initialized.
                            properties:
                              count:
                                description: How many failed in a row, each created
                                  after the one before had failed.
                                format: int32
                                type: integer
                              lastTime:
                                description: When the last one failed.
                                format: date-time
                                type: string
                              lastingTime:
                                description: When the failures became a lasting cause.
                                format: date-time
                                type: string
                              launched:
                                description: Whether the last one had an instance.
                                type: boolean
                            type: object
                          newestOutdatedTime:
                            description: When the newest outdated NodeClaim was created.
                            format: date-time
                            type: string
                          nodeClassHash:
                            description: A hash of the NodeClass's generation and
                              images.
                            type: string
                          olderNodeClaims:
                            description: How many NodeClaims are at least that old.
                              It can only fall, which tells how many have gone.
                            format: int32
                            type: integer
                          pauseTime:
                            description: Since when the progress deadline is paused.
                            format: date-time
                            type: string
                          templateHash:
                            description: A hash of the template and the limits.
                            type: string
                          templateTime:
                            description: When one of those last changed. Karpenter's
                              events from before say nothing of the present.
                            format: date-time
                            type: string
                          unmarkedTime:
                            description: When Drifted conditions last vanished from
                              NodeClaims that stayed.
                            format: date-time
                            type: string
                        type: object
                      driftChain:
                        description: The new nodes in a row that have drifted with
                          nothing changed. Three are a DriftLoop. Scripts should not
                          read it.
                        properties:
                          markTime:
                            description: When the last was marked.
                            format: date-time
                            type: string
                          nodes:
                            description: How many there have been.
                            format: int32
                            type: integer
                          reason:
                            description: The reason of their Drifted conditions.
                            type: string
                        type: object
                      driftReasons:
                        description: Why the outdated NodeClaims drifted, the most
                          common reason first.
                        items:
                          description: One reason for which NodeClaims are outdated.
                          properties:
                            nodes:
                              description: How many NodeClaims are outdated for this
                                reason.
                              format: int32
                              type: integer
                            reason:
                              description: The reason of Karpenter's Drifted condition,
                                such as NodePoolDrifted or RequirementsDrifted.
                              type: string
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      endTime:
                        description: When the rollout became Complete.
                        format: date-time
                        type: string
                      estimatedEndTime:
                        description: |-
                          When the rollout will end at this NodePool's measured pace, under its schedules. Absent if there is no
                          basis for an estimate.
                        format: date-time
                        type: string
                      lastProgressTime:
                        description: When an outdated node last stopped using up budget.
                        format: date-time
                        type: string
                      lastStallCause:
                        description: |-
                          The cause of the stall: the kind of a hold, InvalidBudget or NodesNotReady. It stays until the next
                          progress, even if the rollout is no longer Stalled.
                        type: string
                      lastUpdateTime:
                        description: The time up to which those three totals are added
                          up. It moves only when something else changes.
                        format: date-time
                        type: string
                      nodeClassGeneration:
                        description: The generation of the NodeClass that this status
                          covers. Absent if the NodeClass cannot be read.
                        format: int64
                        type: integer
                      outdated:
                        description: |-
                          The NodeClaims that Karpenter has marked Drifted, or will because they no longer fit the template.
                          Those that are starting or terminating count too.
                        format: int32
                        type: integer
                      progressDeadlineTime:
                        description: When the rollout is Stalled unless it makes progress.
                          Absent while the deadline is paused.
                        format: date-time
                        type: string
                      replaced:
                        description: The outdated NodeClaims that had initialized
                          and are gone since the rollout started.
                        format: int32
                        type: integer
                      secondsAtLimit:
                        description: The time in which the budget was all used and
                          more outdated nodes waited. A larger budget would shorten
                          it.
                        format: int64
                        type: integer
                      secondsPerNode:
                        description: |-
                          The median time from a node being picked until it stops using up budget. Before the first progress
                          of a rollout, it is that of the previous rollout.
                        format: int64
                        type: integer
                      secondsStalled:
                        description: The time spent Stalled.
                        format: int64
                        type: integer
                      secondsWaiting:
                        description: The time spent Waiting.
                        format: int64
                        type: integer
                      startTime:
                        description: When the rollout started. Absent if none has
                          been seen.
                        format: date-time
                        type: string
                      state:
                        description: |-
                          Complete (no NodeClaim is outdated), Waiting (a budget of 0 covers drift), Stalled (nothing can move, moved
                          workloads are failing, or the progress deadline has passed) or Progressing.
                        type: string
                      stuck:
                        description: |-
                          The NodeClaims, outdated or not, that have been in one step of starting or leaving for longer than the progress
                          deadline with no known end ahead, or whose drain a lasting cause holds.
                        format: int32
                        type: integer
                      summary:
                        description: The progress and the state, for display. Scripts
                          should read the other fields.
                        type: string
                      troubles:
                        description: What the controller has warned of. Scripts should
                          not read it.
                        properties:
                          cannotLaunch:
                            description: Whether the NodePool has nodes, and has not
                              been Ready for two minutes.
                            type: boolean
                          stuckHash:
                            description: A hash of those NodeClaims and their steps.
                            type: string
                          stuckMessage:
                            description: The stuck NodeClaims, with the evidence as
                              it was first found.
                            type: string
                        type: object
                      workloads:
                        description: How the workloads fare that the rollout has moved.
                          Absent if the NodePool turns that check off.
                        properties:
                          failing:
                            description: How many of those cannot start on the new
                              nodes.
                            format: int32
                            type: integer
                          firstFailureTime:
                            description: When the first of this rollout began to count
                              as failing.
                            format: date-time
                            type: string
                          items:
                            description: 'Up to 15 of those that have not recovered:
                              first the failing ones, and then the oldest.'
                            items:
                              description: A workload that has not recovered from
                                its move.
                              properties:
                                emptyTime:
                                  description: Since when it has had no pod. Scripts
                                    should not read it.
                                  format: date-time
                                  type: string
                                excusedTime:
                                  description: When its pods on outdated nodes last
                                    recovered from failing too. Scripts should not
                                    read it.
                                  format: date-time
                                  type: string
                                failureTime:
                                  description: Since when its moved pods have crashed
                                    or could not be started. Scripts should not read
                                    it.
                                  format: date-time
                                  type: string
                                kind:
                                  description: Its kind, such as Deployment.
                                  type: string
                                name:
                                  description: Its name.
                                  type: string
                                namespace:
                                  description: Its namespace.
                                  type: string
                                nodeName:
                                  description: The new node on which a pod is not
                                    Ready. Absent for a pod that has none.
                                  type: string
                                notReadyBefore:
                                  description: How many of its pods were not Ready
                                    before it moved. Scripts should not read it.
                                  format: int32
                                  type: integer
                                reason:
                                  description: |-
                                    Why it is failing: the kubelet's reason, such as CrashLoopBackOff, or NotReady past the progress deadline.
                                    Absent unless it is failing.
                                  type: string
                                revisions:
                                  description: Hashes of its revisions that were Ready
                                    on outdated nodes. Scripts should not read it.
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                since:
                                  description: Since when it has not recovered.
                                  format: date-time
                                  type: string
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          judgeUntilTime:
                            description: Until when workloads that have recovered
                              are still looked at. Absent while a node is outdated.
                            format: date-time
                            type: string
                          moved:
                            description: How many have moved, without DaemonSets.
                            format: int32
                            type: integer
                          notRecovered:
                            description: How many have a moved pod that is not Ready,
                              and more pods that are not Ready than before.
                            format: int32
                            type: integer
                          tolerated:
                            description: How many may fail without stalling the rollout.
                              A DaemonSet never may.
                            format: int32
                            type: integer
                          unchecked:
                            description: Whether the pods may not be read, or some
                              may have moved unseen.
                            type: boolean
                        type: object
                    type: object
                type: object
            type: object
        type: object
    served: true
    storage: true
    subresources: {}
