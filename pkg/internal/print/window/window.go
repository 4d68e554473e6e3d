// Package window turns a weekly window in local time into budgets that allow disruption only there.
// It imports the budget model and the shared packages of print.
package window

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/calendar"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest/nodepool"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Request is a window as people say it.
type Request struct {
	Reasons []v1.Reason
	Nodes   string
	// Days are those on which the window opens. It runs past midnight if End is before Start.
	Days       []time.Weekday
	Start, End int
	Zone       *time.Location
	// Widen keeps the whole window in every season, at the price of allowing some time outside it.
	Widen          bool
	BudgetedRepair bool
}

// Plan is a merge patch for a NodePool.
type Plan struct {
	Spec struct {
		Disruption struct {
			Budgets []snapshot.Budget `json:"budgets"`
		} `json:"disruption"`
	} `json:"spec"`
	// Notes say what the budgets do, and what that costs.
	Notes []string `json:"-"`
}

// Plan works out the budgets for the offsets that the zone has in the two years from now.
func (r Request) Plan(now time.Time) (*Plan, error) {
	limit := budget.NewBudget(snapshot.Budget{Nodes: r.Nodes})
	switch {
	case limit.Err != nil || limit.Wraps:
		return nil, fmt.Errorf("%s is more than Karpenter can count; for no limit, use 100%%", r.Nodes)
	case limit.IsZero():
		return nil, fmt.Errorf("a limit of %s would allow nothing in the window either", r.Nodes)
	case r.Start == r.End || r.Start == calendar.MinutesPerDay:
		return nil, errors.New("the window must start before 24:00 and end at another time; for whole days, use 00:00 to 24:00")
	}
	local, seasons := r.localWeek(), seasonsOf(r.Zone, now)
	open := r.utcWeek(local, seasons)
	if open.length() == 0 {
		return nil, fmt.Errorf("nothing would be left of the window: Karpenter's schedules are UTC, and no minute is inside %s both in %s and in %s; make the window longer, or pass --widen to allow some time outside it",
			local, seasons[0], seasons[len(seasons)-1])
	}
	plan := &Plan{}
	budgets := r.limits(limit)
	for _, closed := range open.stretches(false) {
		budgets = append(budgets, snapshot.Budget{Nodes: "0", Reasons: r.Reasons, Schedule: new(closed.schedule()), Duration: new(closed.duration())})
	}
	plan.Spec.Disruption.Budgets, plan.Notes = budgets, r.notes(local, open, seasons, budgets)
	return plan, nil
}

func (r Request) localWeek() *week {
	var local week
	end := lo.Ternary(r.End < r.Start, r.End+calendar.MinutesPerDay, r.End)
	for _, day := range r.Days {
		for minute := r.Start; minute < end; minute++ {
			local[wrap(int(day)*calendar.MinutesPerDay+minute)] = true
		}
	}
	return &local
}

// utcWeek keeps the minutes that are inside the local window in every season or, to widen it, in any.
func (r Request) utcWeek(local *week, seasons []season) *week {
	var open week
	for minute := range open {
		inside := lo.CountBy(seasons, func(s season) bool { return local[wrap(minute+s.offset)] })
		open[minute] = inside == len(seasons) || r.Widen && inside > 0
	}
	return &open
}

// limits are the budgets without a schedule. Where it takes nothing from the window, the default is
// left without reasons, and so also covers any that a later Karpenter adds.
func (r Request) limits(limit *budget.Budget) []snapshot.Budget {
	named := snapshot.Budget{Nodes: r.Nodes, Reasons: r.Reasons}
	rest := snapshot.Budget{Nodes: nodepool.DefaultNodes}
	standard := budget.NewBudget(rest)
	compare := func(nodes int32) int32 { return limit.Limit(nodes) - standard.Limit(nodes) }
	switch others := r.otherReasons(); {
	case compare(1) == 0 && compare(100) == 0:
		return []snapshot.Budget{rest}
	case len(others) == 0:
		return []snapshot.Budget{named}
	case compare(1) > 0 || compare(100) > 0:
		rest.Reasons = others
	}
	return []snapshot.Budget{named, rest}
}

func (r Request) otherReasons() []v1.Reason {
	return lo.Without(budget.NewPolicy(snapshot.Spec{}, 0, r.BudgetedRepair).Reasons, r.Reasons...)
}

// season is one of a zone's offsets from UTC, in minutes.
type season struct {
	name   string
	offset int
}

func (s season) String() string {
	offset := time.Unix(0, 0).In(time.FixedZone("", s.offset*60)).Format("UTC-07:00")
	if s.name < "A" {
		return offset
	}
	return s.name + " (" + offset + ")"
}

func seasonsOf(zone *time.Location, now time.Time) []season {
	var seasons []season
	for at, end := now, now.AddDate(2, 0, 0); at.Before(end); at = at.Add(calendar.Day) {
		if name, offset := at.In(zone).Zone(); !slices.ContainsFunc(seasons, func(s season) bool { return s.offset == offset/60 }) {
			seasons = append(seasons, season{name, offset / 60})
		}
	}
	slices.SortFunc(seasons, func(a, b season) int { return a.offset - b.offset })
	return seasons
}
