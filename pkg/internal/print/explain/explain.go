// Package explain renders an explanation as text.
package explain

import (
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/explanation"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/print/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

// maxRows bounds each list of a pool. JSON has the whole of holds and events.
const maxRows = 10

var withoutSection = map[snapshot.Source]string{
	snapshot.SourceNodes:  "nodes could not be counted, so who uses the budgets and what holds nodes is unknown",
	snapshot.SourcePDBs:   "PodDisruptionBudgets could not be read, so one may hold nodes unseen",
	snapshot.SourcePods:   "pods could not be read, so a PodDisruptionBudget or do-not-disrupt may hold nodes unseen",
	snapshot.SourceEvents: "Karpenter's events could not be read",
	snapshot.SourceLease:  "the controller's Lease could not be read, so whether it runs is unknown",
}

// printer writes one pool.
type printer struct {
	*explanation.Item
	page *terminal.Page
	at   time.Time
}

// Print writes the report for people.
func Print(page *terminal.Page, r *explanation.Report) {
	sawPods := !slices.ContainsFunc(r.Unread, func(u snapshot.Unread) bool {
		return u.Source == snapshot.SourcePods || u.Source == snapshot.SourcePDBs
	})
	for _, item := range r.Items {
		p := printer{item, page, r.At}
		p.headline()
		p.reasons()
		p.budgets()
		p.consumers()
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
		page.Prose("Not shown: ", fmt.Sprintf("%s (%s).", withoutSection[unread.Source], unread.Error))
	}
	for _, warning := range r.Warnings {
		page.Prose("Warning: ", warning)
	}
	page.Prose("", "As of "+words.Moment(r.At, r.At.Location())+". A limit is how many nodes may be disrupting at once, not a rate: as one finishes, the next may start.")
}

func (p printer) headline() {
	text := ": " + p.NodesBasis.Size(p.Nodes)
	if p.NodesBasis == sizing.BasisCluster || p.NodesBasis == sizing.BasisStoredStatus {
		text += fmt.Sprintf(", %d drifted, %d disrupting, %d NotReady", p.Disruption.Drifted, p.Disruption.Disrupting, p.Disruption.NotReady)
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
