package preview

import (
	"fmt"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/rollout"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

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
	PerNodeSeconds float64           `json:"perNodeSeconds,omitempty"`
	Items          []Estimate        `json:"items"`
	Assumptions    []string          `json:"assumptions"`
	Unread         []snapshot.Unread `json:"unread,omitempty"`
	// Namespace is the only one whose pods were read, if any.
	Namespace string `json:"namespace,omitempty"`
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
	Pace
	// Hold is the first lasting hold. No scenario has an end then.
	Hold *v1.Hold `json:"hold,omitempty"`
	// TriedInPlaceOf are the indexes of the budgets whose nodes a tried value replaces.
	TriedInPlaceOf []int32 `json:"triedInPlaceOf,omitempty"`
	// Scenarios is empty if the pace is not known.
	Scenarios []Scenario `json:"scenarios"`
}

// Answer estimates from the time of the view.
func (q Question) Answer(view fleet.View) *Estimates {
	report := &Estimates{From: view.At, Unread: view.Unread, Namespace: view.Namespace()}
	for _, pool := range view.Assess() {
		report.Items = append(report.Items, q.estimate(pool, view))
	}
	perNode := "its pool's measured time"
	if paces := lo.UniqMap(report.Items, func(e Estimate, _ int) Pace { return e.Pace }); len(paces) == 1 {
		report.PerNodeSeconds, perNode = paces[0].PerNodeSeconds, words.Span(paces[0].PerNode())
	}
	report.Assumptions = []string{
		fmt.Sprintf("each node takes %s, from being picked until it is drained", perNode),
		"Karpenter picks the next node the moment the budget has room",
		"no PodDisruptionBudget, do-not-disrupt or lack of capacity holds a node",
		"consolidation, expiry and interruptions use none of the budget",
		"the pool keeps its size, and NotReady nodes keep using budget",
	}
	return report
}

func (q Question) estimate(pool fleet.Pool, view fleet.View) Estimate {
	now := view.At
	e := Estimate{
		Name: pool.Pool.Name, Origin: pool.Pool.Origin, Nodes: pool.Tally.Nodes, NodesBasis: pool.Basis,
		Pace: PaceOf(pool.Pool, q.PerNode), Scenarios: []Scenario{},
	}
	work := rollout.Work{Tally: pool.Tally, PerNode: e.PerNode(), Waiting: pool.Tally.Nodes}
	if pool.Assessment != nil {
		toReplace := onlyCounted(pool.Assessment.Outdated)
		e.OnlyOutdated, e.Hold = !q.All && len(toReplace) > 0, firstLasting(pool)
		if !e.OnlyOutdated {
			toReplace = onlyCounted(lo.Map(pool.Members, func(m snapshot.Member, _ int) drift.Outdated { return drift.Outdated{Member: m} }))
			e.Hold = firstLasting(allDrifted(pool, view))
		}
		work = rollout.NewWork(pool.Members, toReplace, pool.Tally, e.PerNode())
	}
	e.ToReplace = work.Waiting + int32(len(work.Replacing))
	if e.PerNodeBasis == "" {
		return e
	}
	e.Scenarios = append(e.Scenarios, play(scenarioCurrent, work, pool.Policy, e.Hold, now))
	for _, value := range q.Try {
		e.TriedInPlaceOf = replaceable(pool.Policy)
		e.Scenarios = append(e.Scenarios, play(value, work, with(pool.Policy, e.TriedInPlaceOf, value), e.Hold, now))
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
	sized.Pool, sized.Members = asEdited(pool.Pool, pool.Pool, nil, view.At), marks(all).applyTo(pool.Members, view.At)
	view.Pools, view.Others = []sizing.Sized{sized}, nil
	return view.Assess()[0]
}
