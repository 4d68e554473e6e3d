package fleet

import (
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

const width = 100

// PrintTable writes a header and a row for each line.
func PrintTable(page *terminal.Page, lines []Line, now time.Time) {
	for _, row := range Table(lines, now, nil) {
		page.Line(terminal.Plain, row)
	}
}

// Table keeps within 100 columns by leaving out objects and, for long names, the alignment. It cuts no name.
// A pool's bar, if it has one, goes before its progress.
func Table(lines []Line, now time.Time, bars map[string]string) (table []string) {
	rows := [][]string{{"NAME", "ROLLOUT", "PROGRESS", "DRIFT", "WHEN", "CAUSE"}}
	for _, line := range lines {
		rows = append(rows, []string{line.Name, string(line.State), bars[line.Name] + progressCell(line), driftCell(line), whenCell(line, now), line.Cause})
	}
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], len(cell))
		}
	}
	for i, row := range rows {
		text := layOut(row, widths, "  ")
		if len(text) > width {
			text = layOut(row, make([]int, len(row)), " ")
		}
		if i > 0 {
			text = withObjects(text, lines[i-1])
		}
		table = append(table, text)
	}
	return table
}

// Brief says what the line's row does, for where there is no header.
func (l Line) Brief(now time.Time) string {
	cells := []string{string(l.State), progressCell(l), "drift " + driftCell(l), whenCell(l, now), withObjects(l.Cause, l)}
	return l.Name + ": " + strings.Join(lo.Without(cells, "", "-", "drift -"), ", ")
}

func layOut(row []string, widths []int, gap string) (text string) {
	last := len(row) - 1
	for i, cell := range row[:last] {
		text += fmt.Sprintf("%-*s%s", widths[i], cell, gap)
	}
	return text + row[last]
}

func withObjects(text string, line Line) string {
	if len(line.Objects) == 0 || line.Objects[0] == line.Name {
		return text
	}
	longer := text + " " + line.Objects[0]
	if len(line.Objects) > 1 {
		longer += ", ..."
	}
	if len(longer) > width {
		return text
	}
	return longer
}

func progressCell(line Line) string {
	switch {
	case line.Replaced != nil:
		return fmt.Sprintf("%d/%d", *line.Replaced, *line.Replaced+line.Outdated)
	case line.Outdated > 0:
		return fmt.Sprintf("%d left", line.Outdated)
	case line.Stuck > 0:
		return fmt.Sprintf("%d stuck", line.Stuck)
	default:
		return "-"
	}
}

func driftCell(line Line) string {
	switch line.DriftState {
	case v1.StateZeroBudget:
		return "frozen"
	case v1.StateUnlimited:
		return "no limit"
	case v1.StateNoNodes:
		return "-"
	}
	if line.DriftAllowed == nil {
		return "unknown"
	}
	return fmt.Sprintf("%d more", *line.DriftAllowed)
}

func whenCell(line Line, now time.Time) string {
	switch {
	case !line.ExpiryTime.IsZero():
		return "expiry in " + Roughly(line.ExpiryTime.Sub(now))
	case line.Cause == CauseExpiryWave:
		return "expiry in " + Roughly(line.ExpiryWave.StartTime.Sub(now))
	case !line.OpenTime.IsZero() && line.State != v1.RolloutProgressing:
		return "opens in " + Roughly(line.OpenTime.Sub(now))
	case !line.EndTime.IsZero():
		return "ends in " + Roughly(line.EndTime.Sub(now))
	case line.State == v1.RolloutWaiting:
		return "no end"
	default:
		return "-"
	}
}

// Roughly gives a span in minutes or, from a day up, in hours.
func Roughly(d time.Duration) string {
	if d >= 24*time.Hour {
		return words.Span(d.Round(time.Hour))
	}
	return words.Span(max(time.Minute, d.Round(time.Minute)))
}
