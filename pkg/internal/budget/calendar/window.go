// Package calendar tells in which minutes a cron schedule with a duration is active. It works a day
// at a time, on bit sets, so a year of "* * * * *" costs no more than a year of "@daily".
package calendar

import (
	"math/bits"
	"time"

	"github.com/robfig/cron/v3"
)

// Day is the step of a Cursor.
const Day = 24 * time.Hour

// wildcard is the bit with which the cron parser marks a field written as "*" or "?".
const wildcard = 1 << 63

// Window is active in [hit, hit+duration) for every hit of a schedule, in UTC.
type Window struct {
	schedule *cron.SpecSchedule
	minutes  int
	// sameDay is what the hits of one day cover of that day, and lastHit the latest of those hits.
	sameDay Minutes
	lastHit int
}

// NewWindow returns the window of a schedule, or false if the schedule never fires. The NodePool CRD
// admits only durations of whole minutes.
func NewWindow(schedule *cron.SpecSchedule, duration time.Duration) (*Window, bool) {
	w := &Window{schedule: schedule, minutes: int(duration / time.Minute), lastHit: -1}
	covered := 0
	for hit := range MinutesPerDay {
		if has(schedule.Hour, hit/60) && has(schedule.Minute, hit%60) {
			w.sameDay.fill(max(hit, covered), hit+w.minutes)
			w.lastHit, covered = hit, hit+w.minutes
		}
	}
	return w, w.lastHit >= 0 && w.firesOnSomeDay()
}

func (w *Window) firesOnSomeDay() bool {
	const leapYear = 2024
	firstDate := bits.TrailingZeros64(w.schedule.Dom &^ wildcard)
	hasWeekday := w.schedule.Dow&^wildcard != 0
	for month := time.January; month <= time.December; month++ {
		length := time.Date(leapYear, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
		if has(w.schedule.Month, int(month)) && w.combine(firstDate <= length, hasWeekday) {
			return true
		}
	}
	return false
}

func (w *Window) firesOn(day time.Time) bool {
	_, month, date := day.Date()
	return has(w.schedule.Month, int(month)) &&
		w.combine(has(w.schedule.Dom, date), has(w.schedule.Dow, int(day.Weekday())))
}

// combine applies cron's rule that either a date or a weekday will do when both are restricted.
func (w *Window) combine(dateFits, weekdayFits bool) bool {
	if (w.schedule.Dom|w.schedule.Dow)&wildcard != 0 {
		return dateFits && weekdayFits
	}
	return dateFits || weekdayFits
}

func has(field uint64, value int) bool {
	return field>>value&1 == 1
}

// Cursor walks through the days of a Window.
type Cursor struct {
	window *Window
	day    time.Time
	// carried is how many minutes from the start of day are covered by the hits of earlier days.
	carried int
}

// From returns a cursor whose first day is the one that begins at the given UTC midnight.
func (w *Window) From(midnight time.Time) Cursor {
	day := midnight
	for reach := w.lastHit + w.minutes - MinutesPerDay; reach > 0; reach -= MinutesPerDay {
		if day = day.Add(-Day); w.firesOn(day) {
			return Cursor{window: w, day: midnight, carried: reach}
		}
	}
	return Cursor{window: w, day: midnight}
}

// Next returns the active minutes of the cursor's day, and moves to the day after.
func (c *Cursor) Next() Minutes {
	var active Minutes
	reach := c.carried
	if c.window.firesOn(c.day) {
		active = c.window.sameDay
		reach = c.window.lastHit + c.window.minutes
	}
	active.fill(0, c.carried)
	c.day, c.carried = c.day.Add(Day), max(0, reach-MinutesPerDay)
	return active
}
