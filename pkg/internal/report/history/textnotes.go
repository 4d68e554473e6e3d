package history

import (
	"slices"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/past"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// consequences are those that differ from the other commands'.
var consequences = map[snapshot.Source]string{
	snapshot.SourceEvents: "Karpenter's events could not be read, so a node may have gone without a record",
	snapshot.SourceNodes: "NodeClaims could not be read, so a node may have gone without a record, and one that " +
		"shows as draining may be gone",
}

// printNotes says what the tables do not show, and what is not known.
func printNotes(page *terminal.Page, r *Report) {
	note := func(applies bool, text string) {
		if applies {
			page.Prose("", text)
		}
	}
	hasWorkload := func(is func(v1.Workload) bool) bool {
		return slices.ContainsFunc(r.Items, func(item v1.Record) bool { return slices.ContainsFunc(item.Workloads, is) })
	}
	if left := remaining(r.Items); len(left) > 0 {
		page.Prose("Not moved: ", "pods of "+words.Some(left)+" are still on a node that is draining. Its record can be "+
			"two minutes behind.")
	}
	note(hasWorkload(func(w v1.Workload) bool { return w.Stopped }),
		"A pod that was stopped tolerates karpenter.sh/disrupted, so it got no eviction and ran until its node was gone.")
	note(hasWorkload(v1.Workload.IsDown), "An outage also shows no end if its workload was deleted or scaled to zero.")
	note(slices.ContainsFunc(r.Items, func(item v1.Record) bool { return item.Cause == v1.CauseDeleted }),
		"Deleted means only that nothing showed another cause.")
	printUnread(page, r)
	if r.Source == past.FromEvents {
		page.Prose("", "There are no DisruptionRecords, so this is from Karpenter's events, which last about an hour "+
			"and tell only of some pods.")
		return
	}
	note(len(r.Unrecorded) > 0, "There is no record of "+words.Count(len(r.Unrecorded), "node")+
		", so those rows are from Karpenter's events, which last about an hour.")
	note(len(r.Ahead) > 0, "The times of "+words.Some(r.Ahead)+" are in the future, so the record or a clock is wrong.")
	note(r.Partial > 0, "Of "+words.Count(r.Partial, "node")+", not all pods and outages are known.")
	note(r.Unwatched > 0, "The controller was not watching for part of the time in which "+
		words.Count(r.Unwatched, "node")+" went, so an outage or a forced pod may be missing, and times may be off.")
	note(!r.StoppedTime.IsZero(), "No controller has run since "+words.Relative(r.StoppedTime, r.At)+
		", so the records tell nothing of what came later, not even that an outage has ended.")
	note(!r.OldestTime.IsZero(), "The records reach back to "+words.Relative(r.OldestTime, r.At)+
		". They can lack nodes that went while no controller was recording.")
}

func remaining(items []v1.Record) (names []string) {
	for _, item := range items {
		for _, w := range item.Workloads {
			if past.MovedPods(item, w) < w.Pods {
				names = append(names, w.String())
			}
		}
	}
	return lo.Uniq(names)
}

func printUnread(page *terminal.Page, r *Report) {
	own, usual := lo.FilterReject(r.Unread, func(u snapshot.Unread, _ int) bool { return consequences[u.Source] != "" })
	fleet.Gaps{Unread: usual}.PrintGaps(page)
	for _, u := range own {
		page.Prose("Not shown: ", consequences[u.Source]+" ("+u.Error+").")
	}
	if len(r.Unreadable) > 0 {
		page.Prose("Not shown: ", "DisruptionRecord "+words.Some(r.Unreadable)+", where the startTime is missing or a "+
			"value cannot be read. A time must have the form 2026-03-02T09:00:00Z.")
	}
}
