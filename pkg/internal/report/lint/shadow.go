package lint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
)

// tellingSizes stand for every pool size. Rounding can make two percentages equal only below 100
// nodes. From there on a count only gains on a percentage, so the two ends decide.
var tellingSizes = append(lo.RangeFrom[int32](1, 100), 1<<30)

// checkShadows finds the budgets that can all be removed without changing any limit. So of two
// equal budgets it names only the later.
func (c checker) checkShadows() []Finding {
	kept := lo.Filter(c.Budgets, func(b *budget.Budget, _ int) bool { return canBeActive(b) })
	reasons := lo.Union(c.Reasons, lo.FlatMap(kept, func(b *budget.Budget, _ int) []v1.Reason { return b.Reasons }))
	var shadowed []*budget.Budget
	for _, b := range slices.Backward(slices.Clone(kept)) {
		// A count that wraps has a finding of its own.
		if others := lo.Without(kept, b); !b.Wraps && len(c.shadowing(b, others, reasons)) > 0 {
			kept, shadowed = others, slices.Insert(shadowed, 0, b)
		}
	}
	return lo.Map(shadowed, func(b *budget.Budget, _ int) Finding {
		return Finding{
			Code: ShadowedBudget, BudgetIndex: &b.Index,
			Message: fmt.Sprintf("%s never has an effect. Whenever it is active, and at every pool size, as little or less is allowed by %s. "+
				"The smallest active budget wins, whatever the order.",
				b.Describe(), indexes(c.shadowing(b, kept, reasons))),
			Fix: "Remove it or, if it should raise the limit, narrow the reasons or the schedule of the stricter budget.",
		}
	})
}

// shadowing returns those of the others that keep the budget from ever mattering, or none if it can.
func (c checker) shadowing(b *budget.Budget, others []*budget.Budget, reasons []v1.Reason) []*budget.Budget {
	var all []*budget.Budget
	for _, reason := range lo.Filter(reasons, func(r v1.Reason, _ int) bool { return b.Covers(r) }) {
		var checked []*budget.Budget
		for _, size := range tellingSizes {
			limit := b.Limit(size)
			stricter := lo.Filter(others, func(o *budget.Budget, _ int) bool { return o.Covers(reason) && o.Limit(size) <= limit })
			if checked != nil && lo.Every(stricter, checked) {
				continue
			}
			if _, matters := c.future.first(b, stricter); matters {
				return nil
			}
			checked = c.fewest(b, stricter)
			all = lo.Union(all, checked)
		}
	}
	slices.SortFunc(all, func(a, b *budget.Budget) int { return cmp.Compare(a.Index, b.Index) })
	return all
}

// fewest drops from a cover of the budget's active times all that it can do without.
func (c checker) fewest(b *budget.Budget, cover []*budget.Budget) []*budget.Budget {
	if standing, found := lo.Find(cover, func(o *budget.Budget) bool { return o.Always }); found {
		return []*budget.Budget{standing}
	}
	for _, spare := range cover {
		if _, needed := c.future.first(b, lo.Without(cover, spare)); !needed {
			cover = lo.Without(cover, spare)
		}
	}
	return cover
}
