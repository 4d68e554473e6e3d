// Package estimate works out when a rollout would end at best, under a pool's budgets and under others.
// It imports the budget model and the shared packages of print.
package estimate

import (
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Current is the name of the scenario that keeps the budgets as they are.
const Current = "current"

// Question is what the user wants estimated.
type Question struct {
	PerNode time.Duration
	Try     []string
	// All replaces every node, even if only some are drifted.
	All bool
}

// Report holds the estimates of all pools.
type Report struct {
	From           time.Time `json:"from"`
	PerNodeSeconds float64   `json:"perNodeSeconds"`
	Items          []Item    `json:"items"`
	Assumptions    []string  `json:"assumptions"`
}

// Item holds the estimates of one pool.
type Item struct {
	Name       string       `json:"name"`
	Origin     string       `json:"origin,omitempty"`
	Nodes      int32        `json:"nodes"`
	NodesBasis sizing.Basis `json:"nodesBasis"`
	ToReplace  int32        `json:"toReplace"`
	// TriedInPlaceOf are the indexes of the budgets whose nodes a tried value replaces.
	TriedInPlaceOf []int32    `json:"triedInPlaceOf,omitempty"`
	Scenarios      []Scenario `json:"scenarios"`

	onlyDrifted bool
}

// Scenario is the rollout under one budget.
type Scenario struct {
	Budget string `json:"budget"`
	// AtATime is the most nodes that would be disrupting together.
	AtATime int32 `json:"atATime"`
	// Unlimited is whether nodes would start at a time when no budget limits drift.
	Unlimited bool `json:"unlimited"`
	// FinishTime and Seconds are null if the rollout does not end within the horizon. Why then says why.
	FinishTime *time.Time `json:"finishTime"`
	Seconds    *float64   `json:"seconds"`
	Why        string     `json:"why,omitempty"`

	takes time.Duration
}

// Answer estimates from the given time, in its zone.
func (q Question) Answer(pools []sizing.Sized, now time.Time) *Report {
	report := &Report{From: now, PerNodeSeconds: q.PerNode.Seconds(), Assumptions: q.assumptions()}
	for _, pool := range pools {
		item := Item{Name: pool.Pool.Name, Origin: pool.Pool.Origin, Nodes: pool.Tally.Nodes, NodesBasis: pool.Basis, onlyDrifted: !q.All && pool.Tally.Drifted > 0}
		item.ToReplace = lo.Ternary(item.onlyDrifted, pool.Tally.Drifted, pool.Tally.Nodes)
		start := q.begin(pool, item, now)
		item.Scenarios = []Scenario{scenario(Current, start, pool.Policy, now)}
		for _, value := range q.Try {
			item.TriedInPlaceOf = replaceable(pool.Policy)
			item.Scenarios = append(item.Scenarios, scenario(value, start, with(pool.Policy, item.TriedInPlaceOf, value), now))
		}
		report.Items = append(report.Items, item)
	}
	return report
}

// begin gives the nodes that are disrupting already what is left of their time.
func (q Question) begin(pool sizing.Sized, item Item, now time.Time) rollout {
	r := rollout{tally: pool.Tally, perNode: q.PerNode, waiting: item.ToReplace, last: now}
	doneAt := func(m snapshot.Member) time.Time {
		_, since := m.Use()
		return lo.Latest(now, lo.Earliest(lo.CoalesceOrEmpty(since, now), now).Add(q.PerNode))
	}
	disrupting := lo.Filter(pool.Members, func(m snapshot.Member, _ int) bool {
		cause, _ := m.Use()
		return cause != "" && cause != v1.CauseNotReady
	})
	slices.SortFunc(disrupting, func(a, b snapshot.Member) int { return doneAt(a).Compare(doneAt(b)) })
	for _, member := range disrupting {
		r.start(batch{1, doneAt(member)})
		if member.Claim.Drifted || !item.onlyDrifted {
			r.waiting, r.last = r.waiting-1, doneAt(member)
		}
	}
	return r
}

func scenario(name string, r rollout, policy *budget.Policy, now time.Time) Scenario {
	r.underWay = slices.Clone(r.underWay)
	if r.play(policy, now) {
		takes := r.last.Sub(now)
		return Scenario{Budget: name, AtATime: r.peak, Unlimited: r.unlimited, FinishTime: new(r.last.In(now.Location())), Seconds: new(takes.Seconds()), takes: takes}
	}
	why := "the budgets leave too little time"
	switch state := policy.Evaluate(r.tally, now).Verdicts[0]; {
	case !state.Blocked || !state.UnblockTime.IsZero() || state.State == v1.StateBudgetExhausted:
	case state.State == v1.StateInvalidBudget:
		why = "a budget is invalid"
	case state.State == v1.StateNodesNotReady:
		why = "NotReady nodes use up the limit"
	case state.NextChangeTime == nil:
		why = "Drifted is frozen"
	}
	return Scenario{Budget: name, AtATime: r.peak, Why: why}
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
