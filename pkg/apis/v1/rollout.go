package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// How far the replacement of outdated nodes has come. Once Complete, it is the record of the last rollout.
type RolloutStatus struct {
	// Complete (no NodeClaim is outdated), Waiting (a budget of 0 covers drift), Stalled (nothing can move,
	// or the progress deadline has passed) or Progressing.
	State RolloutState `json:"state"`
	// The progress and the state, for display. Scripts should read the other fields.
	Summary string `json:"summary"`
	// The NodeClaims that Karpenter has marked Drifted, or will because they no longer fit the template.
	// Those that are starting or terminating count too.
	Outdated int32 `json:"outdated"`
	// The outdated NodeClaims that had initialized and are gone since the rollout started.
	Replaced int32 `json:"replaced"`
	// Why the outdated NodeClaims drifted, the most common reason first.
	// +listType=atomic
	DriftReasons []DriftReason `json:"driftReasons,omitempty"`
	// When the rollout started. Absent if none has been seen.
	StartTime *metav1.Time `json:"startTime,omitempty"`
	// When a node was last replaced.
	LastProgressTime *metav1.Time `json:"lastProgressTime,omitempty"`
	// When the rollout is Stalled unless another node is replaced. Absent while the deadline is paused.
	ProgressDeadlineTime *metav1.Time `json:"progressDeadlineTime,omitempty"`
	// When the rollout will end at this NodePool's measured pace, under its schedules. Absent if there is no
	// basis for an estimate.
	EstimatedEndTime *metav1.Time `json:"estimatedEndTime,omitempty"`
	// When the rollout became Complete.
	EndTime *metav1.Time `json:"endTime,omitempty"`
	// The cause of the stall: the kind of a hold, InvalidBudget or NodesNotReady. It stays until the next
	// node is replaced, even if the rollout is no longer Stalled.
	LastStallCause string `json:"lastStallCause,omitempty"`
	// The median time from a node being picked until it is gone. Before the first node of a rollout is
	// gone, it is that of the previous rollout.
	SecondsPerNode int64 `json:"secondsPerNode,omitempty"`
	// The time in which the budget was all used and more outdated nodes waited. A larger budget would shorten it.
	SecondsAtLimit int64 `json:"secondsAtLimit"`
	// The time spent Waiting.
	SecondsWaiting int64 `json:"secondsWaiting"`
	// The time spent Stalled.
	SecondsStalled int64 `json:"secondsStalled"`
	// The time up to which those three totals are added up. It moves only when something else changes.
	LastUpdateTime *metav1.Time `json:"lastUpdateTime,omitempty"`
}

// One reason for which NodeClaims are outdated.
type DriftReason struct {
	// The reason of Karpenter's Drifted condition, such as NodePoolDrifted or RequirementsDrifted.
	Reason string `json:"reason"`
	// How many NodeClaims are outdated for this reason.
	Nodes int32 `json:"nodes"`
}

// Something besides the budgets that keeps nodes from being replaced or removed.
type Hold struct {
	// What holds the nodes, such as PodDisruptionBudget, PodDoNotDisrupt or NodePoolLimits.
	Kind HoldKind `json:"kind"`
	// How far the held nodes have come: Starting, Drifted (waiting to be picked), Picked (waiting for a
	// replacement) or Draining. Absent for a hold on the whole NodePool.
	Stage Stage `json:"stage,omitempty"`
	// Whether the hold stays until somebody changes something.
	Lasting bool `json:"lasting"`
	// How many nodes it holds.
	Nodes int32 `json:"nodes"`
	// Up to 10 of the objects to look at or change, those that hold the most nodes first.
	// +listType=atomic
	Objects []string `json:"objects,omitempty"`
	// The same in a sentence, for people. Its wording can change.
	Message string `json:"message,omitempty"`
}

// RolloutState says whether a rollout is done, moving or stuck.
type RolloutState string

// The states of a rollout. It is in the first that fits.
const (
	RolloutComplete    RolloutState = "Complete"
	RolloutWaiting     RolloutState = "Waiting"
	RolloutStalled     RolloutState = "Stalled"
	RolloutProgressing RolloutState = "Progressing"
)

// HoldKind says what holds nodes.
type HoldKind string

// The kinds of holds, each root cause before its effects.
const (
	HoldKarpenterInactive               HoldKind = "KarpenterInactive"
	HoldNodeClaimNotLaunched            HoldKind = "NodeClaimNotLaunched"
	HoldNodePoolNotReady                HoldKind = "NodePoolNotReady"
	HoldNodePoolLimits                  HoldKind = "NodePoolLimits"
	HoldReplacementNotReady             HoldKind = "ReplacementNotReady"
	HoldPodsUnschedulable               HoldKind = "PodsUnschedulable"
	HoldPodDisruptionBudget             HoldKind = "PodDisruptionBudget"
	HoldOverlappingPodDisruptionBudgets HoldKind = "OverlappingPodDisruptionBudgets"
	HoldPodDoNotDisrupt                 HoldKind = "PodDoNotDisrupt"
	HoldNodeDoNotDisrupt                HoldKind = "NodeDoNotDisrupt"
	HoldNodeNotInitialized              HoldKind = "NodeNotInitialized"
	HoldPodTerminating                  HoldKind = "PodTerminating"
	HoldVolumeAttached                  HoldKind = "VolumeAttached"
	HoldInstanceTerminating             HoldKind = "InstanceTerminating"
	HoldNodeNominated                   HoldKind = "NodeNominated"
	HoldOtherNodePool                   HoldKind = "OtherNodePool"
	HoldUnknown                         HoldKind = "Unknown"
)

// Stage says how far a node is on its way out.
type Stage string

// The stages. Only the kubectl plugin reports StageConsolidatable.
const (
	StageDraining       Stage = "Draining"
	StagePicked         Stage = "Picked"
	StageDrifted        Stage = "Drifted"
	StageStarting       Stage = "Starting"
	StageConsolidatable Stage = "Consolidatable"
)
