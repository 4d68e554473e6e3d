package evaluate

import (
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// AssessOnce assesses pools at a single look, and returns the assessments in their order. A rollout's history
// comes from the stored status if that is of the pool's present generation. Without one, lasting holds stall
// a rollout at once, and no deadline applies. Nil workloads are taken as having nothing to tell.
func AssessOnce(snapshots []snapshot.Snapshot, options Options, now time.Time) []*Assessment {
	assessments := make([]*Assessment, len(snapshots))
	arounds := make([]surroundings, len(snapshots))
	var neighbors []holds.Neighbor
	for i, s := range snapshots {
		arounds[i] = surroundings{Options: options, isOnce: true}
		if stored := storedStatus(s.Pool); stored != nil && stored.ObservedGeneration == s.Pool.Generation {
			arounds[i].previous, arounds[i].ProgressDeadline = stored, storedDeadline(stored.Rollout, options.ProgressDeadline)
		}
		var m memory
		if assessments[i], m = assess(s, memory{}, arounds[i], now); m.asNeighbor != nil {
			neighbors = append(neighbors, *m.asNeighbor)
		}
	}
	for i, s := range snapshots {
		if arounds[i].neighbors = neighbors; len(neighbors) > 0 && len(assessments[i].Outdated) > 0 {
			assessments[i], _ = assess(s, memory{}, arounds[i], now)
		}
	}
	return assessments
}

// storedDeadline is a length with which the stored deadline stays as it is, since the controller's flag is not known here.
func storedDeadline(stored *v1.RolloutStatus, byDefault time.Duration) time.Duration {
	switch {
	case stored.State == v1.RolloutComplete || stored.State == v1.RolloutWaiting:
		return byDefault
	case stored.ProgressDeadlineTime == nil:
		return 0
	case stored.LastProgressTime != nil:
		return stored.ProgressDeadlineTime.Sub(stored.LastProgressTime.Time)
	case stored.StartTime != nil:
		return stored.ProgressDeadlineTime.Sub(stored.StartTime.Time)
	default:
		return byDefault
	}
}

// storedStatus is the pool's status.disruption if it has a rollout of ours, or nil.
func storedStatus(pool *snapshot.Pool) *v1.DisruptionStatus {
	stored := pool.Status.Disruption
	if stored == nil || stored.Rollout == nil || stored.Rollout.State == "" {
		return nil
	}
	return stored
}
