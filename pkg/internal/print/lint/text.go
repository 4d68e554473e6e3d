// Package lint renders lint's report.
package lint

import (
	"fmt"

	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/lint"
	"github.com/disruptionstatus/disruption-status/pkg/internal/print/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

var colors = map[lint.Severity]terminal.Color{lint.SeverityError: terminal.Red, lint.SeverityWarning: terminal.Yellow}

// Report writes the findings and a summary.
func Report(page *terminal.Page, report *lint.Report) {
	Findings(page, report.Findings)
	page.Line(terminal.Plain, summary(report))
}

// Findings writes each finding, with a blank line after it.
func Findings(page *terminal.Page, findings []lint.Finding) {
	for _, f := range findings {
		subject := f.NodePool + ": "
		if f.Origin != "" {
			subject = f.Origin + ": " + subject
		}
		page.Spans(
			terminal.Span{Color: terminal.Bold, Text: subject},
			terminal.Span{Color: colors[f.Severity], Text: fmt.Sprintf("%s: %s", f.Severity, f.Code)},
		)
		page.Prose("  ", f.Message)
		page.Prose("  Fix: ", f.Fix)
		page.Blank()
	}
}

func summary(report *lint.Report) string {
	text := "No findings"
	if len(report.Findings) > 0 {
		text = words.Count(len(report.Findings), "finding")
	}
	text += " in " + words.Count(report.NodePools, "NodePool")
	if report.Ignored > 0 {
		text += fmt.Sprintf("; %d ignored by annotation", report.Ignored)
	}
	return text + "."
}
