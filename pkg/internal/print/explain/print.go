package explain

import (
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/print/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

// maxRows bounds each list of a pool. JSON has the whole of holds and events.
const maxRows = 10

var withoutSection = map[Section]string{
	SectionNodes:  "nodes could not be counted, so who uses the budgets and what holds nodes is unknown",
	SectionPDBs:   "PodDisruptionBudgets could not be read, so one may hold nodes unseen",
	SectionPods:   "pods could not be read, so a PodDisruptionBudget or do-not-disrupt may hold nodes unseen",
	SectionEvents: "Karpenter's events could not be read",
	SectionLease:  "the controller's Lease could not be read, so whether it runs is unknown",
}

// printer writes one pool.
type printer struct {
	*Item
	page *terminal.Page
	at   time.Time
}

// Print writes the report for people.
func (r *Report) Print(page *terminal.Page) {
	sawPods := !slices.ContainsFunc(r.Unread, func(u Unread) bool { return u.Section == SectionPods || u.Section == SectionPDBs })
	for _, item := range r.Items {
		p := printer{item, page, r.At}
		p.headline()
		p.reasons()
		p.budgets()
		p.users()
		p.expiry()
		p.holds(sawPods)
		p.events()
		for _, warning := range item.Warnings {
			page.Blank()
			page.Prose("  Warning: ", warning)
		}
		page.Blank()
	}
	for _, unread := range r.Unread {
		page.Prose("Not shown: ", fmt.Sprintf("%s (%s).", withoutSection[unread.Section], unread.Error))
	}
	for _, warning := range r.Warnings {
		page.Prose("Warning: ", warning)
	}
	page.Prose("", "As of "+words.Moment(r.At, r.At.Location())+". A limit is how many nodes may be disrupting at once, not a rate: as one finishes, the next may start.")
}

func (p printer) headline() {
	tally := p.pool.Tally
	text := ": " + p.NodesBasis.Size(tally.Nodes)
	if p.NodesBasis == sizing.BasisCluster || p.NodesBasis == sizing.BasisStoredStatus {
		text += fmt.Sprintf(", %d drifted, %d disrupting, %d NotReady", tally.Drifted, tally.Disrupting, tally.NotReady)
	}
	p.page.Spans(terminal.Span{Color: terminal.Bold, Text: p.Name}, terminal.Span{Text: text + lo.Ternary(p.Origin == "", "", ", from "+p.Origin)})
}

func (p printer) heading(text string) {
	p.page.Blank()
	p.page.Line(terminal.Bold, "  "+text)
}

func (p printer) more(total int) {
	if total > maxRows {
		p.page.Line(terminal.Plain, fmt.Sprintf("    and %d more", total-maxRows))
	}
}

// moment gives a time with its distance, such as "Mon 2026-03-02 17:00 UTC (in 8h)".
func (p printer) moment(at time.Time) string {
	if at.Before(p.at) {
		return fmt.Sprintf("%s (%s ago)", words.Moment(at, p.at.Location()), words.Span(p.at.Sub(at)))
	}
	return fmt.Sprintf("%s (in %s)", words.Moment(at, p.at.Location()), words.Span(at.Sub(p.at)))
}
