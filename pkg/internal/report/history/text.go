package history

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/past"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// These bound the text. JSON has the lists whole.
const (
	maxItems     = 20
	maxPools     = 10
	maxWorkloads = 10
)

// Print writes the nodes, the edits behind them, the workloads that went down or moved, and a line for each pool.
func Print(page *terminal.Page, r *Report) {
	zone := r.At.Location()
	switch {
	case len(r.Items) > 0:
		printItems(page, r)
		printChanges(page, r)
		printOutages(page, r)
		printWorkloads(page, r)
		printSummary(page, r)
	case r.Namespace != "":
		page.Prose("", "No node is known to have moved a pod of "+r.Namespace+" since "+words.Moment(r.Since, zone)+".")
	default:
		page.Prose("", "No such node is known to have gone since "+words.Moment(r.Since, zone)+".")
	}
	page.Blank()
	fleet.Gaps{Unread: r.Unread}.PrintGaps(page)
	if r.Source == past.FromEvents {
		page.Prose("", "There are no DisruptionRecords, so this is from Karpenter's events, which last about an hour and tell only of some pods.")
		return
	}
	if r.Partial > 0 {
		page.Prose("", "Of "+words.Count(r.Partial, "node")+", some pods may have gone before they could be listed.")
	}
	page.Prose("", "The records reach back to "+words.Relative(r.OldestTime, r.At)+".")
}

func printItems(page *terminal.Page, r *Report) {
	rows := [][]string{{"WHEN", "NODEPOOL", "NODE", "CAUSE", "LIFETIME", "MOVED"}}
	for _, item := range lo.Slice(r.Items, 0, maxItems) {
		rows = append(rows, []string{
			item.Start().In(r.At.Location()).Format("Jan 02 15:04"), cmp.Or(item.NodePool, "-"), cmp.Or(item.NodeName, item.NodeClaim),
			past.Why(item), cmp.Or(item.Lifetime, "-"), moved(item),
		})
	}
	table(page, rows, len(r.Items), "node")
}

func moved(item v1.Record) string {
	if len(item.Workloads) == 0 {
		return lo.Ternary(item.WorkloadsPartial, "unknown", "nothing")
	}
	first := item.Workloads[0]
	text := first.Namespace + "/" + first.Name + lo.Ternary(first.Forced, " (forced)", "")
	if more := len(item.Workloads) - 1; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

// printWorkloads puts the forced first, since a list that is cut must not hide them.
func printWorkloads(page *terminal.Page, r *Report) {
	if len(r.Workloads) == 0 {
		return
	}
	forced, evicted := lo.FilterReject(r.Workloads, func(w *past.Moved, _ int) bool { return w.Forced })
	rows := [][]string{{"WORKLOAD", "PODS", "FORCED", "LAST MOVED"}}
	for _, w := range lo.Slice(append(forced, evicted...), 0, maxWorkloads) {
		rows = append(rows, []string{w.String(), fmt.Sprint(w.Pods), lo.Ternary(w.Forced, "yes", "no"), words.Span(r.At.Sub(w.LastTime)) + " ago"})
	}
	page.Blank()
	table(page, rows, len(r.Workloads), "workload")
}

func printSummary(page *terminal.Page, r *Report) {
	rows := [][]string{{"NODEPOOL", "NODES", "MEDIAN LIFETIME", "CAUSES"}}
	for _, s := range lo.Slice(r.Summary, 0, maxPools) {
		causes := slices.SortedFunc(maps.Keys(s.Causes), func(a, b v1.Cause) int { return cmp.Or(s.Causes[b]-s.Causes[a], cmp.Compare(a, b)) })
		median := "-"
		if s.MedianLifetimeSeconds != nil {
			median = words.Span(time.Duration(*s.MedianLifetimeSeconds) * time.Second)
		}
		counts := lo.Map(causes, func(cause v1.Cause, _ int) string { return fmt.Sprint(s.Causes[cause], " ", cause) })
		rows = append(rows, []string{cmp.Or(s.NodePool, "-"), fmt.Sprint(s.Nodes), median, words.Commas(counts)})
	}
	page.Blank()
	table(page, rows, len(r.Summary), "pool")
}

func table(page *terminal.Page, rows [][]string, total int, noun string) {
	page.Table("", rows)
	if more := total - (len(rows) - 1); more > 0 {
		page.Line(terminal.Plain, "and "+words.Count(more, "more "+noun)+"; -o json lists all")
	}
}
