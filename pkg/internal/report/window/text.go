package window

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/samber/lo"
	"go.yaml.in/yaml/v3"

	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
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
		for _, name := range b.unknownNames() {
			// JSON on one line is YAML too.
			lines = append(lines, fmt.Sprintf("      %s: %s", key(name), lo.Must(json.Marshal(b.Unknown[name]))))
		}
	}
	for _, line := range lines {
		page.Line(terminal.Plain, line)
	}
}

// key quotes a name that YAML would not read as it stands.
func key(name string) string {
	if encoded, _ := yaml.Marshal(name); string(encoded) == words.Escape(name)+"\n" {
		return name
	}
	return strconv.Quote(name)
}
