// Package source is the input from which controller-gen makes the extension. No program imports it.
// Its group is made up, so that the generated file could never replace Karpenter's CRD.
//
// A future time prints as <invalid> in a date column, so Next-Change is a string.
//
// +groupName=extension.invalid
// +versionName=v1
// +kubebuilder:validation:Optional
package source

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// NodePool carries the field and the columns.
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name="Allowed",type=integer,JSONPath=".status.disruption.allowed",description="How many more nodes the budgets let Karpenter disrupt now, for the most limited reason."
// +kubebuilder:printcolumn:name="Disrupting",type=integer,JSONPath=".status.disruption.disrupting",description="Nodes that are picked for disruption, deleting or rebooting."
// +kubebuilder:printcolumn:name="Drifted",type=integer,priority=1,JSONPath=".status.disruption.drifted",description="Nodes that are Drifted."
// +kubebuilder:printcolumn:name="Blocked",type=string,priority=1,JSONPath=".status.disruption.blockedSummary",description="The disruption reasons that the budgets block."
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=".status.conditions[?(@.type==\"DisruptionBlocked\")].reason",description="The reason of the DisruptionBlocked condition."
// +kubebuilder:printcolumn:name="Allowed-Drifted",type=integer,priority=1,JSONPath=".status.disruption.reasons[?(@.reason==\"Drifted\")].allowed",description="How many more drifted nodes may be disrupted now."
// +kubebuilder:printcolumn:name="Allowed-Empty",type=integer,priority=1,JSONPath=".status.disruption.reasons[?(@.reason==\"Empty\")].allowed",description="How many more empty nodes may be disrupted now."
// +kubebuilder:printcolumn:name="Allowed-Underutilized",type=integer,priority=1,JSONPath=".status.disruption.reasons[?(@.reason==\"Underutilized\")].allowed",description="How many more underutilized nodes may be disrupted now."
// +kubebuilder:printcolumn:name="Next-Change",type=string,priority=1,JSONPath=".status.disruption.nextChangeTime",description="When schedules next change what the budgets allow."
// +kubebuilder:printcolumn:name="Rollout",type=string,JSONPath=".status.disruption.rollout.summary",description="How many outdated nodes are replaced, and whether that is done, moving or stalled."
type NodePool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Status            NodePoolStatus `json:"status"`
}

// NodePoolStatus is the part of the status that is ours.
type NodePoolStatus struct {
	// What the NodePool's disruption budgets allow right now, and how its rollout stands. It speaks of budgets
	// only, but for `rollout` and `holds`: "not blocked" knows nothing of PodDisruptionBudgets or
	// do-not-disrupt, and "blocked" does not stop expiry or interruptions.
	Disruption v1.DisruptionStatus `json:"disruption"`
}
