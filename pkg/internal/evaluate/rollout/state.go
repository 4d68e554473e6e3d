package rollout

import (
	"slices"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/holds"
)

// facts are what the two tables go by.
type facts struct {
	*Record
	held     holds.Result
	deadline deadline
}

// states gives the state of a rollout that has not ended. The first row that fits decides.
var states = []struct {
	scene string
	fits  func(facts) bool
	state v1.RolloutState
}{
	{"the last outdated node is gone, or the edit was undone", facts.isDone, v1.RolloutComplete},
	{"the pool is being deleted, and its nodes with it", facts.isDeleting, v1.RolloutProgressing},
	{"a freeze covers drift, and no node is on its way out", facts.isFrozen, v1.RolloutWaiting},
	{"every new node drifts again, so that nodes move for ever", facts.IsLooping, v1.RolloutStalled},
	{"nothing has moved for the length of the progress deadline", facts.isOverdue, v1.RolloutStalled},
	{"a PodDisruptionBudget has forbidden every eviction for a minute", facts.isLongHeld, v1.RolloutStalled},
	{"a stalled pool is edited, or one cause gives way to another", facts.isStillHeld, v1.RolloutStalled},
	{"the watch that showed the cause of a stall fails, or starts again", facts.isCauseUnread, v1.RolloutStalled},
}

func (f facts) state() v1.RolloutState {
	for _, row := range states {
		if row.fits(f) {
			return row.state
		}
	}
	return v1.RolloutProgressing
}

func (f facts) isDone() bool { return len(f.Outdated) == 0 && !f.IsLooping() }

func (f facts) isDeleting() bool { return f.Pool.Deleting }

func (f facts) isFrozen() bool {
	return f.Drift.State == v1.StateZeroBudget && !slices.ContainsFunc(f.Outdated, drift.Outdated.IsDisrupting)
}

func (f facts) isOverdue() bool { return f.deadline.hasPassed(f.Deadline, f.now) }

// isLongHeld goes by the objects' own ages, so that anybody who looks comes to the same verdict.
func (f facts) isLongHeld() bool {
	return f.held.AllHeld && f.now.Sub(lo.Latest(f.held.AllHeldSince, f.Sync.EditTime)) >= holds.StallAfter
}

func (f facts) isStillHeld() bool { return f.wasStalled() && f.held.AllHeld }

func (f facts) isCauseUnread() bool {
	if f.Previous.Rollout.LastStallCause == "" {
		return f.wasStalled() && f.isPending && !f.isEdited
	}
	return f.wasStalled() && !f.isCured() && slices.ContainsFunc(f.held.Listed, func(g holds.Group) bool { return g.Lasting && g.IsUnread() })
}

func (f facts) wasStalled() bool {
	return f.Previous.Rollout.State == v1.RolloutStalled && !f.hasProgressed
}

// cause names what a stalled rollout is stalled on. A hold that passes by itself must have taken up half of the deadline.
func (f facts) cause() string {
	first := lo.FirstOrEmpty(f.held.Listed)
	long, isLong := lo.Find(f.held.Listed, func(g holds.Group) bool { return !g.IsUnread() && f.now.Sub(g.Since) >= f.Deadline/2 })
	previous := f.Previous.Rollout.LastStallCause
	switch {
	case f.IsLooping():
		return string(v1.HoldDriftLoop)
	case f.wasStalled() && f.isPending:
		return previous
	case f.held.BudgetFault != "" && first.Kind != v1.HoldKarpenterInactive:
		return string(f.held.BudgetFault)
	case first.Lasting:
		return string(first.Kind)
	case f.wasStalled() && previous != "" && previous != string(v1.HoldUnknown) && previous != string(v1.HoldDriftLoop):
		return previous
	case isLong:
		return string(long.Kind)
	default:
		return string(v1.HoldUnknown)
	}
}
