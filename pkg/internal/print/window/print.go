// Package window renders the budgets that window and freeze write.
package window

import (
	"fmt"

	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/window"
	"github.com/disruptionstatus/disruption-status/pkg/internal/print/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

// Plan writes the patch as people would, with the notes as comments.
func Plan(page *terminal.Page, p *window.Plan) {
	for _, note := range p.Notes {
		page.Hanging("# ", "#   ", note)
	}
	lines := []string{"spec:", "  disruption:", "    budgets:"}
	for _, b := range p.Spec.Disruption.Budgets {
		lines = append(lines, fmt.Sprintf("    - nodes: %q", b.Nodes))
		if b.Reasons != nil {
			lines = append(lines, "      reasons: ["+words.Commas(b.Reasons)+"]")
		}
		if b.Schedule != nil {
			lines = append(lines, fmt.Sprintf("      schedule: %q # UTC", *b.Schedule), "      duration: "+*b.Duration)
		}
	}
	for _, line := range lines {
		page.Line(terminal.Plain, line)
	}
}
