package lint

import (
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget/calendar"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// checkSchedule finds the schedules that cron reads in another way than people do.
func (c checker) checkSchedule(b *budget.Budget, _ int) []Finding {
	if b.Window == nil || b.Err != nil {
		return nil
	}
	// A macro such as @daily has neither fault.
	fields := strings.Fields(*b.Schedule)
	if len(fields) != 5 {
		return nil
	}
	return append(checkHourRange(b, fields), c.checkDayFields(b)...)
}

func checkHourRange(b *budget.Budget, fields []string) []Finding {
	first, last, found := hourRange(b.Window, fields[1])
	duration := b.Window.Duration()
	span := time.Duration((last-first+24)%24) * time.Hour
	// Up to two hours can be an overlap on purpose, unless that is also the length of the range.
	if !found || duration < 2*time.Hour || duration == 2*time.Hour && span > duration {
		return nil
	}
	lastHit := last*60 + b.Window.LastMinute()
	fields[1] = fmt.Sprint(first)
	fix := fmt.Sprintf("To cover each hour of the range, keep it and set duration: 1h. To start once and last %s, write %.100q.",
		*b.Duration, strings.Join(fields, " "))
	noun := lo.Ternary(b.IsZero(), "freeze", "limit")
	return []Finding{{
		Code: WindowRestarts, BudgetIndex: &b.Index, Fix: fix,
		Message: fmt.Sprintf("%s starts again at every hour of its range, the last time at %s UTC. So the %s lasts until %s.",
			b.Describe(), clock(lastHit), noun, clockAfter(lastHit+int(duration/time.Minute))),
	}}
}

// hourRange finds the latest run of consecutive hours in a field that is written as a range, or as "*" on some days.
func hourRange(window *calendar.Window, field string) (first, last int, found bool) {
	if !strings.ContainsAny(field, "-*") {
		return 0, 0, false
	}
	has := func(hour int) bool { return window.HasHour((hour + 24) % 24) }
	for last = 23; last >= 0; last-- {
		if has(last) && has(last-1) && !has(last+1) {
			for first = last; has(first - 1); first-- {
			}
			return (first + 24) % 24, last, true
		}
	}
	isEveryHour := has(0) && has(1)
	return 0, 23, isEveryHour && !window.IsDaily()
}

func (c checker) checkDayFields(b *budget.Budget) []Finding {
	if !b.Window.CombinesDayFields() {
		return nil
	}
	days := b.Window.CountDays(c.now.UTC().Truncate(calendar.Day), 365)
	verb := lo.Ternary(b.IsZero(), "freezes", "applies")
	return []Finding{{
		Code: DayFieldsCombined, BudgetIndex: &b.Index,
		Message: fmt.Sprintf("%s sets both the day of the month and the weekday, and cron fires when either fits. "+
			"In the coming year it starts on %s, not on the %d that would fit both, and %s on %s.",
			b.Describe(), words.Count(days.Hit, "day"), days.FitBoth, verb, words.Count(days.Active, "day")),
		Fix: "Set one of the two fields to *. Cron cannot say \"the fourth Thursday\": name this year's dates, as the freeze command does. " +
			"If either day is meant, write two budgets.",
	}}
}

func clock(minute int) string { return fmt.Sprintf("%02d:%02d", minute/60, minute%60) }

// clockAfter gives an end, in minutes from a midnight, as "24:00 UTC" or "06:00 UTC, 1 day later".
func clockAfter(minute int) string {
	days := (minute - 1) / calendar.MinutesPerDay
	text := clock(minute-days*calendar.MinutesPerDay) + " UTC"
	if days > 0 {
		text += ", " + words.Count(days, "day") + " later"
	}
	return text
}
