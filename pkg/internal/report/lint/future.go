package lint

import (
	"hash/maphash"
	"slices"
	"time"

	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget/calendar"
)

// cycleDays is 28 years, after which dates fall on the same weekdays again. So "never" and "always"
// hold for a schedule on the 29th of February too.
const cycleDays = 28*365 + 7

// future holds every different day that a pool's schedules will bring, each at its first occurrence.
type future []day

type day struct {
	midnight time.Time
	// ahead leaves out the minutes of today that have passed.
	ahead calendar.Minutes
	// active is indexed like the budgets.
	active []calendar.Minutes
}

func newFuture(budgets []*budget.Budget, now time.Time) future {
	wholeDay, midnight := calendar.Between(0, calendar.MinutesPerDay), now.UTC().Truncate(calendar.Day)
	active := make([]calendar.Minutes, len(budgets))
	var scheduled []int
	cursors := make([]calendar.Cursor, len(budgets))
	for i, b := range budgets {
		if b.Window != nil {
			scheduled, cursors[i] = append(scheduled, i), b.Window.From(midnight)
		} else if b.Always {
			active[i] = wholeDay
		}
	}
	var days future
	var hash maphash.Hash
	seen := map[uint64]bool{}
	ahead := calendar.Between(int(now.Sub(midnight)/time.Minute), calendar.MinutesPerDay)
	for range cycleDays + 1 {
		hash.Reset()
		for _, i := range scheduled {
			active[i] = cursors[i].Next()
			maphash.WriteComparable(&hash, active[i])
		}
		if sum := hash.Sum64(); !seen[sum] {
			seen[sum] = ahead == wholeDay
			days = append(days, day{midnight: midnight, ahead: ahead, active: slices.Clone(active)})
		}
		midnight, ahead = midnight.Add(calendar.Day), wholeDay
	}
	return days
}

// first returns the first time when the budget, unless it is nil, is active and none of the others is.
func (f future) first(budget *budget.Budget, others []*budget.Budget) (time.Time, bool) {
	for _, d := range f {
		minutes := d.ahead
		if budget != nil {
			minutes = minutes.Take(&d.active[budget.Index])
		}
		for _, other := range others {
			minutes.Take(&d.active[other.Index])
		}
		if minute, found := minutes.First(); found {
			return d.midnight.Add(time.Duration(minute) * time.Minute), true
		}
	}
	return time.Time{}, false
}
