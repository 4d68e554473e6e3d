package lint

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
)

var (
	levels = map[Severity]string{SeverityError: "error", SeverityWarning: "warning", SeverityNote: "notice"}

	messageEscapes  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	propertyEscapes = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// GitHub writes the workflow commands by which GitHub Actions annotates the lines of a pull request.
func GitHub(page *terminal.Page, report *Report) {
	for _, e := range report.Errors {
		annotate(page, "error", e.Location, "Refused", e.Message)
	}
	for _, f := range report.Findings {
		annotate(page, levels[f.Severity], f.Location, string(f.Code), fmt.Sprintf("NodePool %q: %s\nFix: %s", f.NodePool, f.Message, f.Fix))
	}
	for _, skip := range report.Skipped {
		annotate(page, "notice", skip.Location, "Not checked", skip.Why)
	}
	page.Line(terminal.Plain, summary(report))
}

func annotate(page *terminal.Page, level string, at snapshot.Location, title, message string) {
	var place string
	if at.File != "" && at.File != snapshot.StandardInput {
		place = "file=" + propertyEscapes.Replace(filepath.ToSlash(filepath.Clean(at.File))) + ","
		if at.Line > 0 {
			place += fmt.Sprintf("line=%d,", at.Line)
		}
	}
	page.Line(terminal.Plain, fmt.Sprintf("::%s %stitle=%s::%s", level, place, title, messageEscapes.Replace(message)))
}
