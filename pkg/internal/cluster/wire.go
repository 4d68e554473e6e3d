package cluster

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// object is one of Karpenter's objects, with only the fields that are read; decoding skips the rest.
// Karpenter's own types would drop status.disruption and fail on values from a newer release.
type object[Spec, Status any] struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec    `json:"spec"`
	Status            *Status `json:"status"`
}

type list[Item any] struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []Item `json:"items"`
}

// Nothing modifies a decoded object, so a shallow copy is as good as a deep one.
func (o *object[Spec, Status]) DeepCopyObject() runtime.Object { return ptr.To(*o) }
func (l *list[Item]) DeepCopyObject() runtime.Object           { return ptr.To(*l) }

type nodePoolObject = object[snapshot.Spec, nodePoolStatus]

type nodePoolStatus struct {
	Conditions          []json.RawMessage  `json:"conditions"`
	Resources           snapshot.Resources `json:"resources"`
	NodeClassGeneration int64              `json:"nodeClassObservedGeneration"`
	// Disruption stays raw, since a field that is not ours can have any shape.
	Disruption json.RawMessage `json:"disruption"`
}

type nodeClaimObject = object[nodeClaimSpec, nodeClaimStatus]

type nodeClaimSpec struct {
	snapshot.Lifetime
	NodeClassRef snapshot.NodeClassRef `json:"nodeClassRef"`
	Requirements json.RawMessage       `json:"requirements"`
}

type nodeClaimStatus struct {
	ProviderID       string             `json:"providerID"`
	NodeName         string             `json:"nodeName"`
	ImageID          string             `json:"imageID"`
	LastPodEventTime metav1.Time        `json:"lastPodEventTime"`
	Conditions       []metav1.Condition `json:"conditions"`
}
