// Package disruption says what happened to a node that goes, and whether a pool's nodes go too often.
package disruption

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
)

const maxWorkloads = 50

// Describe starts the record of such a NodeClaim.
func Describe(claim *snapshot.NodeClaim, events []*snapshot.Event) v1.Record {
	shape := claim.Shape.Value()
	r := v1.Record{
		NodePool: claim.Pool, NodeClaim: claim.Name, NodeName: claim.NodeName, ImageID: shape.ImageID,
		InstanceType: shape.Labels.Get(corev1.LabelInstanceTypeStable), CapacityType: shape.Labels.Get(karpv1.CapacityTypeLabelKey),
		Zone:       shape.Labels.Get(corev1.LabelTopologyZone),
		LaunchTime: snapshot.Stamp(claim.Created), StartTime: snapshot.Stamp(cmp.Or(claim.CauseTime, claim.Deleted)),
	}
	explain(&r, claim, events)
	setLifetime(&r)
	return r
}

func setLifetime(r *v1.Record) {
	if age, isKnown := r.Age(); isKnown {
		r.Lifetime = duration.HumanDuration(age)
	}
}

// AddPod counts a pod that a drain moves.
func AddPod(workloads []v1.Workload, pod *snapshot.Pod) []v1.Workload {
	owner := workloadOf(pod)
	i := slices.IndexFunc(workloads, func(w v1.Workload) bool { return isSame(w, owner) })
	if i < 0 {
		i, workloads = len(workloads), append(workloads, owner)
	}
	workloads[i].Pods++
	return workloads
}

func workloadOf(pod *snapshot.Pod) v1.Workload {
	w := pod.Workload.Value()
	return v1.Workload{Namespace: w.Namespace, Kind: cmp.Or(w.Kind, "Pod"), Name: cmp.Or(w.Name, pod.Name)}
}

// KeyOf names a record's workload as a snapshot does.
func KeyOf(w v1.Workload) snapshot.WorkloadKey {
	return snapshot.WorkloadKey{Namespace: w.Namespace, Kind: w.Kind, Name: w.Name}
}

func isSame(a, b v1.Workload) bool {
	return a.Namespace == b.Namespace && a.Kind == b.Kind && a.Name == b.Name
}

// IsMoved reports whether the pod has to go elsewhere, unlike a DaemonSet's or one that a drain leaves alone.
func IsMoved(pod *snapshot.Pod) bool {
	return pod.Drainable && pod.Workload.Value().Kind != "DaemonSet"
}

// SetWorkloads marks those of the forced pods, puts them and those that went down first, and bounds the list.
func SetWorkloads(r *v1.Record, workloads []v1.Workload, forced []*snapshot.Pod) {
	workloads = slices.Clone(workloads)
	for _, pod := range forced {
		isIts := func(w v1.Workload) bool { return isSame(w, workloadOf(pod)) }
		if !slices.ContainsFunc(workloads, isIts) {
			workloads = AddPod(workloads, pod)
		}
		workloads[slices.IndexFunc(workloads, isIts)].Forced = true
	}
	harm := func(w v1.Workload) int { return lo.Ternary(w.Forced, 2, 0) + lo.Ternary(w.Outage != nil, 1, 0) }
	slices.SortFunc(workloads, func(a, b v1.Workload) int {
		return cmp.Or(harm(b)-harm(a), cmp.Compare(b.Pods, a.Pods), cmp.Compare(a.String(), b.String()))
	})
	r.Workloads, r.WorkloadsPartial = lo.Slice(workloads, 0, maxWorkloads), r.WorkloadsPartial || len(workloads) > maxWorkloads
}

// IsForced reports whether the pod is deleted without an eviction once it is due, or is bound to be.
func IsForced(pod *snapshot.Pod, claim *snapshot.NodeClaim) bool {
	// Both times are cut to seconds.
	const slack = 2 * time.Second
	due := claim.DrainDeadline.Add(-pod.Workload.Value().TerminationGracePeriod)
	switch {
	case pod.IsEvicted || claim.DrainDeadline.IsZero() || !IsMoved(pod):
		return false
	case pod.DeletionTime.IsZero():
		return !due.After(claim.Deleted)
	default:
		return !pod.DeletionRequestTime().Add(slack).Before(lo.Latest(due, claim.Deleted))
	}
}
