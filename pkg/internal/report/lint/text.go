package lint

import (
	"fmt"

	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

var colors = map[Severity]terminal.Color{SeverityError: terminal.Red, SeverityWarning: terminal.Yellow}

// Print writes the findings, what was not checked, and a summary. It only counts the errors.
func Print(page *terminal.Page, report *Report) {
	for _, f := range report.Findings {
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
	for _, skip := range report.Skipped {
		page.Spans(terminal.Span{Color: terminal.Bold, Text: skip.Origin + ": "}, terminal.Span{Text: "not checked"})
		page.Prose("  ", skip.Message)
		// A command stays on one line, so that it can be copied.
		if skip.Command.Line != "" {
			page.Line(terminal.Plain, "  "+skip.Command.String())
		}
		page.Blank()
	}
	page.Line(terminal.Plain, summary(report))
}

func summary(report *Report) string {
	text := "No findings"
	if len(report.Findings) > 0 {
		text = words.Count(len(report.Findings), "finding")
	}
	var checked []string
	if report.NodePools > 0 || report.Patches == 0 {
		checked = append(checked, words.Count(report.NodePools, "NodePool"))
	}
	if report.Patches == 1 {
		checked = append(checked, "1 patch")
	} else if report.Patches > 1 {
		checked = append(checked, fmt.Sprintf("%d patches", report.Patches))
	}
	text += " in " + words.List(checked)
	if len(report.Errors) > 0 {
		text += "; " + words.Count(len(report.Errors), "error")
	}
	if len(report.Skipped) > 0 {
		text += fmt.Sprintf("; %d not checked", len(report.Skipped))
	}
	if report.Ignored > 0 {
		text += fmt.Sprintf("; %d ignored by annotation", report.Ignored)
	}
	return text + "."
}
