package budget

import (
	"iter"
	"slices"
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget/calendar"
)

// Horizon is how far ahead the model looks for a change.
const Horizon = 366 * calendar.Day

// days yields each UTC midnight with the minutes that every place in the ranking governs on that day,
// from the minute that holds first to the one that holds last. The slice is reused.
func (r ranking) days(first, last time.Time) iter.Seq2[time.Time, []calendar.Minutes] {
	return func(yield func(time.Time, []calendar.Minutes) bool) {
		midnight := first.UTC().Truncate(calendar.Day)
		cursors := make([]calendar.Cursor, len(r)-1)
		for place := range cursors {
			cursors[place] = r[place].Window.From(midnight)
		}
		shares := make([]calendar.Minutes, len(r))
		for ; !midnight.After(last); midnight = midnight.Add(calendar.Day) {
			left := calendar.Between(int(first.Sub(midnight)/time.Minute), int(last.Sub(midnight)/time.Minute)+1)
			for place := range cursors {
				active := cursors[place].Next()
				shares[place] = left.Take(&active)
			}
			shares[len(cursors)] = left
			if !yield(midnight, shares) {
				return
			}
		}
	}
}

// outlook is what schedules will do to one reason. A zero time stands for "not within the horizon".
type outlook struct {
	handover time.Time // another budget governs
	change   time.Time // the limit or the state differs
	unblock  time.Time // a reason that is blocked now is not
}

// lookAhead finds the outlook in one sweep, given the status under each place and the current place.
func (r ranking) lookAhead(statuses []v1.ReasonStatus, current int, now time.Time) outlook {
	var found outlook
	if len(r) == 1 {
		return found
	}
	present := statuses[current]
	canUnblock := present.Blocked && slices.ContainsFunc(statuses, func(s v1.ReasonStatus) bool { return !s.Blocked })
	for midnight, shares := range r.days(now.Add(time.Minute), now.Add(Horizon)) {
		for place := range shares {
			minute, governs := shares[place].First()
			if !governs || place == current {
				continue
			}
			at := midnight.Add(time.Duration(minute) * time.Minute)
			found.handover = Earliest(found.handover, at)
			if !sameLimitAndState(statuses[place], present) {
				found.change = Earliest(found.change, at)
			}
			if present.Blocked && !statuses[place].Blocked {
				found.unblock = Earliest(found.unblock, at)
			}
		}
		if !found.change.IsZero() && (!canUnblock || !found.unblock.IsZero()) {
			break
		}
	}
	return found
}

// Earliest returns the earlier of two times, of which a zero one stands for never.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
