package explain

import (
	"fmt"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/print/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

var summaries = map[v1.State]terminal.Span{
	v1.StateDisabled:        {Text: "disabled"},
	v1.StateInvalidBudget:   {Color: terminal.Red, Text: "blocked by an invalid budget"},
	v1.StateZeroBudget:      {Color: terminal.Red, Text: "frozen"},
	v1.StateUnlimited:       {Color: terminal.Yellow, Text: "no limit at all"},
	v1.StateNoNodes:         {Text: "no nodes to disrupt"},
	v1.StateNodesNotReady:   {Color: terminal.Red, Text: "blocked by NotReady nodes"},
	v1.StateBudgetExhausted: {Color: terminal.Red, Text: "blocked, the budget is in use"},
}

func (p printer) reasons() {
	for _, alike := range lo.PartitionBy(p.result.Verdicts, p.grounds) {
		verdict := alike[0]
		p.page.Spans(
			terminal.Span{Text: "  " + words.List(lo.Map(alike, func(v budget.Verdict, _ int) v1.Reason { return v.Reason })) + ": "},
			lo.ValueOr(summaries, verdict.State, terminal.Span{Color: terminal.Green, Text: fmt.Sprintf("%d more may start now", verdict.Allowed)}),
			terminal.Span{Text: " (" + string(verdict.State) + ")"},
		)
		p.page.Prose("    ", p.grounds(verdict))
	}
}

func (p printer) grounds(v budget.Verdict) string {
	policy := p.pool.Policy
	switch v.State {
	case v1.StateDisabled:
		return "The pool never disrupts for this, because of " + policy.Spec.DisabledBy(v.Reason) + "."
	case v1.StateUnlimited:
		return lo.Ternary(v.NextChangeTime == nil, "No budget applies", "No budget is active, and outside its schedule a budget limits nothing") +
			". Karpenter may disrupt every node at once." + p.outlook(v)
	}
	switch b := policy.Budgets[*v.BudgetIndex]; v.State {
	case v1.StateInvalidBudget:
		return fmt.Sprintf("%s is invalid: %s. Karpenter allows nothing, for any reason; the lint command gives a fix.", words.Index(b.Index), b.Err) + p.outlook(v)
	case v1.StateZeroBudget:
		return b.Describe() + " allows nothing." + quirk(b) + p.outlook(v)
	case v1.StateNoNodes:
		return b.Describe() + " will apply once the pool has nodes." + p.outlook(v)
	default:
		return fmt.Sprintf("%s allows %s%s.", b.Describe(), budget.DescribeLimit(v.ReasonStatus), p.usage(v.Reason)) + quirk(b) + p.outlook(v)
	}
}

func quirk(b *budget.Budget) string {
	return lo.Ternary(b.NeverFires, " Its schedule never fires, which Karpenter takes as always active.", "") +
		lo.Ternary(b.Wraps, " Its count overflows 32 bits.", "")
}

func (p printer) usage(reason v1.Reason) string {
	var parts []string
	if n := p.pool.Tally.Disrupting; n > 0 {
		parts = append(parts, fmt.Sprintf("%d %s disrupting", n, words.Is(n)))
	}
	if n := p.pool.Tally.NotReady; n > 0 && reason != v1.ReasonUnhealthy {
		parts = append(parts, fmt.Sprintf("%d %s NotReady", n, words.Is(n)))
	}
	return lo.Ternary(len(parts) == 0, "", ", but "+words.List(parts))
}

// outlook says what schedules bring next and, if that is no relief, when the block ends.
func (p printer) outlook(v budget.Verdict) string {
	if v.NextChangeTime == nil {
		return lo.Ternary(v.State == v1.StateZeroBudget, " No end is scheduled.", "")
	}
	change := v.NextChangeTime.Time
	next := p.pool.Policy.Periods(v.Reason, p.pool.Tally, change, change.Add(time.Minute))[0].Status
	text := fmt.Sprintf(" That holds until %s; then: %s.", p.moment(change), budget.DescribeLimit(next))
	switch {
	case !v.Blocked || !next.Blocked:
		return text
	case v.UnblockTime.IsZero():
		return text + " With the nodes as they are, no schedule ends the block."
	default:
		return text + " With the nodes as they are, the block ends " + p.moment(v.UnblockTime) + "."
	}
}

func (p printer) budgets() {
	budgets := p.pool.Policy.Budgets
	if len(budgets) == 0 || len(budgets) == 1 && budgets[0].Schedule == nil && budgets[0].Reasons == nil {
		return
	}
	p.heading("Budgets (the smallest active one wins, whatever the order)")
	rows := [][]string{{"", "NODES", "NOW", "REASONS", "WHEN (UTC)"}}
	for i, b := range budgets {
		now := lo.If(b.Err != nil, "invalid").ElseIf(p.Budgets[i].Active, "active").Else("inactive")
		reasons := lo.If(b.Reasons == nil, "all").ElseIf(len(b.Reasons) == 0, "none").Else(words.Commas(b.Reasons))
		rows = append(rows, []string{fmt.Sprintf("[%d]", i), fmt.Sprintf("%.20s", b.Nodes), now, reasons, b.Timing()})
	}
	p.page.Table("    ", rows)
}

func (p printer) users() {
	tally := p.pool.Tally
	if len(tally.Consumers) == 0 {
		return
	}
	p.heading("Using the budget")
	rows := [][]string{{"NODECLAIM", "CAUSE", "FOR", "NODE"}}
	for _, user := range lo.Slice(tally.Consumers, 0, maxRows) {
		since := "unknown"
		if user.StartTime != nil {
			since = words.Span(p.at.Sub(user.StartTime.Time))
		}
		rows = append(rows, []string{user.Name, string(user.Cause), since, user.NodeName})
	}
	p.page.Table("    ", rows)
	p.more(int(tally.Disrupting + tally.NotReady))
}
