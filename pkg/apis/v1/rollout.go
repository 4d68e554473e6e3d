package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// How far the replacement of outdated nodes has come. Once Complete, it is the record of the last rollout.
type RolloutStatus struct {
	// Complete (no NodeClaim is outdated), Waiting (a budget of 0 covers drift), Stalled (nothing can move, moved
	// workloads are failing, or the progress deadline has passed) or Progressing.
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
	// When an outdated node last stopped using up budget.
	LastProgressTime *metav1.Time `json:"lastProgressTime,omitempty"`
	// When the rollout is Stalled unless it makes progress. Absent while the deadline is paused.
	ProgressDeadlineTime *metav1.Time `json:"progressDeadlineTime,omitempty"`
	// When the rollout will end at this NodePool's measured pace, under its schedules. Absent if there is no
	// basis for an estimate.
	EstimatedEndTime *metav1.Time `json:"estimatedEndTime,omitempty"`
	// When the rollout became Complete.
	EndTime *metav1.Time `json:"endTime,omitempty"`
	// The cause of the stall: the kind of a hold, InvalidBudget or NodesNotReady. It stays until the next
	// progress, even if the rollout is no longer Stalled.
	LastStallCause string `json:"lastStallCause,omitempty"`
	// The median time from a node being picked until it stops using up budget. Before the first progress
	// of a rollout, it is that of the previous rollout.
	SecondsPerNode int64 `json:"secondsPerNode,omitempty"`
	// The time in which the budget was all used and more outdated nodes waited. A larger budget would shorten it.
	SecondsAtLimit int64 `json:"secondsAtLimit"`
	// The time spent Waiting.
	SecondsWaiting int64 `json:"secondsWaiting"`
	// The time spent Stalled.
	SecondsStalled int64 `json:"secondsStalled"`
	// The time up to which those three totals are added up. It moves only when something else changes.
	LastUpdateTime *metav1.Time `json:"lastUpdateTime,omitempty"`
	// The NodeClaims, outdated or not, that have been in one step of starting or leaving for longer than the progress
	// deadline with no known end ahead, or whose drain a lasting cause holds.
	Stuck int32 `json:"stuck,omitempty"`
	// The generation of the NodeClass that this status covers. Absent if the NodeClass cannot be read.
	NodeClassGeneration int64 `json:"nodeClassGeneration,omitempty"`

	// How the workloads fare that the rollout has moved. Absent if the NodePool turns that check off.
	Workloads *MovedWorkloads `json:"workloads,omitempty"`

	// Up to 10 changes of the template and the NodeClass, as far as they are known: why the rollout began, and what
	// was changed during it.
	// +listType=atomic
	Changes []Change `json:"changes,omitempty"`

	// The new nodes in a row that have drifted with nothing changed. Three are a DriftLoop. Scripts should not read it.
	DriftChain *DriftChain `json:"driftChain,omitempty"`

	// What the controller has warned of. Scripts should not read it.
	Troubles *Troubles `json:"troubles,omitempty"`

	// What the controller needs to go on after a restart. Absent once the rollout has ended. Scripts should not read it.
	Checkpoint *Checkpoint `json:"checkpoint,omitempty"`
}

// A change of a NodePool's template or of its NodeClass.
type Change struct {
	// The kind and the name, such as EC2NodeClass/web.
	Object string `json:"object"`

	// The path of the field, or image or kubernetesVersion. It is spec or spec.template if the field is not known,
	// and hash if the provider's hash of the NodeClass has changed and no edit is known.
	Field string `json:"field"`

	// The old value, cut short. Absent if it was not set or is not known, for annotations, and for all of a
	// NodeClass but images and versions.
	Before string `json:"before,omitempty"`

	// The new value, likewise.
	After string `json:"after,omitempty"`

	// When it changed.
	Time *metav1.Time `json:"time,omitempty"`

	// The field manager that changed it. Absent if that is not known, or the cloud has found an image by itself.
	Manager string `json:"manager,omitempty"`
}

// NodeClaims that drifted soon after they started, each created after the one before was marked.
type DriftChain struct {
	// The reason of their Drifted conditions.
	Reason string `json:"reason"`

	// How many there have been.
	Nodes int32 `json:"nodes"`

	// When the last was marked.
	MarkTime metav1.Time `json:"markTime"`
}

// What calls for a person, in a rollout or outside one.
type Troubles struct {
	// Whether the NodePool has nodes, and has not been Ready for two minutes.
	CannotLaunch bool `json:"cannotLaunch,omitempty"`
	// The stuck NodeClaims, with the evidence as it was first found.
	StuckMessage string `json:"stuckMessage,omitempty"`
	// A hash of those NodeClaims and their steps.
	StuckHash string `json:"stuckHash,omitempty"`
}

// What the objects themselves do not tell of a rollout.
type Checkpoint struct {
	// A hash of the template and the limits.
	TemplateHash string `json:"templateHash"`
	// A hash of the NodeClass's generation and images.
	NodeClassHash string `json:"nodeClassHash,omitempty"`

	// When one of those last changed. Karpenter's events from before say nothing of the present.
	TemplateTime *metav1.Time `json:"templateTime,omitempty"`
	// A hash of the budgets.
	BudgetsHash string `json:"budgetsHash"`
	// The last hash annotation on the NodePool that the controller could reproduce.
	AgreedHash string `json:"agreedHash,omitempty"`
	// When the progress deadline began to run, put off by the pauses since.
	DeadlineStartTime *metav1.Time `json:"deadlineStartTime,omitempty"`
	// Since when the progress deadline is paused.
	PauseTime *metav1.Time `json:"pauseTime,omitempty"`
	// When the newest outdated NodeClaim was created.
	NewestOutdatedTime *metav1.Time `json:"newestOutdatedTime,omitempty"`
	// How many NodeClaims are at least that old. It can only fall, which tells how many have gone.
	OlderNodeClaims int32 `json:"olderNodeClaims,omitempty"`
	// When Drifted conditions last vanished from NodeClaims that stayed.
	UnmarkedTime *metav1.Time `json:"unmarkedTime,omitempty"`
	// The new NodeClaims that have failed since a node last initialized.
	Failures *Failures `json:"failures,omitempty"`
}

// New NodeClaims that went before they had initialized.
type Failures struct {
	// How many failed in a row, each created after the one before had failed.
	Count int32 `json:"count"`
	// When the last one failed.
	LastTime metav1.Time `json:"lastTime"`
	// Whether the last one had an instance.
	Launched bool `json:"launched,omitempty"`
	// When the failures became a lasting cause.
	LastingTime *metav1.Time `json:"lastingTime,omitempty"`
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

// RolloutState says whether a rollout is done, moving or stalled.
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
	HoldPodsFailing                     HoldKind = "PodsFailing"
	HoldDriftLoop                       HoldKind = "DriftLoop"
	HoldKarpenterInactive               HoldKind = "KarpenterInactive"
	HoldNodeClaimNotLaunched            HoldKind = "NodeClaimNotLaunched"
	HoldNodePoolNotReady                HoldKind = "NodePoolNotReady"
	HoldNodePoolLimits                  HoldKind = "NodePoolLimits"
	HoldReplacementNotReady             HoldKind = "ReplacementNotReady"
	HoldInsufficientCapacity            HoldKind = "InsufficientCapacity"
	HoldPodsUnschedulable               HoldKind = "PodsUnschedulable"
	HoldPodDisruptionBudget             HoldKind = "PodDisruptionBudget"
	HoldOverlappingPodDisruptionBudgets HoldKind = "OverlappingPodDisruptionBudgets"
	HoldPodDoNotDisrupt                 HoldKind = "PodDoNotDisrupt"
	HoldNodeDoNotDisrupt                HoldKind = "NodeDoNotDisrupt"
	HoldNodeNotInitialized              HoldKind = "NodeNotInitialized"
	HoldNodeMissing                     HoldKind = "NodeMissing"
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
