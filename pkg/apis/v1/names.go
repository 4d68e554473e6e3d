package v1

// Reason is a reason for which Karpenter disrupts nodes, as budgets name it.
type Reason string

// The disruption reasons.
const (
	ReasonDrifted       Reason = "Drifted"
	ReasonEmpty         Reason = "Empty"
	ReasonUnderutilized Reason = "Underutilized"
	ReasonUnhealthy     Reason = "Unhealthy"
)

// State says why a reason is allowed as many disruptions as it is.
type State string

// The states. A reason is in the first that fits.
const (
	StateDisabled        State = "Disabled"
	StateInvalidBudget   State = "InvalidBudget"
	StateZeroBudget      State = "ZeroBudget"
	StateUnlimited       State = "Unlimited"
	StateNoNodes         State = "NoNodes"
	StateNodesNotReady   State = "NodesNotReady"
	StateBudgetExhausted State = "BudgetExhausted"
	StateBudgetAvailable State = "BudgetAvailable"
)

// Cause says why a NodeClaim uses up budget. Besides these constants, it can be any Reason.
type Cause string

// The causes that are not disruption reasons.
const (
	CauseRebooting   Cause = "Rebooting"
	CauseExpired     Cause = "Expired"
	CauseDeleted     Cause = "Deleted"
	CauseUnspecified Cause = "Unspecified"
	CauseNotReady    Cause = "NotReady"
)

// The causes that only a DisruptionRecord and the kubectl plugin tell from CauseDeleted.
const (
	CauseInterrupted   Cause = "Interrupted"
	CauseFailedToStart Cause = "FailedToStart"
	CauseInstanceLost  Cause = "InstanceLost"
	// CauseUnhealthy is node repair of any kind. Only that which obeys budgets shows in a NodePool's status.
	CauseUnhealthy = Cause(ReasonUnhealthy)
)

const (
	// ConditionTypeDisruptionBlocked is True while at least one reason is blocked. The condition's
	// reason is a State or ConditionReasonPartlyUnlimited.
	ConditionTypeDisruptionBlocked = "DisruptionBlocked"
	// ConditionReasonPartlyUnlimited means that some reasons have a limit and others have none.
	ConditionReasonPartlyUnlimited = "PartlyUnlimited"

	// ConditionTypeRolledOut is True while no NodeClaim is outdated, and the moved workloads have recovered. The
	// condition's reason is a RolloutState or, while its status is Unknown, one of the three below.
	ConditionTypeRolledOut = "RolledOut"
	// ConditionReasonAwaitingKarpenter means that only Karpenter can tell whether any node is
	// outdated, and that it has not had the time yet. The condition's status is then Unknown.
	ConditionReasonAwaitingKarpenter = "AwaitingKarpenter"
	// ConditionReasonNodeClassNotReady means that no node is known to be outdated, but that Karpenter cannot
	// tell while the NodeClass is not ready. The condition's status is then Unknown.
	ConditionReasonNodeClassNotReady = "NodeClassNotReady"
	// ConditionReasonAwaitingPods means that no node is outdated, but that more moved workloads have not recovered than
	// the NodePool tolerates. The condition's status is then Unknown.
	ConditionReasonAwaitingPods = "AwaitingPods"
)

// The reasons of the events on a NodePool.
const (
	EventZeroDisruptionsAllowed = "ZeroDisruptionsAllowed"
	EventDisruptionUnblocked    = "DisruptionUnblocked"
	EventInvalidBudget          = "InvalidBudget"
	EventRolloutStarted         = "RolloutStarted"
	EventRolloutStalled         = "RolloutStalled"
	EventRolloutCompleted       = "RolloutCompleted"
	EventPodsFailing            = "PodsFailing"
	EventDisruptionStuck        = "DisruptionStuck"
	EventNodePoolNotReady       = "NodePoolNotReady"
)

// AnnotationProgressDeadline on a NodePool overrides the controller's progress deadline, as in "2h".
const AnnotationProgressDeadline = "disruption-status/progress-deadline"

// AnnotationMaxFailing on a NodePool says how many moved workloads may fail, as in "2" or "10%". "100%" turns the check off.
const AnnotationMaxFailing = "disruption-status/max-failing"

// Reporter is the name under which the controller reports events, manages fields and holds its Lease.
const Reporter = "disruption-status"
