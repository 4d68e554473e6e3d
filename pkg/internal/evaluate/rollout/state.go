package rollout

import (
	"slices"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// minAfterWaiting is the least that is left of the deadline when a window opens, so that a node has time to go.
const minAfterWaiting = 10 * time.Minute

// decide gives the state and the progress deadline of a rollout that has outdated nodes.
func (h *History) decide(in Input, previous, status *v1.RolloutStatus, listed []v1.Hold, now time.Time) (v1.RolloutState, *metav1.Time) {
	isDisrupting := slices.ContainsFunc(in.Outdated, drift.Outdated.IsDisrupting)
	hasProgressed := h.isStored && status.Replaced > previous.Replaced
	wasStalled := previous.State == v1.RolloutStalled && !hasProgressed
	if in.Pool.Deleting {
		return v1.RolloutProgressing, nil
	}

	length, _ := ProgressDeadline(in.Pool, in.ProgressDeadline)
	if in.IsOnce && in.Previous == nil {
		length = 0
	}
	var due time.Time
	switch {
	case hasProgressed && !in.isEdited():
		due = status.LastProgressTime.Add(length)
	case !h.isStored || in.isEdited() || wasStalled && isCured(previous.LastStallCause, in.Drift.State, listed):
		due = now.Add(length)
	case wasStalled && previous.LastStallCause == "" && !in.Holds.IsStuck && !in.HoldsArePending && !isDisrupting:
		// Only the condition has told of the stall, and nothing shows that it has ended.
		due = now
	default:
		due = h.carryDeadline(previous, length, now)
	}
	h.deadlineLeft = due.Sub(now)

	isOverdue := length > 0 && !now.Before(due)
	isPaused := in.Holds.IsPaused || in.HoldsArePending && h.isStored && previous.ProgressDeadlineTime == nil
	deadline := timeOrNil(due)
	if length == 0 || isPaused && !isOverdue {
		deadline = nil
	}
	switch {
	case in.Drift.State == v1.StateZeroBudget && !isDisrupting:
		return v1.RolloutWaiting, nil
	case isOverdue || wasStalled && (in.Holds.IsStuck || in.HoldsArePending && !in.isEdited()):
		return v1.RolloutStalled, deadline
	case in.Holds.IsStuck && now.Sub(h.stuckTime(in, previous)) >= stallAfter:
		return v1.RolloutStalled, deadline
	default:
		return v1.RolloutProgressing, deadline
	}
}

// carryDeadline goes on with a deadline that nothing has restarted.
func (h *History) carryDeadline(previous *v1.RolloutStatus, length time.Duration, now time.Time) time.Time {
	if previous.ProgressDeadlineTime == nil {
		left := h.deadlineLeft
		if left == 0 {
			left = length
		}
		if previous.State == v1.RolloutWaiting {
			left = max(left, minAfterWaiting)
		}
		return now.Add(min(left, length))
	}
	// The two bounds matter only when the deadline's length has been changed.
	due := previous.ProgressDeadlineTime.Time
	if previous.LastUpdateTime != nil {
		due = budget.Earliest(due, previous.LastUpdateTime.Add(length))
	}
	if previous.StartTime != nil {
		due = lo.Latest(due, lo.Latest(previous.StartTime.Time, timeOf(previous.LastProgressTime)).Add(length))
	}
	return due
}

// stuckTime is since when nothing could move. A single look goes by the age of the causes where they have one.
// By the time of the last write, it would take its verdict back as soon as the controller listed them.
func (h *History) stuckTime(in Input, previous *v1.RolloutStatus) time.Time {
	if !in.IsOnce {
		return h.stuckSince
	}
	if !h.isStored {
		return time.Time{}
	}
	heldSince := in.Holds.HeldSince()
	if heldSince.IsZero() {
		return timeOf(previous.LastUpdateTime)
	}
	return lo.Latest(heldSince, timeOf(previous.StartTime), timeOf(previous.LastProgressTime))
}

// ProgressDeadline returns the pool's annotation or else the default. It is false if the annotation is not a duration.
func ProgressDeadline(pool *snapshot.Pool, byDefault time.Duration) (time.Duration, bool) {
	text, isSet := pool.Annotations[v1.AnnotationProgressDeadline]
	if length, err := time.ParseDuration(text); err == nil && length >= 0 {
		return length, true
	}
	return byDefault, !isSet
}

// cause names what a stalled rollout is stalled on.
func cause(state v1.State, listed []v1.Hold) string {
	if holds.BudgetIsAtFault(state) && (len(listed) == 0 || listed[0].Kind != v1.HoldKarpenterInactive) {
		return string(state)
	}
	return string(listed[0].Kind)
}

// isCured reports whether the cause of a stall has gone. That restarts the deadline, or the cure of a long
// stall would at once be reported as another stall with no cause.
func isCured(cause string, state v1.State, listed []v1.Hold) bool {
	return cause != "" && cause != string(v1.HoldUnknown) && cause != string(state) &&
		!slices.ContainsFunc(listed, func(hold v1.Hold) bool { return string(hold.Kind) == cause })
}
