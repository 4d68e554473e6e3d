package lint

import (
	"fmt"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// checkReasons finds reasons that are unlimited at some time, or blocked at all times. Reasons that
// have the same budgets share a finding.
func (c checker) checkReasons() []Finding {
	enabled := lo.Filter(c.Reasons, func(reason v1.Reason, _ int) bool { return c.Spec.DisabledBy(reason) == "" })
	var findings []Finding
	for _, reasons := range lo.PartitionBy(enabled, func(reason v1.Reason) string { return indexes(c.covering(reason)) }) {
		if finding, found := c.checkCover(reasons); found {
			finding.Reasons = reasons
			findings = append(findings, finding)
		}
	}
	return findings
}

func (c checker) checkCover(reasons []v1.Reason) (Finding, bool) {
	covering, names := c.covering(reasons[0]), words.List(reasons)
	zeros := lo.Filter(covering, func(b *budget.Budget, _ int) bool { return b.IsZero() })
	standing := fmt.Sprintf(`a budget without a schedule: {nodes: "10%%", reasons: [%s]}.`, words.Commas(reasons))
	if len(covering) == 0 {
		return Finding{
			Code: NoBudget,
			Message: fmt.Sprintf("No budget ever covers %s, so at any time Karpenter may disrupt every node at once. "+
				"The default of 10%% applies only when the budgets field is left out.", names),
			Fix: "Add " + standing,
		}, true
	}
	if gap, found := c.future.first(nil, covering); found {
		finding := Finding{
			Code: UnlimitedOutsideWindow, BudgetIndex: &covering[0].Index, Fix: "To keep a limit at the other times, add " + standing,
			Message: fmt.Sprintf("Only scheduled budgets cover %s: %s. Outside their windows there is no limit at all, "+
				"and Karpenter may disrupt every node at once, first at %s.",
				names, indexes(covering), words.Moment(gap, c.zone)),
		}
		if len(zeros) < len(covering) {
			finding.Fix = `A schedule says when a limit applies, not when disruption may happen. ` +
				`To disrupt only inside a window, freeze the rest of the week with nodes: "0"; the window command writes such budgets. ` +
				`For a limit at all times, the windows included, add ` + standing
		}
		return finding, true
	}
	if _, opens := c.future.first(nil, zeros); !opens {
		culprit := lo.FindOrElse(zeros, zeros[0], func(b *budget.Budget) bool { return b.Always })
		return Finding{
			Code: AlwaysBlocked, BudgetIndex: &culprit.Index,
			Message: fmt.Sprintf("At all times a budget of 0 covers %s (%s), and the smallest active budget wins, whatever the order. "+
				"Karpenter will never disrupt a node for that, though expiry still takes nodes.", names, indexes(zeros)),
			Fix: fmt.Sprintf("Give the budgets of 0 schedules that leave a gap; the window command writes such budgets. "+
				"If the block is meant, annotate the pool with %s: %s.", snapshot.AnnotationLintIgnore, AlwaysBlocked),
		}, true
	}
	return Finding{}, false
}

// covering lists the budgets that ever apply to the reason.
func (c checker) covering(reason v1.Reason) []*budget.Budget {
	return lo.Filter(c.Budgets, func(b *budget.Budget, _ int) bool { return b.Covers(reason) && canBeActive(b) })
}

func indexes(budgets []*budget.Budget) string {
	return words.List(lo.Map(budgets, func(b *budget.Budget, _ int) string { return words.Index(b.Index) }))
}
