package timeline

import (
	"fmt"
	"hash/maphash"

	"github.com/samber/lo"
	"k8s.io/utils/ptr"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

const maxEdges = 50

// view is all that the text shows of a track.
type view struct {
	Track
	grid  grid
	first []Period
	count int
	// sum is the same for tracks that have the same periods.
	sum uint64
}

func newView(track Track, seed maphash.Seed) *view {
	v := &view{Track: track}
	var hash maphash.Hash
	hash.SetSeed(seed)
	_, _ = hash.WriteString(track.DisabledBy)
	for period := range track.Periods {
		if v.count++; v.count <= maxEdges {
			v.first = append(v.first, period)
		}
		v.grid.add(period)
		maphash.WriteComparable(&hash, [2]int64{period.Start.Unix(), int64(ptr.Deref(period.BudgetIndex, -1))})
	}
	v.sum = hash.Sum64()
	return v
}

// Text writes a grid and its edges for each reason. Reasons with the same timeline share them.
func Text(page *terminal.Page, r *Report) {
	zone, seed := r.From.Location(), maphash.MakeSeed()
	page.Prose("", fmt.Sprintf("From %s to %s.", words.Moment(r.From, zone), words.Moment(r.To, zone)))
	for _, item := range r.Items {
		page.Blank()
		page.Spans(terminal.Span{Color: terminal.Bold, Text: item.Name}, terminal.Span{Text: ": " + item.NodesBasis.Size(item.Nodes)})
		views := lo.Map(item.Reasons, func(track Track, _ int) *view { return newView(track, seed) })
		for _, alike := range lo.PartitionBy(views, func(v *view) uint64 { return v.sum }) {
			alike[0].print(page, item, words.List(lo.Map(alike, func(v *view, _ int) v1.Reason { return v.Reason })))
		}
	}
}

func (v *view) print(page *terminal.Page, item Item, reasons string) {
	if v.count == 1 {
		what, why := v.describe(item, v.first[0])
		page.Hanging("  ", "    ", fmt.Sprintf("%s: %s throughout (%s)", reasons, what, why))
		return
	}
	page.Line(terminal.Plain, "  "+reasons+":")
	v.grid.print(page, "    ")
	page.Blank()
	rows := [][]string{{"FROM", "FOR", "LIMIT", "SET BY"}}
	for n, period := range v.first {
		what, why := v.describe(item, period)
		length := words.Span(period.End.Sub(period.Start))
		// The last period is cut off by the end of the timeline.
		if n == v.count-1 {
			length += "+"
		}
		rows = append(rows, []string{words.Moment(period.Start, period.Start.Location()), length, what, why})
	}
	page.Table("    ", rows)
	if more := v.count - maxEdges; more > 0 {
		page.Line(terminal.Plain, fmt.Sprintf("    and %d more, which -o json lists", more))
	}
}

func (v *view) describe(item Item, period Period) (what, why string) {
	switch period.Mode {
	case Disabled:
		return "disabled", v.DisabledBy
	case Unlimited:
		return "unlimited", "no active budget"
	case Invalid:
		return "blocked", words.Index(*period.BudgetIndex) + " is invalid"
	case Frozen:
		return "frozen", words.Index(*period.BudgetIndex)
	default:
		index := *period.BudgetIndex
		return fmt.Sprintf("%d at a time", *period.Limit), fmt.Sprintf("%s: %.20s", words.Index(index), item.Budgets[index].Nodes)
	}
}
