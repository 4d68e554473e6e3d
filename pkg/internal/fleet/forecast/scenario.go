// Package forecast is what plan and estimate share: how a rollout would go at best, and what rules that out.
package forecast

import (
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/rollout"
)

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
	// SlowedBy has a sentence for each thing that the budgets and the pace leave out. It then takes at least so long.
	SlowedBy []string `json:"slowedBy,omitempty"`
}

// Play plays the work under the policy.
func Play(name string, work rollout.Work, policy *budget.Policy, obstacles Obstacles, now time.Time) Scenario {
	outcome := obstacles.slow(work).Simulate(policy, now)
	s := Scenario{Budget: name, AtATime: outcome.Peak, Unlimited: outcome.Unlimited}
	switch {
	case obstacles.Hold != nil:
		s.Why = "held by " + string(obstacles.Hold.Kind)
	case outcome.EndTime.IsZero():
		s.Why = whyNoEnd(policy, work.Tally, now)
	default:
		end := lo.Latest(outcome.EndTime, now.Add(lo.Max(lo.Values(obstacles.forcedAfter))))
		end, s.SlowedBy = lo.Latest(end, obstacles.lapseTime), obstacles.sentences(s.AtATime)
		s.FinishTime, s.Seconds = new(end.In(now.Location())), new(end.Sub(now).Seconds())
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
