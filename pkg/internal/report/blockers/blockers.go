// Package blockers lists all that would hold a node if it drifted now, whether or not any has, and who would go down.
package blockers

import (
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/outages"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// Question says what to list.
type Question struct {
	// Namespace selects its workloads, and the nodes that they run on. It is empty for all.
	Namespace string
	ByNode    bool
}

// Report has the worst first.
type Report struct {
	At      time.Time `json:"at"`
	Summary Summary   `json:"summary"`
	Items   []Item    `json:"items"`
	// Outages are the workloads that would go down. They hold no node.
	Outages []outages.Outage `json:"outages"`
	// Nodes is there only if it was asked for.
	Nodes []*Node `json:"nodes,omitzero"`
	// Warnings name the pools whose nodes would wait in any case.
	Warnings []string `json:"warnings,omitempty"`
	fleet.Gaps
}

// Summary counts the nodes that were looked at, and each held one under the worst that holds it.
type Summary struct {
	Nodes   int `json:"nodes"`
	Blocked int `json:"blocked"`
	Forced  int `json:"forced"`
	Delayed int `json:"delayed"`
}

// Answer takes a view whose nodes were counted, and whose workloads were asked for.
func (q Question) Answer(view fleet.View) *Report {
	report := &Report{At: view.At, Gaps: view.Gaps()}
	pools := view.Assess()
	var found []cause
	for i := range pools {
		found = append(found, find(&pools[i], pools[i].Members, view.At)...)
	}
	report.Items = itemsOf(lo.Filter(found, func(c cause, _ int) bool { return q.Namespace == "" || c.namespace() == q.Namespace }), view.At)

	report.Outages = lo.Filter(outages.OfPools(view, pools), func(o outages.Outage, _ int) bool {
		return q.Namespace == "" || o.Namespace == q.Namespace
	})

	nodes := q.nodesOf(pools, report.Items)
	held := lo.CountValuesBy(nodes, (*Node).worst)
	report.Summary = Summary{Nodes: len(nodes), Blocked: held[blocks], Forced: held[forces], Delayed: held[delays]}
	if q.ByNode {
		report.Nodes = nodes
	}
	if q.Namespace == "" {
		report.Warnings = warningsOf(pools, report.Items)
	}
	return report
}

// OfNode lists what would hold one member of a pool.
func OfNode(pool fleet.Pool, member snapshot.Member, now time.Time) []Item {
	return itemsOf(find(&pool, []snapshot.Member{member}, now), now)
}

// HasLasting reports whether somebody must act, be it only to spare a pod its forced deletion.
func (r *Report) HasLasting() bool {
	return slices.ContainsFunc(r.Items, func(item Item) bool { return item.Lasting })
}

// warningsOf tells of what keeps a whole pool back, and so is no item of one node.
func warningsOf(pools []fleet.Pool, items []Item) (warnings []string) {
	warn := func(text string, applies func(fleet.Pool) bool) {
		names := lo.FilterMap(pools, func(pool fleet.Pool, _ int) (string, bool) { return pool.Pool.Name, applies(pool) })
		if len(names) > 0 {
			warnings = append(warnings, "in "+words.Some(names)+", "+text+"; explain says more.")
		}
	}
	stateOf := func(pool fleet.Pool) v1.State { return pool.Budgets.Verdict(v1.ReasonDrifted).State }
	for _, state := range []v1.State{v1.StateInvalidBudget, v1.StateNodesNotReady, v1.StateZeroBudget} {
		warn("the budgets allow no drift now ("+string(state)+")", func(pool fleet.Pool) bool { return pool.Tally.Nodes > 0 && stateOf(pool) == state })
	}
	warn("a node is stuck and the budget is used up, so the other nodes would wait too", func(pool fleet.Pool) bool {
		return slices.ContainsFunc(pool.Assessment.Held.StuckMembers, snapshot.Member.IsDisrupting) &&
			stateOf(pool) == v1.StateBudgetExhausted
	})
	warn("the rollout is Stalled, but nothing that is listed here blocks it", func(pool fleet.Pool) bool {
		isCause := func(item Item) bool { return item.Lasting && slices.Contains(item.NodePools, pool.Pool.Name) }
		return pool.State() == v1.RolloutStalled && !slices.ContainsFunc(items, isCause)
	})
	return warnings
}
