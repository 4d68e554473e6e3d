package window

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest/nodepool"
	"github.com/disruptionstatus/disruption-status/pkg/internal/print/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

func (r Request) notes(local, open *week, seasons []season, budgets []snapshot.Budget) []string {
	notes := []string{fmt.Sprintf("Allows %s, %s at a time, %s %s.", words.List(r.Reasons), r.Nodes, local, r.Zone)}
	if others := r.otherReasons(); len(others) > 0 {
		notes[0] += fmt.Sprintf(" Keeps Karpenter's default of %s, at all times, for %s.", nodepool.DefaultNodes, words.List(others))
	}
	if lost := local.length() - open.length(); lost != 0 {
		cost := fmt.Sprintf("So that nothing is ever allowed outside the window, %s of its %s a week is given up.", words.Span(lost), words.Span(local.length()))
		if r.Widen {
			cost = fmt.Sprintf("To keep the whole window, %s a week is allowed outside it.", words.Span(-lost))
		}
		bySeason := lo.Map(seasons, func(s season, _ int) string { return fmt.Sprintf("%s in %s", open.shifted(s.offset), s) })
		notes = append(notes, fmt.Sprintf("Karpenter's schedules are UTC, and %s changes its clocks. %s It is open %s.", r.Zone, cost, strings.Join(bySeason, ", and ")))
	}
	notes = append(notes, "A disruption that starts inside the window can finish after it. Expiry and interruptions ignore budgets.")
	if !slices.ContainsFunc(budgets, func(b snapshot.Budget) bool { return budget.NewBudget(b).Covers(v1.ReasonUnhealthy) }) {
		notes = append(notes, "If node repair obeys budgets (Karpenter 1.15 and later), pass --budgeted-repair, or Unhealthy will have no limit.")
	}
	return notes
}

// Print writes the patch as people would, with the notes as comments.
func (p *Plan) Print(page *terminal.Page) {
	for _, note := range p.Notes {
		page.Hanging("# ", "#   ", note)
	}
	lines := []string{"spec:", "  disruption:", "    budgets:"}
	for _, b := range p.Spec.Disruption.Budgets {
		lines = append(lines, fmt.Sprintf("    - nodes: %q", b.Nodes))
		if b.Reasons != nil {
			lines = append(lines, "      reasons: ["+words.Commas(b.Reasons)+"]")
		}
		if b.Schedule != nil {
			lines = append(lines, fmt.Sprintf("      schedule: %q # UTC", *b.Schedule), "      duration: "+*b.Duration)
		}
	}
	for _, line := range lines {
		page.Line(terminal.Plain, line)
	}
}
