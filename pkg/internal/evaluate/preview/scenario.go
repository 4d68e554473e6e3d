package preview

import (
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/rollout"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// scenarioCurrent names the scenario that keeps the budgets as they are.
const scenarioCurrent = "current"

// Scenario is the rollout under one budget.
type Scenario struct {
	Budget string `json:"budget,omitempty"`
	// AtATime is the most nodes that would be disrupting together.
	AtATime int32 `json:"atATime"`
	// Unlimited is whether nodes would start at a time when no budget limits drift.
	Unlimited bool `json:"unlimited"`
	// FinishTime and Seconds are null if the rollout is held, or does not end within the horizon. Why then says why.
	FinishTime *time.Time `json:"finishTime"`
	Seconds    *float64   `json:"seconds"`
	Why        string     `json:"why,omitempty"`
}

// play takes a lasting hold, or nil.
func play(name string, work rollout.Work, policy *budget.Policy, hold *v1.Hold, now time.Time) Scenario {
	outcome := work.Simulate(policy, now)
	s := Scenario{Budget: name, AtATime: outcome.Peak, Unlimited: outcome.Unlimited}
	switch {
	case hold != nil:
		s.Why = "held by " + string(hold.Kind)
	case outcome.EndTime.IsZero():
		s.Why = whyNoEnd(policy, work.Tally, now)
	default:
		s.FinishTime, s.Seconds = new(outcome.EndTime.In(now.Location())), new(outcome.EndTime.Sub(now).Seconds())
	}
	return s
}

func whyNoEnd(policy *budget.Policy, tally *budget.Tally, now time.Time) string {
	spare, isLimited := policy.Spec.SpareNodes()
	switch drift := policy.Evaluate(tally, now).Verdict(v1.ReasonDrifted); {
	case isLimited && spare == 0:
		return "limits.nodes is not above replicas"
	case !drift.Blocked || !drift.UnblockTime.IsZero() || drift.State == v1.StateBudgetExhausted:
	case drift.State == v1.StateInvalidBudget:
		return "a budget is invalid"
	case drift.State == v1.StateNodesNotReady:
		return "NotReady nodes use up the limit"
	case drift.NextChangeTime == nil:
		return "Drifted is frozen"
	}
	return "the budgets leave too little time"
}

// replaceable picks the budgets that set the usual pace of drift: those without a schedule or, if
// there are none, the scheduled ones that are not freezes.
func replaceable(policy *budget.Policy) []int32 {
	covering := lo.Filter(policy.Budgets, func(b *budget.Budget, _ int) bool { return b.Covers(v1.ReasonDrifted) })
	if standing := lo.FilterMap(covering, func(b *budget.Budget, _ int) (int32, bool) { return b.Index, b.Schedule == nil }); len(standing) > 0 {
		return standing
	}
	return lo.FilterMap(covering, func(b *budget.Budget, _ int) (int32, bool) { return b.Index, !b.IsZero() })
}

func with(policy *budget.Policy, indexes []int32, nodes string) *budget.Policy {
	spec := policy.Spec
	spec.Disruption.Budgets = slices.Clone(spec.Disruption.Budgets)
	for _, i := range indexes {
		spec.Disruption.Budgets[i].Nodes = nodes
	}
	if len(indexes) == 0 {
		spec.Disruption.Budgets = append(spec.Disruption.Budgets, snapshot.Budget{Nodes: nodes})
	}
	return budget.NewPolicy(spec, policy.Generation, false)
}
