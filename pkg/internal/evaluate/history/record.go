// Package history says what happened to a node that goes, and whether a pool's nodes go too often.
package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot/record"
)

const maxWorkloads = 50

// NeedsEvents reports whether only an event can tell why the NodeClaim goes.
func NeedsEvents(claim *snapshot.NodeClaim) bool {
	return claim.Cause == "" || claim.Cause == v1.CauseDeleted || claim.Cause == v1.CauseUnspecified || claim.Cause == v1.CauseRebooting
}

// CauseOf takes a NodeClaim that is deleting or gone, with its events.
func CauseOf(claim *snapshot.NodeClaim, events []*snapshot.Event) (cause v1.Cause, detail string) {
	told := endIn(events)
	switch {
	case !NeedsEvents(claim):
		cause = claim.Cause
	case told != nil:
		cause, detail = v1.Cause(told.End), told.EndDetail
	case !claim.Initialized && claim.Cause != v1.CauseRebooting:
		cause = v1.CauseFailedToStart
	default:
		cause = v1.CauseDeleted
	}
	if cause == v1.Cause(v1.ReasonDrifted) {
		detail = claim.DriftReason
	}
	return cause, detail
}

// IsUnexplained reports whether the record's cause rests only on the lack of an event.
func IsUnexplained(r *record.Record) bool {
	return r.Cause == v1.CauseDeleted || r.Cause == v1.CauseFailedToStart
}

// Explain gives such a record the cause that an event tells, if any does.
func Explain(r *record.Record, claim *snapshot.NodeClaim, events []*snapshot.Event) {
	if endIn(events) != nil {
		r.Cause, r.Detail = CauseOf(claim, events)
	}
}

// endIn returns the latest event that tells why a node goes. Of an interruption's, it prefers that with the cloud's word.
func endIn(events []*snapshot.Event) (latest *snapshot.Event) {
	for _, event := range events {
		switch {
		case event.End == "":
		case latest == nil, event.End == latest.End && latest.EndDetail == "" && event.EndDetail != "", event.End != latest.End && event.Last.After(latest.Last):
			latest = event
		}
	}
	return latest
}

// Describe starts the record of such a NodeClaim.
func Describe(claim *snapshot.NodeClaim, events []*snapshot.Event) record.Record {
	shape := claim.Shape.Value()
	r := record.Record{
		NodePool: claim.Pool, NodeClaim: claim.Name, NodeName: claim.NodeName, ImageID: shape.ImageID,
		InstanceType: shape.Labels.Get(corev1.LabelInstanceTypeStable), CapacityType: shape.Labels.Get(karpv1.CapacityTypeLabelKey),
		Zone:       shape.Labels.Get(corev1.LabelTopologyZone),
		LaunchTime: snapshot.Stamp(claim.Created), StartTime: snapshot.Stamp(cmp.Or(claim.CauseTime, claim.Deleted)),
	}
	r.Cause, r.Detail = CauseOf(claim, events)
	setLifetime(&r)
	return r
}

func setLifetime(r *record.Record) {
	if age, isKnown := r.Age(); isKnown {
		r.Lifetime = duration.HumanDuration(age)
	}
}

// AddPod counts a pod that a drain moves.
func AddPod(workloads []record.Workload, pod *snapshot.Pod) []record.Workload {
	owner := workloadOf(pod)
	i := slices.IndexFunc(workloads, func(w record.Workload) bool { return isSame(w, owner) })
	if i < 0 {
		i, workloads = len(workloads), append(workloads, owner)
	}
	workloads[i].Pods++
	return workloads
}

func workloadOf(pod *snapshot.Pod) record.Workload {
	w := pod.Workload.Value()
	return record.Workload{Namespace: w.Namespace, Kind: cmp.Or(w.Kind, "Pod"), Name: cmp.Or(w.Name, pod.Name)}
}

func isSame(a, b record.Workload) bool {
	return a.Namespace == b.Namespace && a.Kind == b.Kind && a.Name == b.Name
}

// IsMoved reports whether the pod has to go elsewhere, unlike a DaemonSet's or one that a drain leaves alone.
func IsMoved(pod *snapshot.Pod) bool {
	return pod.Drainable && pod.Workload.Value().Kind != "DaemonSet"
}

// SetWorkloads marks those of the forced pods, puts them first, and bounds the list.
func SetWorkloads(r *record.Record, workloads []record.Workload, forced []*snapshot.Pod) {
	workloads = slices.Clone(workloads)
	for _, pod := range forced {
		isIts := func(w record.Workload) bool { return isSame(w, workloadOf(pod)) }
		if !slices.ContainsFunc(workloads, isIts) {
			workloads = AddPod(workloads, pod)
		}
		workloads[slices.IndexFunc(workloads, isIts)].Forced = true
	}
	slices.SortFunc(workloads, func(a, b record.Workload) int {
		return cmp.Or(lo.Ternary(b.Forced, 1, 0)-lo.Ternary(a.Forced, 1, 0), cmp.Compare(b.Pods, a.Pods), cmp.Compare(a.String(), b.String()))
	})
	r.Workloads, r.WorkloadsPartial = lo.Slice(workloads, 0, maxWorkloads), r.WorkloadsPartial || len(workloads) > maxWorkloads
}

// DueTime is when Karpenter deletes the pod, whatever holds it. The NodeClaim must have a deadline.
func DueTime(pod *snapshot.LeavingPod, claim *snapshot.NodeClaim) time.Time {
	return claim.DrainDeadline.Add(-pod.TerminationGracePeriod)
}

// IsForced reports whether the pod is deleted without an eviction once it is due, or is bound to be.
func IsForced(pod *snapshot.LeavingPod, claim *snapshot.NodeClaim) bool {
	// Both times are cut to seconds.
	const slack = 2 * time.Second
	due := DueTime(pod, claim)
	switch {
	case pod.IsEvicted || claim.DrainDeadline.IsZero() || !IsMoved(pod.Pod):
		return false
	case pod.DeletionTime.IsZero():
		return !due.After(claim.Deleted)
	default:
		return !pod.DeletionTime.Add(slack - pod.GracePeriod).Before(lo.Latest(due, claim.Deleted))
	}
}
