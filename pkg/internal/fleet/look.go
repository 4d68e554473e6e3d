package fleet

import (
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/rollout"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// States are those of the pools that a command follows, by name.
type States map[string]evaluate.State

// stepAll applies the controller's rules to the live objects. The first round only tells who waits for whom.
func (v View) stepAll(snapshots []snapshot.Snapshot) []*evaluate.Assessment {
	states, assessments := make([]evaluate.State, len(snapshots)), make([]*evaluate.Assessment, len(snapshots))
	var neighbors []holds.Neighbor
	for i, s := range snapshots {
		if states[i], assessments[i] = v.step(s, nil); states[i].Neighbor != nil {
			neighbors = append(neighbors, *states[i].Neighbor)
		}
	}
	for i := range v.Pools {
		if len(neighbors) > 0 && len(assessments[i].Outdated) > 0 {
			states[i], assessments[i] = v.step(snapshots[i], neighbors)
		}
	}
	if v.States != nil {
		clear(v.States)
		for i, s := range snapshots {
			v.States[s.Pool.Name] = states[i]
		}
	}
	return assessments
}

func (v View) step(s snapshot.Snapshot, neighbors []holds.Neighbor) (evaluate.State, *evaluate.Assessment) {
	state := v.States[s.Pool.Name]
	if !state.IsOf(s.Pool) {
		state = evaluate.Seed(s.Pool, v.controllerTime())
	}
	s.Workloads = v.Workloads
	options := evaluate.Options{
		ProgressDeadline: deadlineOf(s.Pool), IsDeadlineAssumed: isDeadlineAssumed(s.Pool), IsForecast: v.IsOfAnotherTime(),
		DoubtsUnseenDrains: true,
	}
	in := evaluate.Input{Snapshot: s, Options: options, Neighbors: neighbors, Recorded: v.Recorded[s.Pool.Name]}
	state, a := evaluate.Step(state.Follow(s.Pool), in, v.At)
	a.Verdict = a.Estimated()
	a.Status = new(*a.Status)
	a.Status.Troubles = nil
	if rollout.IsOpen(a.Status) && !rollout.IsOpen(state.Published.Rollout) {
		// Only a controller can tell when a rollout began.
		a.Status.StartTime, a.Status.ProgressDeadlineTime, a.Status.Checkpoint = nil, nil, nil
		a.Status.Summary = rollout.Summary(a.Status, a.Condition())
	}
	return state, a
}

// controllerTime is until when a controller is known to have kept the stored status up to date, or zero.
func (v View) controllerTime() time.Time {
	if v.hasLiveLease() {
		return v.At
	}
	lease, _ := v.ExpiredLease()
	return lease.Renewed
}

// deadlineOf is the controller's progress deadline as far as a stored status shows it, since its flag is not known here.
func deadlineOf(pool *snapshot.Pool) time.Duration {
	stored := lo.FromPtr(lo.FromPtr(evaluate.StoredStatus(pool)).Rollout)
	switch c := stored.Checkpoint; {
	case c == nil || c.DeadlineStartTime == nil || c.PauseTime != nil:
		return evaluate.DefaultProgressDeadline
	case stored.ProgressDeadlineTime == nil:
		return 0
	default:
		return stored.ProgressDeadlineTime.Sub(c.DeadlineStartTime.Time)
	}
}

// isDeadlineAssumed reports whether a controller has reported on the pool, and nothing shows which deadline it applies.
func isDeadlineAssumed(pool *snapshot.Pool) bool {
	stored := lo.FromPtr(lo.FromPtr(evaluate.StoredStatus(pool)).Rollout)
	annotated, _ := rollout.ProgressDeadline(pool, 0)
	return pool.Status.Condition(v1.ConditionTypeRolledOut) != nil && stored.ProgressDeadlineTime == nil && annotated == 0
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
