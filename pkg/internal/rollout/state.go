package rollout

import (
	"slices"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/survival"
)

// state is that of a rollout that has not ended.
func (s *step) state(clock deadline) v1.RolloutState {
	switch {
	case s.hasFailed():
		return v1.RolloutStalled
	case s.isDone():
		return v1.RolloutComplete
	case s.Pool.Deleting:
		return v1.RolloutProgressing
	case s.isFrozen():
		return v1.RolloutWaiting
	case s.isLooping(), s.isHeld(), s.isOverdue(clock), s.wasStalled() && s.isCauseUnread():
		return v1.RolloutStalled
	default:
		return v1.RolloutProgressing
	}
}

func (s *step) isDone() bool { return len(s.Outdated) == 0 && !s.isLooping() }

func (s *step) isLooping() bool { return drift.IsLoop(s.status.DriftChain) && !s.Pool.Deleting }

func (s *step) isFrozen() bool {
	return s.Drift.State == v1.StateZeroBudget && !slices.ContainsFunc(s.Outdated, drift.Outdated.IsDisrupting)
}

func (s *step) wasStalled() bool { return s.previous.State == v1.RolloutStalled && !s.hasProgressed() }

// isHeld reports whether lasting causes leave no node that can move. It goes by the objects' own ages, so that anybody
// who looks comes to the same verdict. A stall goes on through an edit, and when one cause gives way to another.
func (s *step) isHeld() bool {
	since := lo.Latest(s.held.AllHeldSince, s.Edits.PoolTime)
	return s.held.AllHeld && (s.wasStalled() || s.now.Sub(since) >= holds.StallAfter)
}

// isOverdue begins no stall while the workloads are behind, since they may show a hold that pauses the deadline.
// None does beside a lasting hold that can be seen.
func (s *step) isOverdue(clock deadline) bool {
	hasLasting := slices.ContainsFunc(s.held.Listed, func(g holds.Group) bool { return g.Lasting && !g.IsUnchecked() })
	mayBePaused := s.Workloads.IsBehind() && !hasLasting
	return clock.hasPassed(s.Deadline, s.now) && (s.wasStalled() || !mayBePaused && !s.IsDeadlineAssumed)
}

// isCauseUnread reports whether what showed the cause of a stall cannot be read. That is no cure.
func (s *step) isCauseUnread() bool {
	if s.previous.LastStallCause == "" {
		return s.Workloads.IsBehind() && !s.isEdited
	}
	return !s.isCured() && slices.ContainsFunc(s.held.Listed, func(g holds.Group) bool { return g.Lasting && g.IsUnchecked() })
}

// isCured reports whether a lasting cause has let go of some node.
func (s *step) isCured() bool {
	cause := v1.State(s.previous.LastStallCause)
	wasBudgetAtFault := s.wasStalled() && (cause == v1.StateInvalidBudget || cause == v1.StateNodesNotReady)
	haveRecovered := survival.HasFailed(s.previous.Workloads) && !s.hasFailed()
	return s.held.IsCured || haveRecovered || wasBudgetAtFault && s.held.BudgetFault != cause
}

// stallCause is empty if only the condition told of the stall, until the workloads have been read.
func (s *step) stallCause() string {
	first, previous := lo.FirstOrEmpty(s.held.Listed), v1.HoldKind(s.previous.LastStallCause)
	wasNamed := previous != "" && previous != v1.HoldUnknown && !isDespiteProgress(string(previous))
	switch {
	case survival.HasFailed(s.status.Workloads):
		return string(v1.HoldPodsFailing)
	case s.hasFailed():
		return string(previous)
	case s.isLooping():
		return string(v1.HoldDriftLoop)
	case s.wasStalled() && previous == "" && s.Workloads.IsBehind():
		return ""
	case s.held.BudgetFault != "" && first.Kind != v1.HoldKarpenterInactive:
		return string(s.held.BudgetFault)
	case first.Lasting:
		return string(first.Kind)
	case s.wasStalled() && wasNamed:
		return string(previous)
	}
	// A hold that passes by itself must have taken up half of the deadline.
	for _, group := range s.held.Listed {
		if !group.IsUnchecked() && group.Kind != v1.HoldPodsFailing && s.now.Sub(group.Since) >= s.Deadline/2 {
			return string(group.Kind)
		}
	}
	return string(v1.HoldUnknown)
}

// isDespiteProgress reports whether a cause stalls a rollout even while its nodes move.
func isDespiteProgress(cause string) bool {
	return cause == string(v1.HoldDriftLoop) || cause == string(v1.HoldPodsFailing)
}
