package window

import (
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget/calendar"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// limits are a plan's budgets but for the freezes around its windows.
type limits struct {
	kept, added []snapshot.Budget
	notes       []string
}

// ownLimits are for a request without a pool. Where it takes nothing from the window, the default is
// left without reasons, and so also covers any that a later Karpenter adds.
func (r Request) ownLimits(limit *budget.Budget, local *week) limits {
	named, rest := snapshot.Budget{Nodes: limit.Nodes, Reasons: r.Reasons}, snapshot.Budget{Nodes: snapshot.DefaultNodes}
	note := fmt.Sprintf("Allows %s, %s at a time, %s %s.", words.List(r.Reasons), limit.Nodes, local, r.Zone)
	others := lo.Without(r.allReasons(), r.Reasons...)
	if len(others) > 0 {
		note += fmt.Sprintf(" Keeps Karpenter's default of %s, at all times, for %s.", rest.Nodes, words.List(others))
	}
	standard := budget.NewBudget(rest)
	excess := func(nodes int32) int32 { return limit.Limit(nodes) - standard.Limit(nodes) }
	added := []snapshot.Budget{named, rest}
	switch {
	case excess(1) == 0 && excess(100) == 0:
		added = []snapshot.Budget{rest}
	case len(others) == 0:
		added = []snapshot.Budget{named}
	case excess(1) > 0 || excess(100) > 0:
		added[1].Reasons = others
	}
	return limits{added: added, notes: []string{note}}
}

func (r Request) allReasons() []v1.Reason {
	return budget.NewPolicy(snapshot.Spec{}, 0, r.BudgetedRepair).Reasons
}

func (r Request) limitsOfPool(limit *budget.Budget, local, open *week) (l limits, err error) {
	if l.kept, err = budgetsOf(r.Pool); err != nil {
		return l, err
	}
	l.notes = []string{fmt.Sprintf("Allows %s only %s %s. Keeps the other budgets of %s.", words.List(r.Reasons), local, r.Zone, r.Pool.Name)}
	if r.Replace {
		var changed []string
		if l.kept, changed = r.exempt(l.kept); len(changed) > 0 {
			l.notes = append(l.notes, fmt.Sprintf("Takes %s out of its former %s.", words.List(r.Reasons), words.List(changed)))
		}
	}
	kept := lo.Filter(parse(l.kept), func(b *budget.Budget, _ int) bool { return b.Err == nil && lo.SomeBy(r.Reasons, b.Covers) })
	closing, err := r.checkFreezes(kept, open)
	l.notes = append(l.notes, closing...)

	standing := lo.Filter(kept, func(b *budget.Budget, _ int) bool { return b.Always && !b.IsZero() })
	lacking := lo.Reject(r.Reasons, func(reason v1.Reason, _ int) bool {
		return lo.SomeBy(standing, func(b *budget.Budget) bool { return b.Covers(reason) && (r.Nodes == "" || b.Nodes == r.Nodes) })
	})
	if len(lacking) > 0 {
		l.added = []snapshot.Budget{{Nodes: limit.Nodes, Reasons: lacking}}
		l.notes = append(l.notes, fmt.Sprintf("Adds a limit of %s at a time for %s.", limit.Nodes, words.List(lacking)))
	}
	for _, b := range standing {
		isStricter := func(nodes int32) bool { return b.Limit(nodes) < limit.Limit(nodes) }
		if r.Nodes != "" && slices.ContainsFunc([]int32{1, 100, sizing.MaxNodes}, isStricter) {
			l.notes = append(l.notes, fmt.Sprintf("%s still applies, and can allow fewer than %s; --replace would lift it.", b.Describe(), r.Nodes))
		}
	}
	return l, err
}

// exempt takes the request's reasons out of the freezes that recur each week and, if it gives a limit,
// out of the limits that do. Budgets for certain dates stay.
func (r Request) exempt(budgets []snapshot.Budget) (kept []snapshot.Budget, changed []string) {
	for _, b := range parse(budgets) {
		if b.Err != nil || !isWeekly(b) || !b.IsZero() && r.Nodes == "" || !lo.SomeBy(r.Reasons, b.Covers) {
			kept = append(kept, b.Budget)
			continue
		}
		changed = append(changed, b.Describe())
		if left := lo.Without(lo.CoalesceSliceOrEmpty(b.Reasons, r.allReasons()), r.Reasons...); len(left) > 0 {
			narrowed := b.Budget
			narrowed.Reasons = left
			kept = append(kept, narrowed)
		}
	}
	return kept, changed
}

func isWeekly(b *budget.Budget) bool { return b.Always || b.Window != nil && b.Window.IsWeekly() }

// checkFreezes tells how much of the window the pool's own freezes keep closed.
func (r Request) checkFreezes(kept []*budget.Budget, open *week) (notes []string, err error) {
	const advice = "--replace would lift that"
	for _, reason := range r.Reasons {
		var closed week
		var culprits []string
		for _, b := range kept {
			if b.IsZero() && b.Covers(reason) && isWeekly(b) && activeWeek(b).overlap(open) > 0 {
				closed.add(activeWeek(b))
				culprits = append(culprits, b.Describe())
			}
		}
		if lost := closed.overlap(open); lost == open.length() {
			return nil, fmt.Errorf("the window would never open for %s, because of %s; %s", reason, words.List(culprits), advice)
		} else if lost > 0 {
			notes = append(notes, fmt.Sprintf("For %s, %s a week of the window stays frozen by %s; %s.",
				reason, words.Span(lost), words.List(culprits), advice))
		}
	}
	return notes, nil
}

// activeWeek gives the minutes, in UTC, of a budget that is the same in every week.
func activeWeek(b *budget.Budget) *week {
	var active week
	if b.Always {
		return (*week)(slices.Repeat([]bool{true}, minutesPerWeek))
	}
	aSunday := time.Date(2023, time.January, 1, 0, 0, 0, 0, time.UTC)
	cursor := b.Window.From(aSunday)
	for day := range 7 {
		minutes := cursor.Next()
		for minute := range calendar.MinutesPerDay {
			active[day*calendar.MinutesPerDay+minute] = minutes.Has(minute)
		}
	}
	return &active
}
