package rollout

import (
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// minAfterWaiting is the least that is left of the deadline when a window opens, so that a node has time to go.
const minAfterWaiting = 10 * time.Minute

// deadline is the clock of the progress deadline, whatever its length.
type deadline struct {
	start time.Time
	// pausedSince is zero while it runs.
	pausedSince time.Time
}

// restarts start the clock again, and nothing else does. The latest time among the rows that fit decides.
var restarts = []struct {
	scene string
	fits  func(facts) bool
	start func(facts) time.Time
}{
	{"a node has stopped using budget", facts.madeProgress, facts.progressTime},
	{"nodes went while no controller was looking", facts.missedProgress, facts.present},
	{"the template, the NodeClass, the limits or the budgets have changed", facts.wasEdited, facts.editTime},
	{"a lasting cause is cured, which would otherwise be the next stall at once", facts.isCured, facts.present},
}

// pauses stop the clock while one of them fits.
var pauses = []struct {
	scene string
	fits  func(facts) bool
}{
	{"it is not known whether any node is outdated", facts.isDone},
	{"the pool is being deleted", facts.isDeleting},
	{"a freeze covers drift", facts.isFrozen},
	{"a hold ends by itself at a known time, or Karpenter is busy with another pool", facts.awaitsKnownEnd},
	{"what paused it cannot be read", facts.isPauseUnread},
}

func (f facts) runDeadline() deadline {
	f.deadline = f.storedDeadline()
	if paused := f.deadline.pausedSince; !paused.IsZero() && !f.staysPaused() {
		f.deadline = deadline{start: f.deadline.start.Add(f.now.Sub(paused))}
	}
	if f.Previous.Rollout.State == v1.RolloutWaiting && !f.isFrozen() {
		f.deadline.start = lo.Latest(f.deadline.start, f.now.Add(min(0, minAfterWaiting-f.Deadline)))
	}
	for _, row := range restarts {
		if row.fits(f) {
			f.deadline = deadline{start: lo.Latest(f.deadline.start, row.start(f))}
		}
	}
	if f.deadline.pausedSince.IsZero() && f.isPaused() {
		f.deadline.pausedSince = f.now
	}
	return f.deadline
}

// storedDeadline is the clock as the pool shows it.
func (f facts) storedDeadline() deadline {
	switch previous := f.Previous.Rollout; {
	case !f.wasOpen:
		return deadline{start: f.now}
	case previous.Checkpoint != nil:
		return deadline{start: timeOf(previous.Checkpoint.DeadlineStartTime), pausedSince: timeOf(previous.Checkpoint.PauseTime)}
	case previous.ProgressDeadlineTime != nil:
		// Revision 2 of the CRD extension has no checkpoint.
		return deadline{start: lo.Earliest(previous.ProgressDeadlineTime.Add(-f.Deadline), f.now)}
	case previous.State == v1.RolloutStalled && previous.LastStallCause == "":
		// Only the condition tells of the stall. It stands until something restarts the clock.
		return deadline{start: f.now.Add(-f.Deadline)}
	default:
		return deadline{start: f.now, pausedSince: f.now}
	}
}

func (f facts) isPaused() bool {
	for _, row := range pauses {
		if row.fits(f) {
			return true
		}
	}
	return false
}

// staysPaused is false when a window opens, so that what is left is worked out even if another pause follows.
func (f facts) staysPaused() bool {
	return f.isPaused() && (f.Previous.Rollout.State != v1.RolloutWaiting || f.isFrozen())
}

func (d deadline) hasPassed(length time.Duration, now time.Time) bool {
	return length > 0 && d.pausedSince.IsZero() && !now.Before(d.start.Add(length))
}

func (f facts) madeProgress() bool      { return f.hasProgressed }
func (f facts) missedProgress() bool    { return f.hasProgressed && f.Journal.hasMissed }
func (f facts) wasEdited() bool         { return f.isEdited }
func (f facts) present() time.Time      { return f.now }
func (f facts) progressTime() time.Time { return timeOf(f.status.LastProgressTime) }

func (f facts) editTime() time.Time {
	return lo.Latest(f.Sync.EditTime, timeOf(f.checkpoint.TemplateTime), timeOf(f.Previous.Rollout.LastUpdateTime))
}

func (f facts) isCured() bool {
	cause := v1.State(f.Previous.Rollout.LastStallCause)
	wasBudgetAtFault := f.wasStalled() && (cause == v1.StateInvalidBudget || cause == v1.StateNodesNotReady)
	return f.held.IsCured || wasBudgetAtFault && f.held.BudgetFault != cause
}

// awaitsKnownEnd takes back no deadline that has passed.
func (f facts) awaitsKnownEnd() bool { return f.held.IsPaused && !f.isOverdue() }

func (f facts) isPauseUnread() bool {
	previous := f.Previous.Rollout
	wasPaused := IsUnderWay(previous.State) && previous.State != v1.RolloutWaiting && previous.ProgressDeadlineTime == nil && previous.StartTime != nil
	return wasPaused && f.Deadline > 0 && !f.deadline.pausedSince.IsZero() && (f.isPending || slices.ContainsFunc(f.held.Listed, holds.Group.IsUnread))
}

// ProgressDeadline returns the pool's annotation or else the default. It is false if the annotation is not a duration.
func ProgressDeadline(pool *snapshot.Pool, byDefault time.Duration) (time.Duration, bool) {
	text, isSet := pool.Annotations[v1.AnnotationProgressDeadline]
	if !isSet {
		return byDefault, true
	}
	length, err := time.ParseDuration(text)
	if err != nil || length < 0 {
		return byDefault, false
	}
	return length, true
}
