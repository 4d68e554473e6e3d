// Package words spells counts, lists and times in the same way wherever the product writes them.
package words

import (
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"
)

const maxNames = 3

// Count gives "1 node" or "2 nodes".
func Count[N int | int32](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Is gives the form of "to be" for so many.
func Is[N int | int32](n N) string {
	if n == 1 {
		return "is"
	}
	return "are"
}

// Commas gives "a, b, c".
func Commas[S ~string](items []S) string {
	return strings.Join(lo.Map(items, func(item S, _ int) string { return string(item) }), ", ")
}

// List gives "a, b and c".
func List[S ~string](items []S) string {
	if last := len(items) - 1; last > 0 {
		return Commas(items[:last]) + " and " + string(items[last])
	}
	return Commas(items)
}

// Some gives "a, b, c and 12 more".
func Some(names []string) string { return SomeOf(names, len(names)) }

// SomeOf is Some for the first names of so many.
func SomeOf(names []string, total int) string {
	if total <= min(len(names), maxNames+1) {
		return List(names)
	}
	names = names[:min(len(names), maxNames)]
	return fmt.Sprintf("%s and %d more", Commas(names), total-len(names))
}

// Moment gives "Mon 2026-03-02 09:00 UTC".
func Moment(at time.Time, zone *time.Location) string {
	return at.In(zone).Format("Mon 2006-01-02 15:04 MST")
}

// Span gives "2d3h", "8h30m" or "45s". It leaves out seconds from an hour up.
func Span(d time.Duration) string {
	if d = max(0, d).Round(time.Second); d >= time.Hour {
		d = d.Round(time.Minute)
	}
	var text string
	for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
		if d >= unit {
			text, d = text+fmt.Sprintf("%d%c", d/unit, "dhms"[i]), d%unit
		}
	}
	return lo.CoalesceOrEmpty(text, "0s")
}

// Stamp gives "2026-03-02T09:00:00Z", as stored messages write times.
func Stamp(at time.Time) string {
	return at.UTC().Format(time.RFC3339)
}

// Index gives "budgets[1]".
func Index(index int32) string {
	return fmt.Sprintf("budgets[%d]", index)
}

// Relative gives a time with its distance from now, and in the zone of now: "Mon 2026-03-02 17:00 UTC (in 8h)".
func Relative(at, now time.Time) string {
	if at.Before(now) {
		return fmt.Sprintf("%s (%s ago)", Moment(at, now.Location()), Span(now.Sub(at)))
	}
	return fmt.Sprintf("%s (in %s)", Moment(at, now.Location()), Span(at.Sub(now)))
}
