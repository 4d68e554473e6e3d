package window

import (
	"errors"
	"fmt"
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget/calendar"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// maxOffset is more than any zone differs from UTC.
const maxOffset = 16 * time.Hour

// Freeze asks for a budget of 0 during [From, To).
type Freeze struct {
	From, To time.Time
	Zone     *time.Location
	// Reasons is nil for all.
	Reasons []v1.Reason
	// Pool, if set, keeps its budgets.
	Pool *snapshot.Pool
}

// Plan works out the budgets.
func (f Freeze) Plan(now time.Time) (*Plan, error) {
	from, to := f.From.UTC().Truncate(time.Minute), f.To.Add(time.Minute-1).Truncate(time.Minute)
	switch {
	case !f.To.After(f.From):
		return nil, fmt.Errorf("the freeze would end (%s) before it has begun (%s)", words.Moment(f.To, f.Zone), words.Moment(f.From, f.Zone))
	case to.Sub(from) >= 365*calendar.Day:
		return nil, errors.New(`cron repeats a freeze each year, so one of a year or more would never end; use nodes: "0" without a schedule`)
	}
	freeze := snapshot.Budget{
		Nodes: "0", Reasons: f.Reasons,
		Schedule: new(fmt.Sprintf("%d %d %d %d *", from.Minute(), from.Hour(), from.Day(), from.Month())),
		Duration: new(hours(int(to.Sub(from) / time.Minute))),
	}
	what := "every reason"
	if f.Reasons != nil {
		what = words.List(f.Reasons)
	}
	note := fmt.Sprintf("Freezes %s from %s until %s.", what, words.Moment(from, f.Zone), words.Moment(to, f.Zone))
	kept := []snapshot.Budget{{Nodes: snapshot.DefaultNodes}}
	if f.Pool == nil {
		note += fmt.Sprintf(" Keeps Karpenter's default of %s at other times; name a pool to keep its own budgets.", snapshot.DefaultNodes)
	} else {
		var err error
		if kept, err = budgetsOf(f.Pool); err != nil {
			return nil, err
		}
		note += fmt.Sprintf(" Keeps the other budgets of %s.", f.Pool.Name)
	}
	return newPlan(kept, []snapshot.Budget{freeze}, []string{
		note, f.repetition(budget.NewBudget(freeze), from, to, now),
		"A disruption that starts before the freeze can finish inside it. Expiry and interruptions ignore budgets.",
	})
}

// repetition warns of the years that were not asked for.
func (f Freeze) repetition(b *budget.Budget, from, to, now time.Time) string {
	note := "Cron has no year, so it will repeat this freeze each year until you remove it."
	if from.Month() == time.February && from.Day() == 29 {
		note = "Cron has no year, so it will repeat this freeze each leap year until you remove it."
	}
	if !to.After(now) {
		note = "These dates have passed. " + note
	}
	for year := now.Year() - 1; year < from.Year(); year++ {
		early := from.AddDate(year-from.Year(), 0, 0)
		if b.ActiveAt(early) && early.Add(to.Sub(from)).After(now) {
			return note + fmt.Sprintf(" If you apply it now, it also freezes from %s, before the year that you asked for.", words.Moment(early, f.Zone))
		}
	}
	return note
}

// FirstReading returns when a zone's clocks first reach a time, which is given as if in UTC. Where clocks
// skip or repeat that time, time.Date may give either side.
func FirstReading(wall time.Time, zone *time.Location) time.Time {
	at := wall.Add(-maxOffset)
	for reading(at, zone).Before(wall) {
		at = at.Add(time.Minute)
	}
	return at
}

// LastReading returns from when a zone's clocks never again show an earlier time.
func LastReading(wall time.Time, zone *time.Location) time.Time {
	at := wall.Add(maxOffset)
	for !reading(at.Add(-time.Minute), zone).Before(wall) {
		at = at.Add(-time.Minute)
	}
	return at
}

func reading(at time.Time, zone *time.Location) time.Time {
	_, offset := at.In(zone).Zone()
	return at.Add(time.Duration(offset) * time.Second)
}
