package records

import (
	"slices"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/equality"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/disruption"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	// usualDrainTime is how long after a node began to go its pods are taken to have gone, where nobody saw that.
	usualDrainTime = 15 * time.Minute
	// evidenceLife is how long the present pods can tell of an outage. Later, one that served throughout may be gone.
	evidenceLife = time.Hour
)

// availability is what is known of when the workloads of one node were down.
type availability struct {
	node string
	// onNode are the outages in which the node had a pod.
	onNode     []outage
	outagesOf  func(snapshot.WorkloadKey) []outage
	replicasOf func(snapshot.WorkloadKey) []*snapshot.Pod
	// watchTime is since when no outage has gone unseen. It is zero while the pods are not known.
	watchTime, now time.Time
}

func outageFrom(start time.Time) *v1.Outage { return &v1.Outage{StartTime: *snapshot.Stamp(start)} }

// revise returns the workloads of a record whose node is gone, with their outages as they are now.
func (a availability) revise(r *v1.Record) []v1.Workload {
	workloads := slices.Clone(r.Workloads)
	if r.EndTime == nil {
		a.inferOutages(workloads, nil, r.Start(), r.Start().Add(usualDrainTime))
	}
	a.endOutages(workloads)
	return workloads
}

// inferOutages adds those that began between two times, and before the pods were watched. The node's own pods help,
// as far as they are known.
func (a availability) inferOutages(workloads []v1.Workload, own []*snapshot.Pod, from, until time.Time) {
	if until = lo.Earliest(until, a.watchTime); until.Before(from) {
		return
	}
	for i, w := range workloads {
		// A pod without an owner has no revision.
		wasReady := w.Revision != v1.NoRevision && (w.Revision != "" || w.Kind == "Pod")
		if w.Outage != nil || !wasReady {
			continue
		}
		key := disruption.KeyOf(w)
		replicas := a.replicasOf(key)
		gone := lo.Filter(own, func(pod *snapshot.Pod, _ int) bool { return pod.WorkloadKey() == key && pod.IsTerminating() })
		start := lastStop(w, slices.Concat(gone, replicas), from)
		isInTime := !start.IsZero() && !start.Before(from) && !start.After(until) && a.now.Sub(start) <= evidenceLife
		if isInTime && !hasServedSince(replicas, start) && !mayHaveServed(replicas, from, start) {
			workloads[i].Outage = outageFrom(start)
		}
	}
}

// lastStop is when the last of a workload's pods was evicted, or zero if they were not. One that is gone has left only
// its successor's creation: a ReplicaSet makes that at once, and a StatefulSet when the pod has ended.
func lastStop(w v1.Workload, pods []*snapshot.Pod, from time.Time) time.Time {
	var deleted, created time.Time
	isEvicted := false
	for _, pod := range pods {
		switch {
		case !pod.IsReplica():
			return time.Time{}
		case pod.IsTerminating():
			deleted, isEvicted = lo.Latest(deleted, pod.DeletionRequestTime()), isEvicted || pod.IsEvicted
		case pod.Since.Before(from):
		case pod.Workload.Value().Revision != w.Revision:
			// A rolling update starts the new pods before it stops the old ones.
			return time.Time{}
		default:
			created = lo.Latest(created, pod.Since)
		}
	}
	switch {
	case !isEvicted:
		return created
	case w.Kind == "StatefulSet":
		return deleted
	default:
		return lo.Latest(deleted, created)
	}
}

func hasServedSince(pods []*snapshot.Pod, at time.Time) bool {
	return slices.ContainsFunc(pods, func(pod *snapshot.Pod) bool {
		return pod.IsServing() && !pod.ReadyChangeTime.After(at)
	})
}

// mayHaveServed reports whether a pod from before the node began to go no longer tells how it stood at a time.
func mayHaveServed(pods []*snapshot.Pod, from, at time.Time) bool {
	return slices.ContainsFunc(pods, func(pod *snapshot.Pod) bool {
		changed := lo.Ternary(pod.IsTerminating(), pod.DeletionRequestTime(), pod.ReadyChangeTime)
		return pod.Since.Before(from) && changed.After(at)
	})
}

func (a availability) endOutages(workloads []v1.Workload) {
	for i, w := range workloads {
		if w.Outage != nil && !a.watchTime.IsZero() {
			workloads[i].Outage = &v1.Outage{StartTime: w.Outage.StartTime, EndTime: snapshot.Stamp(a.endOf(w))}
		}
	}
}

// endOf is when a pod of the workload was first Ready again, or zero. One that has restarted must stay so for a while.
func (a availability) endOf(w v1.Workload) time.Time {
	key, start := disruption.KeyOf(w), w.Outage.StartTime.Time
	seen := a.outagesOf(key)
	_, i, isSeen := lo.FindLastIndexOf(seen, func(o outage) bool { return o.start.Equal(start) })
	if w.Outage.EndTime != nil && !isSeen {
		return w.Outage.EndTime.Time
	}
	var ends []time.Time
	for _, o := range seen[max(i, 0):] {
		if !o.end.Before(start) && o.endedBy.IsSteady(a.now) {
			ends = append(ends, o.end)
		}
	}
	for _, pod := range a.replicasOf(key) {
		// A pod that went with the instance reads Ready until it is collected.
		isLost := pod.Node == a.node && !pod.ReadyChangeTime.After(start)
		if pod.IsServing() && pod.IsSteady(a.now) && !isLost {
			ends = append(ends, lo.Latest(start, pod.ReadyChangeTime))
		}
	}
	return lo.Earliest(ends...)
}

func haveSameOutages(before, after []v1.Workload) bool {
	return lo.EveryBy(after, func(w v1.Workload) bool {
		if w.Outage == nil {
			return true
		}
		i := indexOf(before, disruption.KeyOf(w))
		return i >= 0 && equality.Semantic.DeepEqual(before[i].Outage, w.Outage)
	})
}
