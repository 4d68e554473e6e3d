package explain

import (
	"fmt"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// Budget is one of the pool's budgets, with the CRD's defaults.
type Budget struct {
	snapshot.Budget
	Active bool   `json:"active"`
	Limit  int32  `json:"limit"`
	Error  string `json:"error,omitempty"`
}

// Reason says in words what the budgets allow for one disruption reason.
type Reason struct {
	Reason  v1.Reason `json:"reason"`
	State   v1.State  `json:"state"`
	Allowed int32     `json:"allowed"`
	Message string    `json:"message"`
}

func (p *pool) budgets() []Budget {
	budgets := []Budget{}
	for _, b := range p.Policy.Budgets {
		entry := Budget{Budget: b.Budget, Active: b.ActiveAt(p.now), Limit: b.Limit(p.Tally.Nodes)}
		if b.Err != nil {
			entry.Error = b.Err.Error()
		}
		budgets = append(budgets, entry)
	}
	return budgets
}

func (p *pool) reasons() []Reason {
	return lo.Map(p.Budgets.Verdicts, func(v budget.Verdict, _ int) Reason {
		return Reason{Reason: v.Reason, State: v.State, Allowed: v.Allowed, Message: p.describeVerdict(v)}
	})
}

func (p *pool) describeVerdict(v budget.Verdict) string {
	return describeState(p.Sized, v) + describeNextChange(p.Sized, v, p.now)
}

func describeState(pool sizing.Sized, v budget.Verdict) string {
	switch {
	case v.State == v1.StateDisabled:
		return "The pool never disrupts for this, because of " + pool.Pool.Spec.DisabledBy(v.Reason) + "."
	case v.State == v1.StateUnlimited && v.NextChangeTime == nil:
		return "No budget applies. Karpenter may disrupt every node at once."
	case v.State == v1.StateUnlimited:
		return "No budget is active, and outside its schedule a budget limits nothing. Karpenter may disrupt every node at once."
	}
	switch b := pool.Policy.Budgets[*v.BudgetIndex]; v.State {
	case v1.StateInvalidBudget:
		return fmt.Sprintf("%s is invalid: %s. Karpenter allows nothing, for any reason; the lint command gives a fix.", words.Index(b.Index), b.Err)
	case v1.StateZeroBudget:
		return b.Describe() + " allows nothing." + describeOddities(b)
	case v1.StateNoNodes:
		return b.Describe() + " will apply once the pool has nodes."
	default:
		return fmt.Sprintf("%s allows %s%s.", b.Describe(), budget.DescribeLimit(v.ReasonStatus), usage(pool.Tally, v.Reason)) + describeOddities(b)
	}
}

func describeOddities(b *budget.Budget) (text string) {
	if b.NeverFires {
		text += " Its schedule never fires, which Karpenter takes as always active."
	}
	if b.Wraps {
		text += " Its count overflows 32 bits."
	}
	return text
}

func usage(tally *budget.Tally, reason v1.Reason) string {
	var parts []string
	if n := tally.Disrupting; n > 0 {
		parts = append(parts, words.Count(n, "node")+" "+words.Is(n)+" disrupting")
	}
	if n := tally.NotReady; n > 0 && reason != v1.ReasonUnhealthy {
		parts = append(parts, words.Count(n, "node")+" "+words.Is(n)+" NotReady")
	}
	if len(parts) == 0 {
		return ""
	}
	return ", and " + words.List(parts) + " already"
}

// describeNextChange says what schedules bring next and, if that is no relief, when the block ends.
func describeNextChange(pool sizing.Sized, v budget.Verdict, at time.Time) string {
	if v.NextChangeTime == nil {
		if v.State == v1.StateZeroBudget {
			return " No end is scheduled."
		}
		return ""
	}
	change := v.NextChangeTime.Time
	next := pool.Policy.Periods(v.Reason, pool.Tally, change, change.Add(time.Minute))[0].Status
	text := fmt.Sprintf(" That holds until %s; then: %s.", words.Relative(change, at), budget.DescribeLimit(next))
	switch {
	case !v.Blocked || !next.Blocked:
		return text
	case v.UnblockTime.IsZero():
		return text + " With the nodes as they are, no schedule ends the block."
	default:
		return text + " With the nodes as they are, the block ends " + words.Relative(v.UnblockTime, at) + "."
	}
}
