package cluster

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// replicaIndex files pods under their workload. A workload can have thousands, so unlike an index it copies an entry
// only if a snapshot may have kept it.
type replicaIndex map[snapshot.WorkloadKey]*replicas

type replicas struct {
	pods     []*snapshot.Pod
	isShared bool
	// serving counts those for which isServing is true.
	serving int
}

// Availability tells that a workload has lost its last Ready pod, or has one again.
type Availability struct {
	// Pod is the version that shows it, or the last one of a pod that has vanished.
	Pod  *snapshot.Pod
	IsUp bool
	// Terminating are those of a workload that has gone down.
	Terminating []*snapshot.Pod
	// IsFromList says that the change was not seen, and so is known neither by its time nor by its order.
	IsFromList bool
}

func isServing(pod *snapshot.Pod) bool { return pod != nil && pod.IsServing() && pod.IsReplica() }

// availability takes a change that has been applied.
func (x replicaIndex) availability(c change[snapshot.Pod]) (a Availability, hasChanged bool) {
	if isServing(c.before) == isServing(c.after) {
		return a, false
	}
	a = Availability{Pod: cmp.Or(c.after, c.before), IsUp: isServing(c.after), IsFromList: c.isFromList}
	entry := lo.FromPtr(x[a.Pod.WorkloadKey()])
	if a.IsUp || entry.serving > 0 {
		return a, a.IsUp && entry.serving == 1
	}
	a.Terminating = lo.Filter(entry.pods, func(pod *snapshot.Pod, _ int) bool { return pod.IsTerminating() })
	return a, true
}

func (x replicaIndex) apply(c change[snapshot.Pod]) {
	if c.before != nil && !c.before.WorkloadKey().IsDaemonSet() {
		entry := x.toChange(c.before.WorkloadKey())
		entry.serving -= lo.Ternary(isServing(c.before), 1, 0)
		last := len(entry.pods) - 1
		entry.pods[slices.Index(entry.pods, c.before)] = entry.pods[last]
		if entry.pods = slices.Delete(entry.pods, last, last+1); last == 0 {
			delete(x, c.before.WorkloadKey())
		}
	}
	if c.after != nil && !c.after.WorkloadKey().IsDaemonSet() {
		entry := x.toChange(c.after.WorkloadKey())
		entry.serving += lo.Ternary(isServing(c.after), 1, 0)
		entry.pods = append(entry.pods, c.after)
	}
}

func (x replicaIndex) toChange(key snapshot.WorkloadKey) *replicas {
	entry := x[key]
	if entry == nil {
		entry = &replicas{}
		x[key] = entry
	}
	if entry.isShared {
		entry.pods, entry.isShared = slices.Clone(entry.pods), false
	}
	return entry
}

// share returns the pods of a workload, in no order. They stay as they are.
func (x replicaIndex) share(key snapshot.WorkloadKey) []*snapshot.Pod {
	entry := x[key]
	if entry == nil {
		return nil
	}
	entry.isShared = true
	return slices.Clip(entry.pods)
}
