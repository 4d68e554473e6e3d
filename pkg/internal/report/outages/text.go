package outages

import (
	"fmt"

	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// Print writes an item of a list that also reads as Markdown.
func (o Outage) Print(page *terminal.Page, indent string) {
	nodes := words.Count(len(o.Nodes), "node")
	if len(o.NodePools) > 0 {
		nodes += " of " + words.Some(o.NodePools)
	}
	page.Prose(indent+"- ", fmt.Sprintf("%s would go down with %s (%s). %s", o.Workload, nodes, o.Kind, o.Message))
	o.PrintFix(page, indent+"  Fix: ")
}
