package outages

import (
	"fmt"

	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// Describe says who would go down, and why.
func (o Outage) Describe() string {
	nodes := words.Count(len(o.Nodes), "node")
	if len(o.NodePools) > 0 {
		nodes += " of " + words.Some(o.NodePools)
	}
	return fmt.Sprintf("%s would go down with %s (%s). %s", o.Workload, nodes, o.Kind, o.Message)
}

// Print writes an item of a list that also reads as Markdown.
func (o Outage) Print(page *terminal.Page, indent string) {
	page.Prose(indent+"- ", o.Describe())
	o.PrintFix(page, indent+"  Fix: ")
}
