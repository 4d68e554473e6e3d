package holds

import (
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	// StallAfter is how long lasting causes must have held to be worth an alarm.
	StallAfter = time.Minute
	// notReadyLasts is how long a node may be NotReady and still be expected back.
	notReadyLasts = 5 * time.Minute
)

// allHeld reports whether lasting causes hold some outdated node and no other can move, and since when.
func (s *search) allHeld() (isHeld bool, since time.Time) {
	budgetSince, isBudgetHeld := s.BudgetFault(s.now)
	if !isBudgetHeld {
		budgetSince, isBudgetHeld = s.budgetUsedForGood()
	}
	for _, c := range s.candidates {
		switch {
		case !c.isOutdated:
		case c.isWaiting() && isBudgetHeld:
			// A younger hold of its own does not put the stall off.
			isHeld, since = true, lo.Latest(since, budget.Earliest(c.heldSince, lo.Latest(budgetSince, s.stageTime(c))))
		case c.isHeldForGood:
			isHeld, since = true, lo.Latest(since, c.heldSince)
		case c.isWaiting() && s.Drift.State == v1.StateZeroBudget:
			// A frozen node moves no more than a held one, but is no cause for alarm by itself.
		default:
			return false, time.Time{}
		}
	}
	return isHeld, since
}

// BudgetFault reports whether the budgets block until somebody acts, and since when.
func (in Input) BudgetFault(now time.Time) (since time.Time, isAtFault bool) {
	switch in.Drift.State {
	case v1.StateInvalidBudget:
		return in.Edits.PoolTime, true
	case v1.StateNodesNotReady:
		var times []time.Time
		for _, member := range in.Members {
			if cause, since := member.Use(); cause == v1.CauseNotReady {
				times = append(times, since)
			}
		}
		slices.SortFunc(times, time.Time.Compare)
		// The oldest of them, as many as the limit, use it up.
		since = lo.NthOrEmpty(times, lo.FromPtr(in.Drift.Limit)-1).Add(notReadyLasts)
		return since, !now.Before(since)
	default:
		return time.Time{}, false
	}
}

// budgetUsedForGood reports whether lasting causes hold all the nodes that use up the budget, and since when.
func (s *search) budgetUsedForGood() (since time.Time, isUsed bool) {
	if s.Drift.State != v1.StateBudgetExhausted {
		return time.Time{}, false
	}
	moving := lo.CountBy(s.Members, func(m snapshot.Member) bool { return m.Counted && m.IsDisrupting() })
	for _, c := range s.candidates {
		if c.Counted && c.IsDisrupting() && c.isHeldForGood {
			moving, since = moving-1, lo.Latest(since, c.heldSince)
		}
	}
	return since, moving == 0
}

// isPaused goes by the findings of any age, since a short deadline could pass before one is listed.
func (s *search) isPaused(listed []Group) bool {
	hasLasting := slices.ContainsFunc(listed, func(g Group) bool { return g.Lasting })
	delaysRollout := map[*snapshot.NodeClaim]bool{}
	for _, c := range s.candidates {
		delaysRollout[c.Claim] = c.isOutdated || s.Drift.State == v1.StateBudgetExhausted
	}
	return slices.ContainsFunc(s.findings, func(f Finding) bool {
		return f.Kind == v1.HoldOtherNodePool || !hasLasting && !f.Latent && s.now.Before(f.Until) && delaysRollout[f.Member.Claim]
	})
}
