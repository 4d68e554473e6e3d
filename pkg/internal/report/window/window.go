package window

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget/calendar"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// Window opens on some days. Its ends are minutes from midnight, and it runs past midnight if End is before Start.
type Window struct {
	Days       []time.Weekday
	Start, End int
}

// Request asks for budgets that allow disruption only in some weekly windows.
type Request struct {
	Reasons []v1.Reason
	// Nodes is the limit inside the windows. If it is empty, that is the pool's own, or else the default.
	Nodes   string
	Windows []Window
	Zone    *time.Location
	// Widen keeps the whole window in every season, at the price of allowing some time outside it.
	Widen          bool
	BudgetedRepair bool
	// Pool, if set, keeps its budgets. Replace exempts the reasons from those that the request takes the place of.
	Pool    *snapshot.Pool
	Replace bool
}

// Plan works out the budgets for the offsets that the zone has in the two years from now.
func (r Request) Plan(now time.Time) (*Plan, error) {
	limit := budget.NewBudget(snapshot.Budget{Nodes: cmp.Or(r.Nodes, snapshot.DefaultNodes)})
	if limit.IsZero() {
		return nil, fmt.Errorf("a limit of %s would allow nothing in the window either", r.Nodes)
	}
	seasons := seasonsOf(r.Zone, now)
	local, open, err := r.weeks(seasons)
	if err != nil {
		return nil, err
	}
	limits := r.ownLimits(limit, local)
	if r.Pool != nil {
		if limits, err = r.limitsOfPool(limit, local, open); err != nil {
			return nil, err
		}
	}
	added := limits.added
	for _, closed := range open.stretches(false) {
		added = append(added, snapshot.Budget{Nodes: "0", Reasons: r.Reasons, Schedule: new(closed.schedule()), Duration: new(hours(closed.length))})
	}
	notes := append(limits.notes, r.seasonNotes(local, open, seasons)...)
	notes = append(notes, "A disruption that starts inside the window can finish after it. Expiry and interruptions ignore budgets.")
	if !lo.SomeBy(append(parse(limits.kept), parse(added)...), func(b *budget.Budget) bool { return b.Covers(v1.ReasonUnhealthy) }) {
		notes = append(notes, "If node repair obeys budgets (Karpenter 1.15 and later), pass --budgeted-repair, or Unhealthy will have no limit.")
	}
	return newPlan(limits.kept, added, notes)
}

// weeks returns the minutes that were asked for, in local time, and those that will be open, in UTC.
func (r Request) weeks(seasons []season) (local, open *week, err error) {
	local, open = &week{}, &week{}
	for _, w := range r.Windows {
		if w.Start == w.End || w.Start == calendar.MinutesPerDay {
			return nil, nil, errors.New("the window must start before 24:00 and end at another time; for whole days, use 00:00 to 24:00")
		}
		local.add(w.week())
	}
	for minute := range open {
		inside := lo.CountBy(seasons, func(s season) bool { return local[wrap(minute+s.offset)] })
		open[minute] = inside == len(seasons) || r.Widen && inside > 0
	}
	for _, w := range r.Windows {
		if !lo.SomeBy(seasons, func(s season) bool { return w.week().overlap(open.shifted(s.offset)) > 0 }) {
			return nil, nil, fmt.Errorf("nothing would be left of the window: Karpenter's schedules are UTC, and no minute is inside %s both in %s "+
				"and in %s; make the window longer, or pass --widen to allow some time outside it", w.week(), seasons[0], seasons[len(seasons)-1])
		}
	}
	return local, open, nil
}

func (w Window) week() *week {
	var minutes week
	end := w.End
	if end < w.Start {
		end += calendar.MinutesPerDay
	}
	for _, day := range w.Days {
		for minute := w.Start; minute < end; minute++ {
			minutes[wrap(int(day)*calendar.MinutesPerDay+minute)] = true
		}
	}
	return &minutes
}

func (r Request) seasonNotes(local, open *week, seasons []season) []string {
	lost := local.length() - open.length()
	if lost == 0 {
		return nil
	}
	cost := fmt.Sprintf("So that nothing is ever allowed outside the window, %s of its %s a week is given up.",
		words.Span(lost), words.Span(local.length()))
	if r.Widen {
		cost = fmt.Sprintf("To keep the whole window, %s a week is allowed outside it.", words.Span(-lost))
	}
	bySeason := lo.Map(seasons, func(s season, _ int) string { return fmt.Sprintf("%s in %s", open.shifted(s.offset), s) })
	return []string{
		fmt.Sprintf("Karpenter's schedules are UTC, and %s changes its clocks. %s It is open %s.", r.Zone, cost, strings.Join(bySeason, ", and ")),
	}
}
