package history

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/past"
	"github.com/disruptionstatus/disruption-status/pkg/internal/rollout"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

const maxChanges = 5

// outage is one of a workload, with the nodes whose records have it.
type outage struct {
	v1.Workload
	nodes []string
}

// printOutages puts the longest first, and before them those that have not ended.
func printOutages(page *terminal.Page, r *Report) {
	var all []*outage
	byStart := map[string]*outage{}
	for _, item := range r.Items {
		for _, w := range lo.Filter(item.Workloads, func(w v1.Workload, _ int) bool { return w.Outage != nil }) {
			key := w.String() + words.Stamp(w.Outage.StartTime.Time)
			if byStart[key] == nil {
				byStart[key] = &outage{Workload: w}
				all = append(all, byStart[key])
			}
			byStart[key].nodes = append(byStart[key].nodes, cmp.Or(item.NodeName, item.NodeClaim))
		}
	}
	if len(all) == 0 {
		if r.Source != past.FromEvents && slices.ContainsFunc(r.Items, func(item v1.Record) bool { return len(item.Workloads) > 0 }) {
			page.Blank()
			page.Prose("", "These records show no workload that lost its last Ready pod.")
		}
		return
	}
	hasEnded := func(o *outage) int { return lo.Ternary(o.IsDown(), 0, 1) }
	slices.SortStableFunc(all, func(a, b *outage) int {
		return cmp.Or(hasEnded(a)-hasEnded(b), cmp.Compare(past.Downtime(b.Outage, r.At), past.Downtime(a.Outage, r.At)))
	})
	rows := [][]string{{"WENT DOWN", "AT", "FOR", "WITH NODE"}}
	for _, o := range lo.Slice(all, 0, maxWorkloads) {
		rows = append(rows, []string{
			o.String(), o.Outage.StartTime.In(r.At.Location()).Format("Jan 02 15:04:05"),
			past.DescribeDowntime(o.Outage, r.At), words.Some(o.nodes),
		})
	}
	page.Blank()
	table(page, rows, len(all), "outage")
}

// printChanges names each edit once, the latest first.
func printChanges(page *terminal.Page, r *Report) {
	changes := lo.FilterMap(r.Items, func(item v1.Record, _ int) (string, bool) {
		return rollout.DescribeChange(lo.FromPtr(item.Change)), item.Change != nil
	})
	distinct, nodes := lo.Uniq(changes), lo.CountValues(changes)
	if len(distinct) > 0 {
		page.Blank()
	}
	for _, change := range lo.Slice(distinct, 0, maxChanges) {
		page.Prose("Changed: ", change+" "+words.Count(nodes[change], "node")+" went for it.")
	}
	if more := len(distinct) - maxChanges; more > 0 {
		page.Line(terminal.Plain, "and "+words.Count(more, "more change")+"; -o json lists all")
	}
}
