package timeline

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
)

const (
	cellsPerDay = 48
	dayLayout   = "Mon 01-02"
	// step is the finest unit in which zones differ from UTC, so no step lies across two cells.
	step = 15 * time.Minute
)

// mark is how a cell looks, and what that means.
type mark struct {
	sign    rune
	color   terminal.Color
	meaning string
}

var (
	mixed = mark{'/', terminal.Plain, "changes within the half hour"}
	marks = map[Mode]mark{
		Frozen:    {'.', terminal.Red, "frozen"},
		Invalid:   {'!', terminal.Red, "blocked by an invalid budget"},
		Unlimited: {'U', terminal.Yellow, "unlimited"},
	}
)

// grid has a row for each day and a cell for each half hour on the clock. An hour that the clocks
// skip stays blank, and one that they repeat shows both passes.
type grid struct {
	rows []*row
	// letters stand for the limits that do not fit in a cell.
	letters []int32
}

type row struct {
	day   time.Time
	cells [cellsPerDay]mark
}

func (g *grid) add(period Period) {
	m := g.markOf(period)
	for at := period.Start; at.Before(period.End); at = at.Truncate(step).Add(step) {
		if len(g.rows) == 0 || g.rows[len(g.rows)-1].day.Weekday() != at.Weekday() {
			g.rows = append(g.rows, &row{day: at})
		}
		hour, minute, _ := at.Clock()
		if cell := &g.rows[len(g.rows)-1].cells[hour*2+minute/30]; *cell == (mark{}) {
			*cell = m
		} else if *cell != m {
			*cell = mixed
		}
	}
}

func (g *grid) markOf(period Period) mark {
	if period.Mode != Limited {
		return marks[period.Mode]
	}
	// There is a letter for each of the 50 budgets that a pool can have.
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTVWXYZ"
	sign := '0' + *period.Limit
	if *period.Limit > 9 {
		if !slices.Contains(g.letters, *period.Limit) {
			g.letters = append(g.letters, *period.Limit)
		}
		sign = rune(alphabet[slices.Index(g.letters, *period.Limit)%len(alphabet)])
	}
	return mark{sign, terminal.Green, strconv.Itoa(int(*period.Limit)) + " at a time"}
}

func (g *grid) print(page *terminal.Page, lead string) {
	hours := lo.Map(lo.RangeWithSteps(0, 24, 3), func(hour, _ int) string { return fmt.Sprintf("%02d    ", hour) })
	page.Line(terminal.Plain, lead+strings.Repeat(" ", len(dayLayout)+2)+strings.Join(hours, "")+"24")
	legend := map[rune]string{}
	for _, r := range g.rows {
		spans := []terminal.Span{{Text: lead + r.day.Format(dayLayout) + " |"}}
		for _, cell := range r.cells {
			legend[cell.sign] = cell.meaning
			if last := &spans[len(spans)-1]; last.Color == cell.color {
				last.Text += string(max(cell.sign, ' '))
			} else {
				spans = append(spans, terminal.Span{Color: cell.color, Text: string(max(cell.sign, ' '))})
			}
		}
		page.Spans(append(spans, terminal.Span{Text: "|"})...)
	}
	delete(legend, 0)
	entries := lo.Map(slices.Sorted(maps.Keys(legend)), func(sign rune, _ int) string { return fmt.Sprintf("[%c] %s", sign, legend[sign]) })
	page.Prose(lead, strings.Join(entries, ", "))
}
