package explain

import (
	"fmt"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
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
	indent := "  "
	if p.Verdict != nil {
		indent += "  "
	}
	for _, alike := range lo.PartitionBy(p.Reasons, func(r Reason) string { return r.Message }) {
		first := alike[0]
		p.page.Spans(
			terminal.Span{Text: indent + words.List(lo.Map(alike, func(r Reason, _ int) v1.Reason { return r.Reason })) + ": "},
			lo.ValueOr(summaries, first.State, terminal.Span{Color: terminal.Green, Text: fmt.Sprintf("%d more may start now", first.Allowed)}),
			terminal.Span{Text: " (" + string(first.State) + ")"},
		)
		p.page.Prose(indent+"  ", first.Message)
	}
}

func (p printer) budgets() {
	if len(p.Budgets) == 0 || len(p.Budgets) == 1 && p.Budgets[0].Schedule == nil && p.Budgets[0].Reasons == nil {
		return
	}
	p.heading("All budgets (the smallest active one wins, whatever the order)")
	rows := [][]string{{"", "NODES", "NOW", "REASONS", "WHEN (UTC)"}}
	for i, b := range p.Budgets {
		now := "inactive"
		if b.Error != "" {
			now = "invalid"
		} else if b.Active {
			now = "active"
		}
		reasons := words.Commas(b.Reasons)
		if b.Reasons == nil {
			reasons = "all"
		} else if len(b.Reasons) == 0 {
			reasons = "none"
		}
		timing := (&budget.Budget{Budget: b.Budget}).Timing()
		rows = append(rows, []string{fmt.Sprintf("[%d]", i), fmt.Sprintf("%.20s", b.Nodes), now, reasons, timing})
	}
	p.page.Table("    ", rows)
}
