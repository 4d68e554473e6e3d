package timeline

import (
	"fmt"
	"slices"

	"github.com/samber/lo"
	"k8s.io/utils/ptr"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/print/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

const maxEdges = 50

// Print writes a grid and its edges for each reason. Reasons with the same timeline share them.
func (r *Report) Print(page *terminal.Page) {
	zone := r.From.Location()
	page.Prose("", fmt.Sprintf("From %s to %s.", words.Moment(r.From, zone), words.Moment(r.To, zone)))
	for _, item := range r.Items {
		page.Blank()
		page.Spans(terminal.Span{Color: terminal.Bold, Text: item.Name}, terminal.Span{Text: ": " + item.NodesBasis.Size(item.Nodes)})
		for tracks := item.Reasons; len(tracks) > 0; {
			var alike []Track
			first := tracks[0]
			alike, tracks = lo.FilterReject(tracks, func(t Track, _ int) bool { return slices.EqualFunc(t.Periods, first.Periods, samePeriod) })
			item.print(page, words.List(lo.Map(alike, func(t Track, _ int) v1.Reason { return t.Reason })), first)
		}
	}
}

func samePeriod(a, b Period) bool {
	return a.Start.Equal(b.Start) && a.Mode == b.Mode && ptr.Equal(a.BudgetIndex, b.BudgetIndex)
}

func (i Item) print(page *terminal.Page, reasons string, track Track) {
	if len(track.Periods) == 1 {
		what, why := i.describe(track.Reason, track.Periods[0])
		page.Hanging("  ", "    ", fmt.Sprintf("%s: %s throughout (%s)", reasons, what, why))
		return
	}
	page.Line(terminal.Plain, "  "+reasons+":")
	newGrid(track.Periods).print(page, "    ")
	page.Blank()
	rows := [][]string{{"FROM", "FOR", "LIMIT", "SET BY"}}
	for n, period := range lo.Slice(track.Periods, 0, maxEdges) {
		what, why := i.describe(track.Reason, period)
		// The last period is cut off by the end of the timeline.
		length := words.Span(period.End.Sub(period.Start)) + lo.Ternary(n == len(track.Periods)-1, "+", "")
		rows = append(rows, []string{words.Moment(period.Start, period.Start.Location()), length, what, why})
	}
	page.Table("    ", rows)
	if more := len(track.Periods) - maxEdges; more > 0 {
		page.Line(terminal.Plain, fmt.Sprintf("    and %d more, which -o json lists", more))
	}
}

func (i Item) describe(reason v1.Reason, period Period) (what, why string) {
	switch period.Mode {
	case Disabled:
		return "disabled", i.policy.Spec.DisabledBy(reason)
	case Unlimited:
		return "unlimited", "no active budget"
	case Invalid:
		return "blocked", words.Index(*period.BudgetIndex) + " is invalid"
	case Frozen:
		return "frozen", words.Index(*period.BudgetIndex)
	default:
		return fmt.Sprintf("%d at a time", *period.Limit), fmt.Sprintf("%s: %.20s", words.Index(*period.BudgetIndex), i.policy.Budgets[*period.BudgetIndex].Nodes)
	}
}
