package v1

import (
	"slices"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate go tool -modfile=../../../test/tools/controller-gen/go.mod controller-gen crd paths=. output:crd:dir=../../../charts/disruption-status/files
//go:generate go tool -modfile=../../../test/tools/controller-gen/go.mod controller-gen crd paths=. output:crd:dir=../../internal/controllers/records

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
	// When it was found gone, if its end was not seen.
	GoneByTime *metav1.Time `json:"goneByTime,omitempty"`
	// From launchTime to startTime, for display.
	Lifetime string `json:"lifetime,omitempty"`

	// Up to 50 workloads that had pods on the node, without DaemonSets.
	// +listType=atomic
	Workloads []Workload `json:"workloads,omitempty"`
	// Whether some pods may have gone before they were listed, or could not be read.
	WorkloadsPartial bool `json:"workloadsPartial,omitempty"`
	// Whether its pods went unwatched for a while, as in a restart of the controller. An outage can then be missing, and
	// its times are worked out afterwards.
	Unwatched bool `json:"unwatched,omitempty"`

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
	// How many of them had been neither evicted nor deleted when the record was last written. Absent once it has an endTime.
	Remaining int32 `json:"remaining,omitempty"`
	// When the last of the others was evicted, deleted or stopped. Absent if that was not seen.
	MovedTime *metav1.Time `json:"movedTime,omitempty"`
	// Whether one was deleted without an eviction, since the terminationGracePeriod left it no more time.
	Forced bool `json:"forced"`
	// Whether one was never evicted, since it tolerates karpenter.sh/disrupted, and so stopped with the node.
	Stopped bool `json:"stopped,omitempty"`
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
	// For how long in all, as far as that was seen.
	Seconds int64 `json:"seconds"`
	// Until when the seconds are counted.
	LastTime *metav1.Time `json:"lastTime,omitempty"`
}

// String gives "Deployment shop/web".
func (w Workload) String() string { return w.Kind + " " + w.Namespace + "/" + w.Name }

// Start is when the node began to go, and zero if that is not known.
func (r *Record) Start() time.Time { return lo.FromPtr(r.StartTime).Time }

// LastTime is the latest at which the node is known to have done something.
func (r *Record) LastTime() time.Time {
	last := lo.Latest(r.Start(), lo.FromPtr(r.DrainedTime).Time, lo.FromPtr(r.EndTime).Time)
	for _, w := range r.Workloads {
		last = lo.Latest(last, lo.FromPtr(w.MovedTime).Time)
	}
	return last
}

// HasEnded reports whether the record says that the node is gone.
func (r *Record) HasEnded() bool { return r.EndTime != nil || r.GoneByTime != nil }

// HasPodsLeft reports whether the record says that some pods have yet to leave the node.
func (r *Record) HasPodsLeft() bool {
	return !r.HasEnded() && slices.ContainsFunc(r.Workloads, func(w Workload) bool { return w.Remaining > 0 })
}

// Age is how long the node had been there by then.
func (r *Record) Age() (age time.Duration, isKnown bool) {
	if r.LaunchTime == nil || r.StartTime == nil {
		return 0, false
	}
	return max(0, r.StartTime.Sub(r.LaunchTime.Time)), true
}
