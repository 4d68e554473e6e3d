package rollout

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// maxEntries bounds each of a journal's lists.
const maxEntries = 101

// Journal is what the watch has told of NodeClaims that are gone, and the pool may not show yet. It only adds to
// the stored status, so a restart or a second leader changes no verdict. The zero value knows nothing.
type Journal struct {
	// since is when this process began to follow the rollout, and hasMissed says that nodes had gone unseen
	// before, which the pool does not show yet.
	since     time.Time
	hasMissed bool
	// isStored says that the pool has shown the rollout, with this start.
	isStored  bool
	startTime time.Time

	replaced                    int32
	lastProgress, lastDeparture time.Time
	// perNode is how long each used budget, and terminations how long its instance then took to end.
	perNode, terminations []time.Duration
	failed                []snapshot.Departure
	chain                 *v1.DriftChain
}

func (j Journal) advance(r *Record) Journal {
	storedStart := timeOf(r.Previous.Rollout.StartTime)
	replaced := lo.Filter(r.Departures, func(gone snapshot.Departure, _ int) bool { return gone.IsInitialized() && r.isOutdated(gone.Member) })
	if isAnother := j.isStored && (!r.wasOpen || !storedStart.Equal(j.startTime)); isAnother || j.since.IsZero() {
		j = Journal{since: r.now, startTime: r.now}
		if r.wasOpen {
			j.resume(r, int32(len(replaced)))
		}
	}
	if timeOf(r.Previous.Rollout.LastProgressTime).Equal(j.lastProgress.Truncate(time.Second)) {
		j.hasMissed = false
	}
	if j.isStored = r.wasOpen; j.isStored {
		j.startTime = storedStart
	}
	for _, gone := range replaced {
		drained := gone.Time
		if claim := gone.Claim; claim.InstanceTerminating && !claim.TerminationStepTime.Before(j.startTime) {
			drained = claim.TerminationStepTime
			j.terminations = appendSpan(j.terminations, drained, gone.Time)
		}
		j.replaced, j.lastProgress, j.lastDeparture = j.replaced+1, lo.Latest(j.lastProgress, drained), gone.Time
		j.perNode = appendSpan(j.perNode, gone.Claim.CauseTime, drained)
	}
	for _, gone := range r.Departures {
		if r.hasFailed(gone.Member) {
			j.failed = appendBounded(j.failed, snapshot.Departure{Member: gone.Member, Time: cmp.Or(gone.Claim.Deleted, gone.Time)})
		}
	}
	return j
}

// resume takes over a rollout that another process has reported, and counts what was replaced in between.
func (j *Journal) resume(r *Record, seen int32) {
	previous := r.Previous.Rollout
	j.replaced = previous.Replaced
	if previous.SecondsPerNode > 0 {
		j.perNode = slices.Repeat([]time.Duration{seconds(previous.SecondsPerNode)}, int(lo.Clamp(previous.Replaced, 0, maxEntries/2)))
	}
	missed := missedNodes(r) - seen
	if missed <= 0 {
		return
	}
	// A node goes after its successor has initialized, and after the last write that counted it.
	at := timeOf(previous.LastUpdateTime).Add(time.Second)
	for _, member := range r.Members {
		at = lo.Latest(at, member.Claim.InitializedTime)
	}
	j.replaced, j.lastProgress, j.hasMissed = j.replaced+missed, lo.Earliest(at, r.now), true
}

// missedNodes does not go by how many fewer are outdated if an edit may have made it so: a revert replaces nothing.
func missedNodes(r *Record) int32 {
	previous := r.Previous.Rollout
	fewer, isEdited := previous.Outdated-int32(len(r.Outdated)), r.Previous.ObservedGeneration != r.Pool.Generation
	switch gone, isKnown := r.gone(); {
	case !isKnown && isEdited:
		return 0
	case !isKnown:
		return fewer
	case isEdited || previous.Checkpoint.OlderNodeClaims == previous.Outdated:
		return min(gone, previous.Outdated)
	default:
		return min(gone, fewer)
	}
}

func appendSpan(spans []time.Duration, from, to time.Time) []time.Duration {
	if from.IsZero() || to.Before(from) {
		return spans
	}
	return appendBounded(spans, to.Sub(from))
}

func appendBounded[T any](entries []T, entry T) []T {
	return append(slices.Clip(entries[max(0, len(entries)-maxEntries+1):]), entry)
}

func median(spans []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(spans))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
