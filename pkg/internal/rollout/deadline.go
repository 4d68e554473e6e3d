package rollout

import (
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// minAfterPause is how much of the deadline a node needs to go, once a window opens or a hold has ended.
const minAfterPause = 10 * time.Minute

// deadline is the clock of the progress deadline, whatever its length.
type deadline struct {
	start time.Time
	// pausedSince is zero while it runs.
	pausedSince time.Time
}

func (d deadline) isPaused() bool { return !d.pausedSince.IsZero() }

func (d deadline) hasPassed(length time.Duration, now time.Time) bool {
	return length > 0 && !d.isPaused() && !now.Before(d.start.Add(length))
}

func (s *step) runDeadline() deadline {
	clock := s.previousDeadline()
	// What is left is worked out when a window opens, even if another pause follows.
	windowOpens := s.previous.State == v1.RolloutWaiting && !s.isFrozen()
	if clock.isPaused() && (windowOpens || !s.pauses(clock)) {
		clock = deadline{start: clock.start.Add(s.now.Sub(clock.pausedSince))}
		if windowOpens || clock.hasPassed(s.Deadline, s.now) {
			clock.start = lo.Latest(clock.start, s.now.Add(min(0, minAfterPause-s.Deadline)))
		}
	}
	if at := s.restartTime(); !at.IsZero() {
		clock = deadline{start: lo.Latest(clock.start, at)}
	}
	if !clock.isPaused() && s.pauses(clock) {
		clock.pausedSince = s.now
	}
	return clock
}

func (s *step) previousDeadline() deadline {
	switch c := s.previous.Checkpoint; {
	case !IsOpen(s.previous):
		return deadline{start: s.now}
	case c != nil:
		return deadline{start: timeOf(c.DeadlineStartTime), pausedSince: timeOf(c.PauseTime)}
	case s.previous.ProgressDeadlineTime != nil:
		// Revision 2 of the CRD extension has no checkpoint.
		return deadline{start: lo.Earliest(s.previous.ProgressDeadlineTime.Add(-s.Deadline), s.now)}
	case s.previous.State == v1.RolloutStalled && s.previous.LastStallCause == "":
		// Only the condition tells of the stall. It stands until something restarts the clock.
		return deadline{start: s.now.Add(-s.Deadline)}
	default:
		return deadline{start: s.now, pausedSince: s.now}
	}
}

// restartTime is zero unless the clock starts again: on progress, on an edit, and on the cure of a lasting cause, which
// would otherwise be the next stall at once.
func (s *step) restartTime() time.Time {
	switch {
	case s.isCured():
		return s.now
	case s.IsForecast && s.previous.State == v1.RolloutProgressing && !timeOf(s.previous.ProgressDeadlineTime).After(s.now):
		// By then, a rollout that is moving would have moved on.
		return s.now
	case s.isEdited:
		return lo.Latest(s.progressTime, s.Edits.PoolTime, timeOf(s.checkpoint.TemplateTime), timeOf(s.previous.LastUpdateTime))
	default:
		return s.progressTime
	}
}

// pauses reports whether the clock stands still.
func (s *step) pauses(clock deadline) bool {
	switch {
	case s.isDone(), s.Pool.Deleting, s.isFrozen():
		return true
	case s.held.IsPaused:
		// A hold with a known end takes back no stall that has been told.
		return !s.wasStalled() || !clock.hasPassed(s.Deadline, s.now)
	default:
		// What paused it may still be there, unseen.
		isUnread := s.Workloads.IsBehind() || slices.ContainsFunc(s.held.Listed, holds.Group.IsUnchecked)
		return isUnread && clock.isPaused() && s.wasPausedByHold()
	}
}

func (s *step) wasPausedByHold() bool {
	isMoving := s.previous.State == v1.RolloutProgressing || s.previous.State == v1.RolloutStalled
	return isMoving && s.Deadline > 0 && s.previous.ProgressDeadlineTime == nil && s.previous.StartTime != nil
}

// ProgressDeadline returns the pool's annotation or else the default. It is false if the annotation is not a duration.
func ProgressDeadline(pool *snapshot.Pool, byDefault time.Duration) (time.Duration, bool) {
	text, isSet := pool.Annotations[v1.AnnotationProgressDeadline]
	if !isSet {
		return byDefault, true
	}
	length, err := words.ParseDuration(text)
	if err != nil || length < 0 {
		return byDefault, false
	}
	return length, true
}
