// Package v1 names what disruption-status adds to a karpenter.sh/v1 NodePool: the status.disruption
// field, the DisruptionBlocked and RolledOut conditions, and the events. It also has the DisruptionRecord.
// All of these are stored data, so fields may only be added.
//
// The comments on fields become the text of `kubectl explain`. The schema has no enums and requires
// only the list key, so that no value stored by another release can make the API server refuse one
// of Karpenter's own status writes.
//
// +groupName=disruption-status.disruptionstatus.github.io
// +versionName=v1
// +kubebuilder:validation:Optional
package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// DisruptionStatus is the value of a NodePool's status.disruption.
type DisruptionStatus struct {
	// The generation of the NodePool that this status was computed from.
	ObservedGeneration int64 `json:"observedGeneration"`
	// The nodes that Karpenter computes budgets from. Nodes that are still starting, or whose instance
	// is already terminating, are left out, so this can be less than status.nodes.
	Nodes int32 `json:"nodes"`
	// Of the nodes, those that are picked for disruption, deleting or rebooting. Each uses up budget.
	Disrupting int32 `json:"disrupting"`
	// Of the nodes, those that are not Ready and not already counted as disrupting. Each uses up budget
	// for every reason but Unhealthy.
	NotReady int32 `json:"notReady"`
	// Of the nodes, those that are Drifted, whether disrupting yet or not.
	Drifted int32 `json:"drifted"`
	// How many more nodes the budgets let Karpenter disrupt now: the smallest `allowed` among the
	// reasons that are not Disabled.
	Allowed int32 `json:"allowed"`
	// The blocked reasons, for display: None, All (of those not Disabled), or a comma-separated list.
	// Scripts should read `reasons`.
	BlockedSummary string `json:"blockedSummary"`
	// The earliest `nextChangeTime` among the reasons.
	NextChangeTime *metav1.Time `json:"nextChangeTime,omitempty"`
	// What the budgets allow for each disruption reason, in alphabetical order.
	// +listType=map
	// +listMapKey=reason
	Reasons []ReasonStatus `json:"reasons"`
	// Up to 20 of the NodeClaims that use up budget: the disrupting, then the not Ready, oldest first.
	// +listType=atomic
	NodeClaims []NodeClaimStatus `json:"nodeClaims,omitempty"`
	// Whether the replacement of outdated nodes is done, moving or stalled. The RolledOut condition says the same.
	Rollout *RolloutStatus `json:"rollout,omitempty"`
	// What keeps outdated nodes, or nodes that have used up budget for over two minutes, besides the
	// budgets. The lasting holds come first, and a root cause comes before its effects.
	// +listType=atomic
	Holds []Hold `json:"holds,omitempty"`
}

// What the budgets allow for one disruption reason.
type ReasonStatus struct {
	// The disruption reason: Drifted, Empty, Underutilized or, where node repair obeys budgets, Unhealthy.
	// +required
	Reason Reason `json:"reason"`
	// Why this many are allowed. Blocked states: InvalidBudget (a budget does not parse), ZeroBudget (an
	// active budget is 0), NodesNotReady (NotReady nodes alone use up the limit), BudgetExhausted
	// (nothing is left of the limit). Other states: BudgetAvailable, Unlimited (no active budget covers
	// the reason), NoNodes, Disabled (the pool never disrupts for the reason).
	State State `json:"state"`
	// Whether the budgets keep Karpenter from starting a disruption for this reason. False says nothing
	// of PodDisruptionBudgets or do-not-disrupt; true does not stop expiry or interruptions.
	Blocked bool `json:"blocked"`
	// How many more nodes may be disrupted for this reason now: the limit less the nodes that use it up.
	// When Unlimited, the nodes that are not disrupting yet.
	Allowed int32 `json:"allowed"`
	// How many nodes may be disrupted at a time: the smallest active budget that covers the reason.
	// Absent when Unlimited or Disabled.
	Limit *int32 `json:"limit,omitempty"`
	// The place in spec.disruption.budgets, from 0, of the budget that sets the limit or is invalid.
	// Absent when Unlimited or Disabled.
	BudgetIndex *int32 `json:"budgetIndex,omitempty"`
	// When schedules next change the limit or the state, were the nodes to stay as they are. Absent if
	// they do not within 366 days.
	NextChangeTime *metav1.Time `json:"nextChangeTime,omitempty"`
}

// A NodeClaim that uses up budget.
type NodeClaimStatus struct {
	// The name of the NodeClaim.
	Name string `json:"name"`
	// The name of its Node.
	NodeName string `json:"nodeName,omitempty"`
	// Why it uses up budget: the reason that Karpenter picked it for (such as Drifted), Rebooting,
	// Expired, Deleted, Unspecified (tainted for disruption, with no reason recorded) or NotReady.
	Cause Cause `json:"cause"`
	// When that began. Absent if the cluster does not record it.
	StartTime *metav1.Time `json:"startTime,omitempty"`
}
