package fleet

import (
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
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
		rows = append(rows, []string{line.Name, string(line.State), bars[line.Name] + progressCell(line),
			driftCell(line), whenCell(line, now), causeCell(line)})
	}
	for i, text := range terminal.Align(rows) {
		if len(text) > width {
			text = strings.Join(rows[i], " ")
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
	cells := []string{string(l.State), progressCell(l), "drift " + driftCell(l), whenCell(l, now),
		withObjects(causeCell(l), l)}
	return l.Name + ": " + strings.Join(lo.Without(cells, "", "-", "drift -"), ", ")
}

func withObjects(text string, line Line) string {
	object := line.FirstObject()
	if longer := text + " " + object; object != "" && len(longer) <= width {
		return longer
	}
	return text
}

// progressCell adds nothing to a stall, which calls for a person already.
func progressCell(line Line) string {
	var parts []string
	if line.Replaced != nil {
		parts = append(parts, fmt.Sprintf("%d/%d", *line.Replaced, *line.Replaced+line.Outdated))
	} else if line.Outdated > 0 {
		parts = append(parts, fmt.Sprintf("%d left", line.Outdated))
	}
	if line.Stuck > 0 && line.State != v1.RolloutStalled {
		parts = append(parts, fmt.Sprintf("%d stuck", line.Stuck))
	}
	return lo.CoalesceOrEmpty(words.Commas(parts), "-")
}

// causeCell also has whatever fails a check that no other cell shows. The cause comes last, before its objects.
func causeCell(line Line) string {
	var faults []string
	if line.DriftState == v1.StateInvalidBudget && line.State != v1.RolloutStalled {
		faults = append(faults, string(v1.StateInvalidBudget))
	}
	if line.NotReady && line.State != v1.RolloutStalled {
		faults = append(faults, string(v1.HoldNodePoolNotReady))
	}
	return words.Commas(lo.Compact(append(lo.Without(faults, line.Cause), line.Cause)))
}

func driftCell(line Line) string {
	switch line.DriftState {
	case v1.StateZeroBudget:
		return "frozen"
	case v1.StateUnlimited:
		return "no limit"
	case v1.StateNoNodes, v1.StateDisabled:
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
