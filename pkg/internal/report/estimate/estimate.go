// Package estimate says how long rollouts would take, under the present budgets and under others.
package estimate

import (
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/forecast"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/rollout"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// scenarioCurrent names the scenario that keeps the budgets as they are.
const scenarioCurrent = "current"

// Question is what the user wants estimated.
type Question struct {
	// PerNode is zero for each pool's measured pace.
	PerNode time.Duration
	Try     []string
	// All replaces every node, even if only some are outdated.
	All bool
}

// Estimates holds those of all pools.
type Estimates struct {
	From time.Time `json:"from"`
	// PerNodeSeconds is absent if the pools differ in it.
	PerNodeSeconds float64    `json:"perNodeSeconds,omitempty"`
	Items          []Estimate `json:"items"`
	Assumptions    []string   `json:"assumptions"`
	fleet.Gaps
}

// Estimate holds the scenarios of one pool.
type Estimate struct {
	Name       string       `json:"name"`
	Origin     string       `json:"origin,omitempty"`
	Nodes      int32        `json:"nodes"`
	NodesBasis sizing.Basis `json:"nodesBasis"`
	ToReplace  int32        `json:"toReplace"`
	// OnlyOutdated says that the nodes to replace are the outdated ones, and not simply all.
	OnlyOutdated bool `json:"onlyOutdated"`
	forecast.Pace
	// Hold is the first lasting hold. No scenario has an end then.
	Hold *v1.Hold `json:"hold,omitempty"`
	// TriedInPlaceOf are the indexes of the budgets whose nodes a tried value replaces.
	TriedInPlaceOf []int32 `json:"triedInPlaceOf,omitempty"`
	// Scenarios is empty if the pace is not known.
	Scenarios []forecast.Scenario `json:"scenarios"`
}

// HasPace tells whether there is any pool to estimate.
func (q Question) HasPace(view fleet.View) bool {
	return lo.SomeBy(view.Pools, func(pool sizing.Sized) bool {
		return forecast.PaceOf(pool.Pool, view.Past.OfPool(pool.Pool.Name), q.PerNode).PerNode() > 0
	})
}

// Answer estimates from the time of the view.
func (q Question) Answer(view fleet.View) *Estimates {
	report := &Estimates{From: view.At, Gaps: view.Gaps()}
	for _, pool := range view.Assess() {
		report.Items = append(report.Items, q.estimate(pool, view))
	}
	perNode := "its pool's measured time"
	if paces := lo.UniqMap(report.Items, func(e Estimate, _ int) forecast.Pace { return e.Pace }); len(paces) == 1 {
		report.PerNodeSeconds, perNode = paces[0].PerNodeSeconds, words.Span(paces[0].PerNode())
	}
	report.Assumptions = []string{
		fmt.Sprintf("each node takes %s, from being picked until it is drained", perNode),
		"Karpenter picks the next node the moment the budget has room",
		"no PodDisruptionBudget, do-not-disrupt or lack of capacity holds a node, but for what is named above",
		"consolidation, expiry and interruptions use none of the budget",
		"the pool keeps its size, and NotReady nodes keep using budget",
	}
	return report
}

func (q Question) estimate(pool fleet.Pool, view fleet.View) Estimate {
	now := view.At
	e := Estimate{
		Name: pool.Pool.Name, Origin: pool.Pool.Origin, Nodes: pool.Tally.Nodes, NodesBasis: pool.Basis,
		Pace: forecast.PaceOf(pool.Pool, pool.Records, q.PerNode), Scenarios: []forecast.Scenario{},
	}
	work := rollout.Work{Tally: pool.Tally, PerNode: e.PerNode(), Waiting: pool.Tally.Nodes}
	var obstacles forecast.Obstacles
	if pool.Assessment != nil {
		toReplace := onlyCounted(pool.Assessment.Outdated)
		e.OnlyOutdated, obstacles = !q.All && len(toReplace) > 0, forecast.ObstaclesOf(pool, now)
		if !e.OnlyOutdated {
			toReplace = onlyCounted(lo.Map(pool.Members, func(m snapshot.Member, _ int) drift.Outdated { return drift.Outdated{Member: m} }))
			obstacles = forecast.ObstaclesOf(allDrifted(pool, view), now)
		}
		work = rollout.NewWork(pool.Members, toReplace, pool.Tally, e.PerNode())
	}
	e.ToReplace, e.Hold = work.Waiting+int32(len(work.Replacing)), obstacles.Hold
	if e.PerNodeBasis == "" {
		return e
	}
	e.Scenarios = append(e.Scenarios, forecast.Play(scenarioCurrent, work, pool.Policy, obstacles, now))
	for _, value := range q.Try {
		e.TriedInPlaceOf = replaceable(pool.Policy)
		e.Scenarios = append(e.Scenarios, forecast.Play(value, work, with(pool.Policy, e.TriedInPlaceOf, value), obstacles, now))
	}
	return e
}

func onlyCounted(outdated []drift.Outdated) []drift.Outdated {
	return lo.Filter(outdated, func(o drift.Outdated, _ int) bool { return o.Counted })
}

// allDrifted is the pool as it would stand if every node had just drifted.
func allDrifted(pool fleet.Pool, view fleet.View) fleet.Pool {
	all := lo.SliceToMap(pool.Members, func(m snapshot.Member) (string, string) { return m.Claim.Name, drift.ReasonHash })
	sized := pool.Sized
	sized.Pool, sized.Members = forecast.ByMarksAlone(pool.Pool, pool.Pool.Spec), forecast.Marks(all).ApplyTo(pool.Members, view.At)
	view.Pools, view.Others = []sizing.Sized{sized}, nil
	return view.Assess()[0]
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
