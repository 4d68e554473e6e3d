package estimate

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/forecast"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// Print writes the scenarios of each pool side by side.
func Print(page *terminal.Page, r *Estimates) {
	for _, item := range r.Items {
		page.Spans(terminal.Span{Color: terminal.Bold, Text: item.Name}, terminal.Span{Text: ": " + subject(item)})
		if item.Nodes > 0 && len(item.Scenarios) > 0 {
			scenarios(page, item, r)
			remarks(page, item)
		}
		page.Blank()
	}
	r.PrintGaps(page)
	page.Prose("", fmt.Sprintf("These are the best cases, starting %s, if %s.",
		words.Moment(r.From, r.From.Location()), r.Assumptions[0]))
}

func subject(item Estimate) string {
	switch size := item.NodesBasis.Size(item.Nodes); {
	case item.Nodes == 0:
		return "no nodes to replace"
	case len(item.Scenarios) == 0:
		return "no pace has been measured yet; set --per-node"
	case item.OnlyOutdated:
		return fmt.Sprintf("replacing the %d drifted of %s", item.ToReplace, size)
	default:
		return "replacing all " + size
	}
}

func scenarios(page *terminal.Page, item Estimate, r *Estimates) {
	rows := [][]string{{"BUDGET", "AT A TIME", "TAKES", "DONE"}}
	for _, s := range item.Scenarios {
		atATime, takes, done := strconv.Itoa(int(s.AtATime)), "over a year", s.Why
		if s.Unlimited {
			atATime += " (no limit)"
		}
		if s.FinishTime != nil {
			takes, done = words.Span(s.FinishTime.Sub(r.From)), words.Moment(*s.FinishTime, r.From.Location())
			if len(s.SlowedBy) > 0 {
				takes, done = "at least "+takes, done+" or later"
			}
		} else if item.Hold != nil {
			takes = "no end"
		}
		rows = append(rows, []string{s.Budget, atATime, takes, done})
	}
	page.Table("  ", rows)
}

func remarks(page *terminal.Page, item Estimate) {
	if item.Hold != nil {
		page.Prose("  ", item.Hold.Message+" No budget helps until that is changed; see explain.")
	}
	slowedBy := lo.FlatMap(item.Scenarios, func(s forecast.Scenario, _ int) []string { return s.SlowedBy })
	for _, sentence := range lo.Uniq(slowedBy) {
		page.Prose("  ", sentence)
	}
	if item.PerNodeBasis == forecast.PaceMeasured || item.PerNodeBasis == forecast.PaceRecorded {
		page.Prose("  ", "The controller has measured "+words.Span(item.PerNode())+" for a node of this pool.")
	}
	if slices.ContainsFunc(item.Scenarios, func(s forecast.Scenario) bool { return s.Unlimited }) {
		page.Prose("  ", "At times no budget limits drift, and then all the nodes go at once; see lint.")
	}
	switch {
	case len(item.TriedInPlaceOf) > 0:
		replaced := words.List(lo.Map(item.TriedInPlaceOf, func(index int32, _ int) string { return words.Index(index) }))
		page.Prose("  ", "Each value is tried as the nodes of "+replaced+"; all else stays as it is.")
	case len(item.Scenarios) > 1:
		page.Prose("  ", "Each value is tried as one more budget, without a schedule.")
	}
}
