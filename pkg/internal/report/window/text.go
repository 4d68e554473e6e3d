package window

import (
	"fmt"

	"github.com/disruptionstatus/disruption-status/pkg/internal/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

// Print writes the patch as people would, with the notes as comments.
func Print(page *terminal.Page, p *Plan) {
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
