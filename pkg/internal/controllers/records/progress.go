package records

import (
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/disruption"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Most drains are over by firstProgress, so their records are written only twice. One that has pods left at slowDrain
// is held by something, and may cost more than three writes.
const (
	firstProgress = 30 * time.Second
	slowDrain     = 2 * time.Minute
)

// isListed leaves out the pods that belong to their node: a DaemonSet's, and mirror pods.
func isListed(pod *snapshot.Pod) bool {
	key := pod.WorkloadKey()
	return !key.IsDaemonSet() && key.Kind != "Node"
}

// dropFinished forgets the pods that have ended by themselves while the node still ran.
func (d *departure) dropFinished(e evidence) {
	if e.podsGap != nil {
		return
	}
	// Karpenter shuts the instance down within a second of the last pod that a drain waits for, so both can show at once.
	isRunning := d.failureTime().IsZero()
	isDrained := d.claim.InstanceTerminating && !d.isGone() && lo.FromPtr(d.node).Ready
	for key, pod := range d.pods {
		couldFinish := pod.EndsByItself && (isRunning || isDrained && pod.Drainable)
		if couldFinish && !pod.IsTerminating() && !e.shows(pod) {
			delete(d.pods, key)
			d.finished = lo.Assign(d.finished, map[snapshot.WorkloadKey]bool{pod.WorkloadKey(): true})
		}
	}
}

// shows reports whether a pod is still on the node, or was seen to be deleted.
func (e evidence) shows(pod *snapshot.Pod) bool {
	isSame := func(other *snapshot.Pod) bool { return other.Name == pod.Name && other.Namespace() == pod.Namespace() }
	return slices.ContainsFunc(e.pods, isSame) ||
		slices.ContainsFunc(e.deletedPods, func(other deletedPod) bool { return isSame(other.Pod) })
}

// setProgress says of each workload how many pods are still to go, and when the last of the others went.
func (d *departure) setProgress(workloads, seen []v1.Workload, onNode []*snapshot.Pod) {
	remaining, moved := map[snapshot.WorkloadKey]int32{}, map[snapshot.WorkloadKey]time.Time{}
	for _, pod := range onNode {
		if known := d.pods[pod.Key()]; known != nil && !known.IsTerminating() {
			remaining[pod.WorkloadKey()]++
		}
	}
	for _, pod := range d.pods {
		if key := pod.WorkloadKey(); pod.IsTerminating() {
			moved[key] = lo.Latest(moved[key], pod.DeletionRequestTime())
		}
	}
	for i := range workloads {
		w, key := &workloads[i], disruption.KeyOf(workloads[i])
		// More were left than this process has seen, so the stored time is not that of the last.
		if j := indexOf(seen, key); w.Remaining > 0 && !d.finished[key] && (j < 0 || seen[j].Pods < w.Remaining) {
			w.MovedTime = nil
		}
		if w.Remaining = remaining[key]; moved[key].After(lo.FromPtr(w.MovedTime).Time) {
			w.MovedTime = snapshot.Stamp(moved[key])
		}
	}
}

// withStops leaves no pod on a node that is gone, and marks those that no drain has moved.
func (d *departure) withStops(workloads []v1.Workload) []v1.Workload {
	workloads, stop := slices.Clone(workloads), d.failureTime()
	for i := range workloads {
		if w := &workloads[i]; w.Remaining > 0 {
			w.Remaining, w.MovedTime = 0, nil
		}
	}
	for _, pod := range d.pods {
		hasStayed := !pod.Drainable && (!pod.IsTerminating() || !pod.DeletionRequestTime().Before(stop))
		if i := indexOf(workloads, pod.WorkloadKey()); hasStayed && i >= 0 {
			workloads[i].Stopped, workloads[i].MovedTime = true, snapshot.Stamp(stop)
		}
	}
	return workloads
}

func (d *departure) forcedPods() []*snapshot.Pod {
	return lo.Filter(lo.Values(d.pods), func(pod *snapshot.Pod, _ int) bool { return disruption.IsForced(pod, d.claim) })
}

// isProgressDue reports whether pods have left since the record was stored, and that is worth a write by now.
func (d *departure) isProgressDue(stored, present *v1.Record, now time.Time) bool {
	wait := lo.Ternary(d.isAmended, slowDrain, firstProgress)
	isHeld := slices.ContainsFunc(present.HeldBy, func(h v1.RecordedHold) bool {
		return lo.FromPtr(h.LastTime).After(d.seenTime)
	})
	if d.isGone() || !isHeld && now.Sub(d.seenTime) < wait {
		return false
	}
	return len(stored.Workloads) != len(present.Workloads) || slices.ContainsFunc(present.Workloads, func(w v1.Workload) bool {
		i := indexOf(stored.Workloads, disruption.KeyOf(w))
		return i < 0 || stored.Workloads[i].Remaining != w.Remaining
	})
}
