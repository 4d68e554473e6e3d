package rollout

import (
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// maxSamples bounds the times per node that the median is taken of.
const maxSamples = 101

// History is what earlier snapshots tell of the rollout under way, and its status may not show yet. The
// status is built on the stored one wherever that can serve, so that a restart or a second leader changes
// nothing. The zero value knows nothing.
type History struct {
	isActive bool
	// isStored says that the status has shown this rollout.
	isStored     bool
	startTime    time.Time
	replaced     int32
	lastProgress time.Time
	samples      []time.Duration
	stuckSince   time.Time
	// deadlineLeft is what was left of the progress deadline when it paused.
	deadlineLeft time.Duration
	// holdsDifferSince is since when the holds have not been the stored ones.
	holdsDifferSince time.Time
}

func (h History) advance(in Input, previous *v1.RolloutStatus, now time.Time) History {
	isStored, storedStart := isUnderWay(previous.State), timeOf(previous.StartTime)
	if h.isStored && (!isStored || !storedStart.Equal(h.startTime)) {
		h = History{}
	}
	if !isStored && len(in.Outdated) == 0 {
		return History{holdsDifferSince: h.holdsDifferSince}
	}
	if !h.isActive {
		h = History{isActive: true, startTime: now}
		if isStored {
			h.resume(in, previous, now)
		} else if in.IsOnce {
			// A single look cannot tell when the rollout started.
			h.startTime = time.Time{}
		}
	}
	if h.isStored = isStored; isStored {
		h.startTime = storedStart
	}
	for _, gone := range in.Replaced {
		h.replaced, h.lastProgress, h.stuckSince = h.replaced+1, gone.Time, time.Time{}
		if picked := gone.Claim.CauseTime; !picked.IsZero() && picked.Before(gone.Time) {
			h.samples = append(slices.Clone(lo.Subset(h.samples, -(maxSamples-1), maxSamples)), gone.Time.Sub(picked))
		}
	}
	if !in.Holds.IsStuck {
		h.stuckSince = time.Time{}
	} else if h.stuckSince.IsZero() {
		h.stuckSince = now
	}
	return h
}

// resume takes over a rollout that another process has reported, and counts what was replaced in between.
func (h *History) resume(in Input, previous *v1.RolloutStatus, now time.Time) {
	missed := previous.Outdated - int32(len(in.Outdated)+len(in.Replaced))
	if in.isEdited() {
		// The edit may have been a revert, so only a node that has a successor counts.
		successors := -previous.Replaced
		for _, member := range in.Members {
			if member.Claim.Created.After(timeOf(previous.StartTime)) {
				successors++
			}
		}
		for _, outdated := range in.Outdated {
			if outdated.Claim.Created.After(timeOf(previous.StartTime)) {
				successors--
			}
		}
		missed = min(missed, successors)
	}
	h.replaced, h.lastProgress = previous.Replaced+max(0, missed), now
	if previous.SecondsPerNode > 0 {
		h.samples = slices.Repeat([]time.Duration{seconds(previous.SecondsPerNode)}, int(lo.Clamp(previous.Replaced, 0, maxSamples/2)))
	}
}

func (h History) medianSeconds() int64 {
	sorted := slices.Sorted(slices.Values(h.samples))
	median := (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
	return max(1, int64(median.Round(time.Second).Seconds()))
}
