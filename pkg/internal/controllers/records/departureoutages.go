package records

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/disruption"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	// collectionTime bounds how long Kubernetes takes to delete the pods of a Node that is gone.
	collectionTime = 5 * time.Minute
	// successorDelay is how long after the end of a drain the successor of its last pod can be created.
	successorDelay = 5 * time.Second
)

// withOutages gives each workload the first outage that the node's going has caused.
func (d *departure) withOutages(workloads []v1.Workload, e evidence) []v1.Workload {
	a := e.availability
	for _, o := range slices.Concat(a.onNode, unseenLosses(e)) {
		pod, _ := lo.Find(o.pods, func(pod *snapshot.Pod) bool { return pod.Node == a.node })
		if !d.hasCaused(o, pod, a) {
			continue
		}
		// A pod that no drain moves is listed only for its outage.
		if indexOf(workloads, o.key) < 0 {
			workloads = disruption.AddPod(workloads, pod)
		}
		if w := &workloads[indexOf(workloads, o.key)]; w.Outage == nil {
			w.Outage = outageFrom(lo.Earliest(o.start, cmp.Or(d.goneTime, o.start)))
		}
	}
	from, until := d.startTime(d.node), a.now
	if d.claim.InstanceTerminating {
		until = d.claim.TerminationStepTime.Add(successorDelay)
	}
	a.inferOutages(workloads, lo.Values(d.pods), from, until)
	a.endOutages(workloads)
	return workloads
}

// unseenLosses are the outages that began, before the pods were watched, with a pod that is still there and not Ready.
func unseenLosses(e evidence) []outage {
	return lo.FilterMap(e.pods, func(pod *snapshot.Pod, _ int) (outage, bool) {
		key, at, a := pod.WorkloadKey(), pod.ReadyChangeTime, e.availability
		if !pod.HasLostReadiness || pod.IsTerminating() || !pod.IsReplica() || at.After(a.watchTime) {
			return outage{}, false
		}
		return outage{key: key, start: at, pods: []*snapshot.Pod{pod}}, !hasServedSince(a.replicasOf(key), at)
	})
}

// hasCaused tells the node's part in an outage from a crash or a scale-down that happened on it.
func (d *departure) hasCaused(o outage, pod *snapshot.Pod, a availability) bool {
	stop := stopTime(pod, o.start)
	switch failed := d.failureTime(); {
	case d.isGone() && pod.Since.After(d.goneTime):
		// It is on a later node of the name.
		return false
	case !failed.IsZero() && !stop.Before(failed):
		return true
	case d.node == nil && !pod.Ready && !pod.IsTerminating():
		// The Node went first, as that of a lost instance does, and so no longer tells since when it was NotReady.
		return pod.Failure == nil
	case stop.Before(d.startTime(d.node)):
		return false
	case !pod.IsTerminating():
		// It has vanished, as when the instance shuts down.
		return pod.Ready
	default:
		isReplaced := !o.end.IsZero() || !lo.EveryBy(a.replicasOf(o.key), (*snapshot.Pod).IsTerminating)
		return pod.IsEvicted || disruption.IsForced(pod, d.claim) || isReplaced
	}
}

// failureTime is since when the node has run no pod, or zero.
func (d *departure) failureTime() time.Time {
	times := []time.Time{lo.FromPtr(d.node).NotReadySince, d.goneTime.Truncate(time.Second)}
	if d.claim.InstanceTerminating {
		times = append(times, d.claim.TerminationStepTime)
	}
	return lo.Earliest(lo.Filter(times, func(t time.Time, _ int) bool { return !t.IsZero() })...)
}

// awaitsOutages reports whether one may yet begin, end or resume, though the node is gone.
func (d *departure) awaitsOutages(workloads []v1.Workload, e evidence, now time.Time) bool {
	isUnsettled := func(w v1.Workload) bool {
		return w.IsDown() || w.Outage != nil && now.Sub(w.Outage.EndTime.Time) < snapshot.SteadyAfter
	}
	// The watch of pods can also lag behind that of NodeClaims. A pod that is terminating shares in an outage that
	// begins before it is gone.
	isLeft := func(pod *snapshot.Pod) bool { return (pod.Ready || pod.IsTerminating()) && pod.IsReplica() }
	return lo.FromPtr(e.podsGap).Loading || slices.ContainsFunc(workloads, isUnsettled) ||
		now.Sub(d.goneTime) < collectionTime && slices.ContainsFunc(e.pods, isLeft)
}
