package explain

import (
	"fmt"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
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

// budget tells what the budgets allow for drift or, outside a rollout, for each reason that is enabled.
func (p *printer) budget() {
	reasons := lo.Filter(p.Reasons, func(r Reason, _ int) bool {
		return r.Reason == v1.ReasonDrifted || p.Verdict.State == v1.RolloutComplete && r.State != v1.StateDisabled
	})
	groups := lo.PartitionBy(reasons, func(r Reason) string { return r.Message })
	for _, alike := range groups {
		if message := alike[0].Message; p.isNew(message) && alike[0].State != v1.StateNoNodes {
			p.field("Budget", lo.Ternary(len(groups) > 1, namesOf(alike)+": ", "")+message)
		}
	}
	if e := p.Expiry; e != nil && (len(e.Expiring) > 0 || len(e.Due) > 0 && e.NextTime.Sub(p.now) < 24*time.Hour) {
		p.expiry()
	}
}

func namesOf(reasons []Reason) string {
	return words.List(lo.Map(reasons, func(r Reason, _ int) v1.Reason { return r.Reason }))
}

func (p *printer) allBudgets() {
	for _, alike := range lo.PartitionBy(p.Reasons, func(r Reason) string { return r.Message }) {
		first := alike[0]
		open := terminal.Span{Color: terminal.Green, Text: fmt.Sprintf("%d more may start now", first.Allowed)}
		p.page.Spans(terminal.Span{Text: lead("Budget") + namesOf(alike) + ": "},
			lo.ValueOr(summaries, first.State, open), terminal.Span{Text: " (" + string(first.State) + ")"})
		if p.Verdict == nil || p.isNew(first.Message) {
			p.page.Prose(margin, first.Message)
		}
	}
	p.budgetTable()
	p.nodeClaims("In use", p.Consumers)
	if len(p.Uncounted) > 0 {
		p.field("Others", "The budgets do not count these:")
		p.nodeClaims("", p.Uncounted)
	}
	p.expiry()
}

func (p *printer) budgetTable() {
	if len(p.Budgets) == 0 || len(p.Budgets) == 1 && p.Budgets[0].Schedule == nil && p.Budgets[0].Reasons == nil {
		return
	}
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
	p.field("Budgets", "The smallest active one wins, whatever the order.")
	p.page.Table(margin, rows)
}

func (p *printer) counts() string {
	text := p.NodesBasis.Size(p.Nodes)
	if p.NodesBasis == sizing.BasisCluster || p.NodesBasis == sizing.BasisStoredStatus {
		text += fmt.Sprintf(", %d drifted, %d disrupting, %d NotReady", p.Disruption.Drifted, p.Disruption.Disrupting, p.Disruption.NotReady)
	}
	if p.Origin != "" {
		text += ", from " + p.Origin
	}
	return text
}

func (p *printer) nodeClaims(label string, claims []NodeClaim) {
	if len(claims) == 0 {
		return
	}
	rows := [][]string{{"NODECLAIM", "CAUSE", "FOR", "NOW", "NODE"}}
	for _, claim := range lo.Slice(claims, 0, maxRows) {
		since, step := "unknown", lo.CoalesceOrEmpty(claim.Step.Phrase(), "-")
		if claim.StartTime != nil {
			since = words.Span(p.now.Sub(claim.StartTime.Time))
		}
		if claim.Deadline.After(p.now) {
			step += ", for at most " + words.Span(claim.Deadline.Sub(p.now)) + " more"
		}
		if claim.LaunchError != "" {
			step += " (" + claim.LaunchError + ")"
		}
		rows = append(rows, []string{claim.Name, lo.CoalesceOrEmpty(string(claim.Cause), "-"), since, step, claim.NodeName})
	}
	p.table(label, rows)
	p.omitted(len(claims) - maxRows)
}

func (p *printer) expiry() {
	e, text := p.Expiry, "Expiry ignores the freeze."
	if e == nil {
		return
	}
	if len(e.Expiring) > 0 {
		text += fmt.Sprintf(" It is taking %s now: %s.", words.Count(len(e.Expiring), "node"), words.Some(e.Expiring))
	}
	if len(e.Due) > 0 {
		during := lo.Ternary(e.FreezeEndTime.IsZero(), "if the freeze goes on", "before the freeze ends")
		text += fmt.Sprintf(" It will take %s %s, from %s on.",
			words.Count(len(e.Due), "node"), during, words.Relative(e.NextTime, p.now))
	}
	if len(e.Expiring)+len(e.Due) == 0 {
		text += fmt.Sprintf(" Each node is still drained when it is %.20s old (expireAfter).", e.ExpireAfter)
	}
	p.field("Warning", text)
}
