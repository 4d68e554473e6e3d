package estimate

import (
	"fmt"
	"strconv"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/print/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

func (q Question) assumptions() []string {
	return []string{
		fmt.Sprintf("each node takes %s, from being picked until it is drained", words.Span(q.PerNode)),
		"Karpenter picks the next node the moment the budget has room",
		"no PodDisruptionBudget, do-not-disrupt or lack of capacity holds a node",
		"consolidation, expiry and interruptions use none of the budget",
		"the pool keeps its size, and NotReady nodes keep using budget",
	}
}

// Print writes the scenarios of each pool side by side.
func (r *Report) Print(page *terminal.Page) {
	zone := r.From.Location()
	for _, item := range r.Items {
		what := "all " + item.NodesBasis.Size(item.Nodes)
		if item.onlyDrifted {
			what = fmt.Sprintf("the %d drifted of %s", item.ToReplace, item.NodesBasis.Size(item.Nodes))
		}
		page.Spans(terminal.Span{Color: terminal.Bold, Text: item.Name}, terminal.Span{Text: lo.Ternary(item.Nodes == 0, ": no nodes to replace", ": replacing "+what)})
		if item.Nodes > 0 {
			item.print(page)
		}
		page.Blank()
	}
	page.Prose("", fmt.Sprintf("These are the best cases, starting %s, if:", words.Moment(r.From, zone)))
	for _, assumption := range r.Assumptions {
		page.Prose("  - ", assumption)
	}
}

func (i Item) print(page *terminal.Page) {
	rows := [][]string{{"BUDGET", "AT A TIME", "TAKES", "DONE"}}
	for _, s := range i.Scenarios {
		takes, done := "over a year", s.Why
		if s.FinishTime != nil {
			takes, done = words.Span(s.takes), words.Moment(*s.FinishTime, s.FinishTime.Location())
		}
		rows = append(rows, []string{s.Budget, strconv.Itoa(int(s.AtATime)) + lo.Ternary(s.Unlimited, " (no limit)", ""), takes, done})
	}
	page.Table("  ", rows)
	if lo.SomeBy(i.Scenarios, func(s Scenario) bool { return s.Unlimited }) {
		page.Prose("  ", "At times no budget limits drift, and then all the nodes go at once; see lint.")
	}
	switch {
	case len(i.TriedInPlaceOf) > 0:
		replaced := words.List(lo.Map(i.TriedInPlaceOf, func(index int32, _ int) string { return words.Index(index) }))
		page.Prose("  ", "Each value is tried as the nodes of "+replaced+"; all else stays as it is.")
	case len(i.Scenarios) > 1:
		page.Prose("  ", "Each value is tried as one more budget, without a schedule.")
	}
}
