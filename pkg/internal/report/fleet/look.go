package fleet

import (
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/rollout"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// lookAtAll is the plugin's own look: the controller's rules on the objects and their ages, with no memory.
func (v View) lookAtAll(snapshots []snapshot.Snapshot) []*evaluate.Assessment {
	looks := lo.Map(snapshots, func(s snapshot.Snapshot, _ int) *evaluate.Assessment { return v.look(s, nil) })
	neighbors := lo.FromSlicePtr(lo.Compact(lo.Map(looks, func(a *evaluate.Assessment, _ int) *holds.Neighbor { return a.AsNeighbor() })))
	for i := range v.Pools {
		if len(neighbors) > 0 && len(looks[i].Outdated) > 0 {
			looks[i] = v.look(snapshots[i], neighbors)
		}
	}
	return looks
}

func (v View) look(s snapshot.Snapshot, neighbors []holds.Neighbor) *evaluate.Assessment {
	in := evaluate.Input{Snapshot: s, Previous: v.previous(s.Pool), Neighbors: neighbors}
	in.Workloads, in.ProgressDeadline = v.Workloads, deadlineOf(in.Previous.Rollout)
	a := evaluate.Assess(in, v.At)
	if stored := s.Pool.Status.Condition(v1.ConditionTypeRolledOut); a.Sync.IsBehind && v.hasLiveLease() && stored != nil && stored.ObservedGeneration != s.Pool.Generation {
		// Neither Karpenter nor the controller has seen the edit, so it is younger than the managed fields may say.
		in.Pool = new(*s.Pool)
		in.Pool.SpecTime = v.At
		a = evaluate.Assess(in, v.At)
	}
	if rollout.IsOpen(in.Previous.Rollout) || !rollout.IsOpen(a.Status.Rollout) {
		return a
	}
	// Only the controller knows when a rollout began, so no deadline applies either.
	status := *a.Status.Rollout
	status.StartTime, status.ProgressDeadlineTime, status.Checkpoint = nil, nil, nil
	status.Summary = rollout.Summary(&status)
	return a.With(&status, a.Status.Holds)
}

// previous is the stored status, less what holds only for a controller that goes on from it.
func (v View) previous(pool *snapshot.Pool) *v1.DisruptionStatus {
	stored := evaluate.StoredStatus(pool)
	if stored == nil {
		return &v1.DisruptionStatus{ObservedGeneration: pool.Generation, Rollout: &v1.RolloutStatus{State: v1.RolloutComplete}}
	}
	previous, status := *stored, *stored.Rollout
	previous.Rollout = &status
	if !v.hasLiveLease() {
		// Marks that have vanished would look to have just done so, for ever.
		status.DriftReasons = nil
	}
	if v.IsOfAnotherTime() && status.State == v1.RolloutProgressing && !lo.FromPtr(status.ProgressDeadlineTime).After(v.At) {
		// By a later time, a moving rollout would have moved on.
		status.ProgressDeadlineTime = nil
		if status.Checkpoint != nil {
			status.Checkpoint = new(*status.Checkpoint)
			status.Checkpoint.DeadlineStartTime = &metav1.Time{Time: v.At}
		}
	}
	return &previous
}

// deadlineOf is the controller's progress deadline as far as a stored status shows it, since its flag is not known here.
func deadlineOf(stored *v1.RolloutStatus) time.Duration {
	switch c := stored.Checkpoint; {
	case c == nil || c.DeadlineStartTime == nil || c.PauseTime != nil:
		return evaluate.DefaultProgressDeadline
	case stored.ProgressDeadlineTime == nil:
		return 0
	default:
		return stored.ProgressDeadlineTime.Sub(c.DeadlineStartTime.Time)
	}
}

// withoutLaterEvents keeps what Karpenter says today from passing for what it said at an earlier time.
func withoutLaterEvents(workloads *snapshot.Workloads, at time.Time) *snapshot.Workloads {
	if workloads == nil {
		return nil
	}
	isLater := func(event *snapshot.Event, _ int) bool { return event.Last.After(at) }
	earlier := *workloads
	earlier.Events = lo.MapValues(workloads.Events, func(events []*snapshot.Event, _ string) []*snapshot.Event { return lo.Reject(events, isLater) })
	earlier.Shortages = lo.Reject(workloads.Shortages, isLater)
	return &earlier
}
