package history

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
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
	printNotes(page, r)
}

func printItems(page *terminal.Page, r *Report) {
	rows := [][]string{{"WHEN", "NODEPOOL", "NODE", "CAUSE", "LIFETIME", "MOVED"}}
	for _, item := range lo.Slice(r.Items, 0, maxItems) {
		when := item.LastTime().In(r.At.Location()).Format("Jan 02 15:04")
		if !item.HasEnded() && slices.Contains(r.Draining, item.NodeClaim) {
			when = "draining"
		}
		rows = append(rows, []string{
			when, cmp.Or(item.NodePool, "-"), cmp.Or(item.NodeName, item.NodeClaim),
			past.Why(item), cmp.Or(item.Lifetime, "-"), moved(item),
		})
	}
	table(page, rows, len(r.Items), "node")
}

func moved(item v1.Record) string {
	gone := lo.Filter(item.Workloads, func(w v1.Workload, _ int) bool { return past.MovedPods(item, w) > 0 })
	switch {
	case len(gone) > 0:
	case item.WorkloadsPartial:
		return "unknown"
	default:
		return lo.Ternary(item.HasPodsLeft(), "nothing yet", "nothing")
	}
	first := gone[0]
	text := first.Namespace + "/" + first.Name
	if first.Forced || first.Stopped {
		text += lo.Ternary(first.Forced, " (forced)", " (stopped)")
	}
	if more := len(gone) - 1; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

// printWorkloads puts those that were not evicted first, since a list that is cut must not hide them.
func printWorkloads(page *terminal.Page, r *Report) {
	if len(r.Workloads) == 0 {
		return
	}
	harmed, evicted := lo.FilterReject(r.Workloads, func(w *past.Moved, _ int) bool { return w.Forced || w.Stopped })
	rows := [][]string{{"WORKLOAD", "PODS", "FORCED", "LAST MOVED"}}
	for _, w := range lo.Slice(append(harmed, evicted...), 0, maxWorkloads) {
		forced := lo.If(w.Forced, "yes").ElseIf(w.Stopped, "stopped").Else("no")
		last := words.Span(r.At.Sub(w.LastTime)) + " ago" + lo.Ternary(w.MayBeLater, " or later", "")
		rows = append(rows, []string{w.String(), fmt.Sprint(w.Pods), forced, last})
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
