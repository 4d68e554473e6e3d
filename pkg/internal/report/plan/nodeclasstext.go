package plan

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

func isOfNodeClass(change Change, _ int) bool { return change.Object != "" }

// sharedNodeClasses gives the pools of each edited NodeClass that has several.
func sharedNodeClasses(plans []Plan) [][]Plan {
	concerned := lo.Filter(plans, func(plan Plan, _ int) bool { return len(lo.Filter(plan.Changes, isOfNodeClass)) > 0 })
	byClass := lo.PartitionBy(concerned, func(plan Plan) string { return plan.NodeClass })
	return slices.DeleteFunc(byClass, func(users []Plan) bool { return len(users) < 2 })
}

// printNodeClass gives the changes once, with the counts of all its pools together.
func printNodeClass(page *terminal.Page, users []Plan) {
	total := Plan{Exact: true}
	for _, plan := range users {
		total.Nodes, total.Outdated = total.Nodes+plan.Nodes, total.Outdated+plan.Outdated
		total.NewlyOutdated += plan.NewlyOutdated
		total.Exact, total.mayReplace = total.Exact && plan.Exact, total.mayReplace || plan.mayReplace
		total.Changes = append(total.Changes, lo.Filter(plan.Changes, isOfNodeClass)...)
		total.Warnings = lo.Union(total.Warnings, plan.classWarnings)
	}
	byField := lo.PartitionBy(total.Changes, func(change Change) string { return change.Field })
	total.Changes = lo.Map(byField, func(alike []Change, _ int) Change {
		sum := alike[0]
		sum.Object, sum.Outdates = "", lo.SumBy(alike, func(change Change) int { return change.Outdates })
		sum.isUncertain = lo.SomeBy(alike, func(change Change) bool { return change.isUncertain })
		return sum
	})
	p, names := printer{Plan: total, page: page}, lo.Map(users, func(plan Plan, _ int) string { return plan.Name })
	page.Line(terminal.Bold, fmt.Sprintf("%s, used by %s: %s", users[0].NodeClass, words.Some(names), p.headline()))
	page.Blank()
	p.changes()
	p.printWarnings()
	page.Blank()
}
