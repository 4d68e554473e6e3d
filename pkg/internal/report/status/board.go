package status

import (
	"strings"
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
)

const barLength = 10

// Board keeps the table current on a terminal.
type Board struct {
	Screen *terminal.Screen

	last *Report
	// peaks has the most outdated nodes that each open rollout was seen with.
	peaks map[string]int32
}

// Show replaces the table.
func (b *Board) Show(report *Report) {
	peaks := map[string]int32{}
	for _, item := range report.Items {
		if item.Outdated > 0 {
			peaks[item.Name] = max(b.peaks[item.Name], item.Outdated)
		}
	}
	b.last, b.peaks = report, peaks
	b.Screen.Draw(b.print)
}

// ShowOutage keeps the last table, and says how old it is.
func (b *Board) ShowOutage(cause error, _ time.Time) {
	b.Screen.Draw(func(page *terminal.Page) {
		page.Line(terminal.Yellow, "Trying again: "+firstLine(cause))
		if b.last != nil {
			page.Line(terminal.Yellow, "As of "+b.last.At.Format(timeOfDay)+":")
			b.print(page)
		}
	})
}

func (b *Board) print(page *terminal.Page) {
	lines, bars := b.last.Lines(), map[string]string{}
	for _, line := range lines {
		bars[line.Name] = b.bar(line)
	}
	table := fleet.Table(lines, b.last.At, bars)
	page.Line(terminal.Bold, table[0])
	for i, line := range lines {
		page.Line(colorOf(line), table[i+1])
	}
	printNotes(page, b.last)
}

// bar counts from the start of the watch where no controller has counted from that of the rollout.
func (b *Board) bar(line fleet.Line) string {
	if line.Outdated <= 0 {
		return ""
	}
	replaced := int(b.peaks[line.Name] - line.Outdated)
	if line.Replaced != nil {
		replaced = max(0, int(*line.Replaced))
	}
	filled := barLength * replaced / (replaced + int(line.Outdated))
	return "[" + strings.Repeat("#", filled) + strings.Repeat("-", barLength-filled) + "] "
}

func colorOf(line fleet.Line) terminal.Color {
	switch {
	case line.IsFailing():
		return terminal.Red
	case line.Lasting || line.State == v1.RolloutWaiting:
		return terminal.Yellow
	case line.State == v1.RolloutProgressing:
		return terminal.Green
	default:
		return terminal.Plain
	}
}
