package v1

import (
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate go tool -modfile=../../../test/tools/controller-gen/go.mod controller-gen crd paths=. output:crd:dir=../../../charts/disruption-status/files

// Where the cluster serves them.
const (
	RecordGroup    = "disruption-status.disruptionstatus.github.io"
	RecordKind     = "DisruptionRecord"
	RecordResource = "disruptionrecords"
)

// RecordGroupVersion is their API.
var RecordGroupVersion = schema.GroupVersion{Group: RecordGroup, Version: "v1"}

// DisruptionRecord tells what happened to a NodeClaim that had an instance and went.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:printcolumn:name="NodePool",type=string,JSONPath=".nodePool"
// +kubebuilder:printcolumn:name="Node",type=string,JSONPath=".nodeName"
// +kubebuilder:printcolumn:name="Cause",type=string,JSONPath=".cause"
// +kubebuilder:printcolumn:name="Lifetime",type=string,JSONPath=".lifetime"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".startTime"
// +kubebuilder:printcolumn:name="Detail",type=string,priority=1,JSONPath=".detail"
// +kubebuilder:printcolumn:name="Type",type=string,priority=1,JSONPath=".instanceType"
// +kubebuilder:printcolumn:name="Zone",type=string,priority=1,JSONPath=".zone"
type DisruptionRecord struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Record            `json:",inline"`
}

// DeepCopyObject makes a shallow copy, since nothing modifies a decoded object.
func (r *DisruptionRecord) DeepCopyObject() runtime.Object { return new(*r) }

// Record is all but the metadata. What is not known is absent.
type Record struct {
	// The NodePool of the node. It is the label karpenter.sh/nodepool too.
	NodePool string `json:"nodePool,omitempty"`
	// The name of the NodeClaim.
	NodeClaim string `json:"nodeClaim,omitempty"`
	// The name of the Node. Absent if it never registered.
	NodeName string `json:"nodeName,omitempty"`
	// The type of the instance.
	InstanceType string `json:"instanceType,omitempty"`
	// Whether it was on-demand, spot or reserved.
	CapacityType string `json:"capacityType,omitempty"`
	// The zone of the instance.
	Zone string `json:"zone,omitempty"`
	// The image that it was launched from.
	ImageID string `json:"imageID,omitempty"`

	// Why it went: the reason that Karpenter picked it for (such as Drifted), Expired, Interrupted, Unhealthy for
	// node repair, InstanceLost, FailedToStart, or Deleted if nothing showed another cause.
	Cause Cause `json:"cause,omitempty"`
	// The reason of the drift, or the cloud's word for the interruption.
	Detail string `json:"detail,omitempty"`
	// For a node that went as Empty, whether it ever had a pod that was not a DaemonSet's.
	Used *bool `json:"used,omitempty"`
	// For a node that went as Drifted, the entry of the NodePool's rollout.changes that outdated it.
	Change *Change `json:"change,omitempty"`

	// When the NodeClaim was created.
	LaunchTime *metav1.Time `json:"launchTime,omitempty"`
	// When it was picked or deleted.
	StartTime *metav1.Time `json:"startTime,omitempty"`
	// When it was drained, and stopped using up budget.
	DrainedTime *metav1.Time `json:"drainedTime,omitempty"`
	// When it was gone. Absent while it goes, and if that was not seen.
	EndTime *metav1.Time `json:"endTime,omitempty"`
	// From launchTime to startTime, for display.
	Lifetime string `json:"lifetime,omitempty"`

	// Up to 50 workloads that had pods on the node, without DaemonSets.
	// +listType=atomic
	Workloads []Workload `json:"workloads,omitempty"`
	// Whether some pods may have gone before they were listed, or could not be read.
	WorkloadsPartial bool `json:"workloadsPartial,omitempty"`

	// What held the node, as far as the NodePool listed that.
	// +listType=atomic
	HeldBy []RecordedHold `json:"heldBy,omitempty"`
}

// The pods of one owner on the node.
type Workload struct {
	// Their namespace.
	Namespace string `json:"namespace"`
	// The kind of their owner, or Pod for one that has none.
	Kind string `json:"kind"`
	// Its name.
	Name string `json:"name"`
	// How many there were.
	Pods int32 `json:"pods"`
	// Whether one was deleted without an eviction, since the terminationGracePeriod left it no more time.
	Forced bool `json:"forced"`
	// A hash of the revision of those that were Ready, or "none". Scripts should not read it.
	Revision string `json:"revision,omitempty"`
	// Present if the workload had no Ready pod left anywhere once these had gone.
	Outage *Outage `json:"outage,omitempty"`
}

// A time in which a workload had no Ready pod.
type Outage struct {
	// When its last Ready pod was evicted, deleted or lost with its node.
	StartTime metav1.Time `json:"startTime"`
	// When a pod was Ready again. Absent until then.
	EndTime *metav1.Time `json:"endTime,omitempty"`
}

// IsDown reports whether it has an outage that has not ended.
func (w Workload) IsDown() bool { return w.Outage != nil && w.Outage.EndTime == nil }

// NoRevision is the revision of a workload that had no Ready pod on the node.
const NoRevision = "none"

// Something that kept the node from going.
type RecordedHold struct {
	// As in the NodePool's holds.
	Kind HoldKind `json:"kind"`
	// The first of its objects.
	Object string `json:"object,omitempty"`
	// For how long.
	Seconds int64 `json:"seconds"`
}

// String gives "Deployment shop/web".
func (w Workload) String() string { return w.Kind + " " + w.Namespace + "/" + w.Name }

// Start is when the node began to go, and zero if that is not known.
func (r *Record) Start() time.Time { return lo.FromPtr(r.StartTime).Time }

// Age is how long the node had been there by then.
func (r *Record) Age() (age time.Duration, isKnown bool) {
	if r.LaunchTime == nil || r.StartTime == nil {
		return 0, false
	}
	return max(0, r.StartTime.Sub(r.LaunchTime.Time)), true
}
