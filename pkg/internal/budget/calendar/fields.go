package calendar

import "time"

// Duration is how long the window lasts after each hit.
func (w *Window) Duration() time.Duration { return time.Duration(w.minutes) * time.Minute }

// HasHour reports whether the schedule has hits in an hour of the day.
func (w *Window) HasHour(hour int) bool { return has(w.schedule.Hour, hour) }

// LastMinute is the minute of the last hit in each such hour.
func (w *Window) LastMinute() int { return w.lastHit % 60 }

// IsWeekly reports whether the schedule is the same in every week.
func (w *Window) IsWeekly() bool {
	const everyMonth = 0b1_1111_1111_1110
	return w.schedule.Dom&wildcard != 0 && w.schedule.Month&everyMonth == everyMonth
}

// IsDaily reports whether the schedule is the same on every day.
func (w *Window) IsDaily() bool {
	const everyWeekday = 0b111_1111
	return w.IsWeekly() && w.schedule.Dow&everyWeekday == everyWeekday
}

// CombinesDayFields reports whether both dates and weekdays are restricted, so that either will do.
func (w *Window) CombinesDayFields() bool { return w.combine(true, false) }

// DayCounts tells how a window falls on a number of days.
type DayCounts struct {
	// Hit counts the days with a hit, and FitBoth those of them that fit both the date and the weekday.
	Hit, FitBoth int
	// Active counts the days that the window covers, at least in part.
	Active int
}

// CountDays looks at so many days from a UTC midnight.
func (w *Window) CountDays(midnight time.Time, days int) (counts DayCounts) {
	cursor := w.From(midnight)
	for range days {
		if day := cursor.day; w.firesOn(day) {
			counts.Hit++
			if has(w.schedule.Dom, day.Day()) && has(w.schedule.Dow, int(day.Weekday())) {
				counts.FitBoth++
			}
		}
		if cursor.Next() != (Minutes{}) {
			counts.Active++
		}
	}
	return counts
}
