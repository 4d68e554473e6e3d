package fleet

import (
	"slices"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/rollout"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// StuckMembers are as many as the verdict counts, if the nodes were read.
func (p Pool) StuckMembers() []snapshot.Member { return p.stuck }

// recountStuck holds the count of a stored verdict against the nodes, which must have been read. A controller can have
// another deadline than is known here, and can read more, but its count can also be out of date.
func (v View) recountStuck(p *Pool) {
	found, count := p.Assessment.Held.StuckMembers, int(p.Rollout.Stuck)
	mayKnowBetter := v.hasLiveLease() && isDeadlineAssumed(p.Pool)
	if isAhead := v.IsOfAnotherTime() && v.At.After(v.ReadTime); !mayKnowBetter && !isAhead {
		count = max(count, len(found))
	}
	// Only an open rollout dates its writes.
	written := v.At.Add(-lateness)
	if rollout.IsOpen(p.Rollout) && p.Rollout.LastUpdateTime != nil {
		written = p.Rollout.LastUpdateTime.Time
	}
	p.stuck = holds.FillUp(found, lo.Filter(p.Members, func(m snapshot.Member, _ int) bool {
		_, since := m.Step()
		return !since.After(written)
	}), count)
	if len(p.stuck) != int(p.Rollout.Stuck) {
		p.Rollout = new(*p.Rollout)
		p.Rollout.Stuck = int32(len(p.stuck))
		p.Rollout.Summary = rollout.Summary(p.Rollout, p.RolledOut)
	}
	if len(p.stuck) == 0 && p.Rollout.State != v1.RolloutStalled {
		// All that this hold says is that a drain is stuck.
		p.Holds = lo.Reject(p.Holds, func(g holds.Group, _ int) bool { return g.Kind == v1.HoldUnknown })
	}
}

// isStuckByAssumption reports whether a node counts as stuck by a deadline that the controller may not have.
func (p Pool) isStuckByAssumption() bool {
	confirmed := lo.FromPtr(lo.FromPtr(CurrentStatus(p.Pool)).Rollout).Stuck
	return len(p.stuck) > int(confirmed) && p.Deadline > 0 && isDeadlineAssumed(p.Pool) &&
		slices.ContainsFunc(p.stuck, func(m snapshot.Member) bool {
			_, since := m.Step()
			return p.IsOverdue(since)
		})
}
