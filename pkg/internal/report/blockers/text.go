package blockers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/outages"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// These bound the text. JSON has the lists whole.
const (
	maxLists = 10
	maxItems = 20
	maxNodes = 100
)

// Print writes the counts, and then a list for each namespace or a row for each node.
func Print(page *terminal.Page, r *Report) {
	page.Prose("", r.headline()+r.sumUpOutages())
	if r.Nodes == nil {
		printLists(page, r)
	} else {
		printNodes(page, r)
	}
	page.Blank()
	for _, warning := range r.Warnings {
		page.Prose("Warning: ", warning)
	}
	r.PrintGaps(page)
	page.Prose("", "As of "+words.Moment(r.At, r.At.Location())+". "+
		outages.Unforeseen+", so a workload that is slow to start and has no PodDisruptionBudget can go down unlisted.")
}

func (r *Report) sumUpOutages() string {
	if len(r.Outages) == 0 {
		return ""
	}
	hint := lo.Ternary(r.Nodes == nil, ".", "; --by workload lists them.")
	return " " + words.Count(len(r.Outages), "workload") + " would go down" + hint
}

func (r *Report) headline() string {
	s, nodes := r.Summary, words.Count(r.Summary.Nodes, "node")
	switch {
	case s.Nodes == 0 && r.Namespace != "":
		return "Found no pod of the namespace " + r.Namespace + " on a node of the pools."
	case s.Nodes == 0:
		return "The pools have no nodes."
	case len(r.Items) == 0 && r.Namespace != "":
		return "Looked at " + nodes + ", and found nothing in the namespace " + r.Namespace + " that would hold one if it drifted now."
	case len(r.Items) == 0:
		return "Looked at " + nodes + ", and found nothing that would hold one if it drifted now."
	}
	var parts []string
	say := func(count int, text string) {
		if count > 0 {
			parts = append(parts, fmt.Sprint(count, " would ", text))
		}
	}
	// Without the NodeClaims, a node that is blocked cannot be told from one that is forced.
	say(s.Blocked, "be blocked until somebody acts"+lo.Ternary(r.Items[0].Forced == nil, " (or drained by force)", ""))
	say(s.Forced, "be drained by force")
	say(s.Delayed, "be delayed")
	return "Of " + nodes + ", if " + lo.Ternary(s.Nodes == 1, "it", "they") + " drifted now, " + words.List(parts) + "."
}

// printLists shares the room among the lists, so that one team's many items hide no other team.
func printLists(page *terminal.Page, r *Report) {
	itemsOf := lo.GroupBy(r.Items, func(item Item) string { return item.Namespace })
	outagesOf := lo.GroupBy(r.Outages, func(o outages.Outage) string { return o.Namespace })
	namespaces := lo.Union(
		lo.Map(r.Items, func(item Item, _ int) string { return item.Namespace }),
		lo.Map(r.Outages, func(o outages.Outage, _ int) string { return o.Namespace }),
	)
	shown, rest := lo.Slice(namespaces, 0, maxLists), lo.Slice(namespaces, maxLists, len(namespaces))
	for _, namespace := range shown {
		items, down, room := itemsOf[namespace], outagesOf[namespace], maxItems/len(shown)
		page.Blank()
		page.Line(terminal.Bold, lo.Ternary(namespace == "", "NodePools and nodes", "Namespace "+namespace))
		forOutages := min(len(down), max(room/2, room-len(items)))
		for i, item := range lo.Slice(items, 0, room-forOutages) {
			printItem(page, item, items[:i])
		}
		for _, outage := range down[:forOutages] {
			outage.Print(page, "")
		}
		if more := len(items) + len(down) - room; more > 0 {
			hint := lo.Ternary(namespace == "" || len(namespaces) == 1, "-o json lists all", "see -n "+namespace)
			page.Line(terminal.Plain, fmt.Sprintf("and %d more; %s", more, hint))
		}
	}
	if len(rest) > 0 {
		names := lo.Map(rest, func(namespace string, _ int) string { return cmp.Or(namespace, "the pools") })
		page.Blank()
		page.Prose("", "There is more in "+words.Some(names)+"; -n lists one namespace, and -o json all.")
	}
}

// printItem writes what also reads as Markdown in a ticket, and keeps the command on one line.
func printItem(page *terminal.Page, item Item, above []Item) {
	name, nodes := item.Workload, words.Count(len(item.Nodes), "node")
	switch {
	case item.Namespace == "":
		name = string(item.Kind)
	case name == "":
		name = words.Some(item.Objects)
	}
	if len(item.NodePools) > 0 {
		nodes += " of " + words.Some(item.NodePools)
	}
	page.Prose("- ", fmt.Sprintf("%s: %s would be %s.", name, nodes, item.fate()))
	page.Prose("  ", item.Message)
	if slices.ContainsFunc(above, func(other Item) bool { return other.Workload == item.Workload && other.Advice == item.Advice }) {
		page.Prose("  Fix: ", "As above.")
		return
	}
	item.PrintFix(page, "  Fix: ")
}

// fate is what becomes of the node.
func (b Blocker) fate() string {
	switch isForced := lo.FromPtr(b.Forced); {
	case b.Lasting && b.Forced == nil:
		return "blocked or drained by force"
	case b.Lasting:
		return lo.Ternary(isForced, "drained by force", "blocked")
	default:
		return lo.Ternary(isForced, "delayed or drained by force", "delayed")
	}
}

func printNodes(page *terminal.Page, r *Report) {
	if len(r.Nodes) == 0 {
		return
	}
	rows := [][]string{{"NODE", "NODEPOOL", "AGE", "OUTDATED", "EXPIRES", "HELD BY"}}
	for _, node := range lo.Slice(r.Nodes, 0, maxNodes) {
		row := []string{node.Name, "unknown", "unknown", "unknown", "unknown"}
		if node.Outdated != nil {
			expires := lo.Ternary(node.ExpiryTime.After(r.At), "in "+fleet.Roughly(node.ExpiryTime.Sub(r.At)), "expired")
			row = []string{
				node.Name, node.NodePool, fleet.Roughly(r.At.Sub(node.CreationTime)), lo.Ternary(*node.Outdated, "yes", "no"),
				lo.Ternary(node.ExpiryTime.IsZero(), "never", expires),
			}
		}
		rows = append(rows, append(row, heldByCell(node)))
	}
	page.Blank()
	page.Table("", rows)
	if more := len(r.Nodes) - maxNodes; more > 0 {
		page.Line(terminal.Plain, "and "+words.Count(more, "more node")+"; name a pool, or use -o json")
	}
}

func heldByCell(node *Node) string {
	if len(node.HeldBy) == 0 {
		return "-"
	}
	first := node.HeldBy[0]
	text := strings.TrimSpace(string(first.Kind) + " " + words.Some(lo.Without(first.Objects, node.Name, node.NodePool)))
	text += " (" + first.fate() + ")"
	if more := len(node.HeldBy) - 1; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}
