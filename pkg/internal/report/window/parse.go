package window

import (
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/budget/calendar"
)

var dayGroups = map[string]string{"daily": "sun-sat", "weekdays": "mon-fri", "weekends": "sat-sun", "weekend": "sat-sun"}

// ParseDays reads "sat", "Saturday", "fri-sun", "weekdays", "weekends" or "daily", and lists of them with commas.
func ParseDays(list string) ([]time.Weekday, error) {
	var days []time.Weekday
	for item := range strings.SplitSeq(list, ",") {
		text := strings.ToLower(strings.TrimSpace(item))
		text = lo.ValueOr(dayGroups, text, text)
		from, to, isRange := strings.Cut(text, "-")
		if !isRange {
			to = from
		}
		first, firstKnown := parseDay(from)
		last, lastKnown := parseDay(to)
		if !firstKnown || !lastKnown {
			return nil, fmt.Errorf("%q is not a weekday; write sat, sat,sun, mon-fri, weekdays, weekends or daily", item)
		}
		for days = append(days, first); first != last; days = append(days, first) {
			first = (first + 1) % 7
		}
	}
	return days, nil
}

func parseDay(text string) (time.Weekday, bool) {
	text = strings.TrimSpace(text)
	for day := range time.Saturday + 1 {
		if len(text) >= 3 && strings.HasPrefix(strings.ToLower(day.String()), text) {
			return day, true
		}
	}
	return 0, false
}

// ParseClock reads a time of day, as minutes from midnight.
func ParseClock(text string) (int, error) {
	if text == "24:00" {
		return calendar.MinutesPerDay, nil
	}
	for _, layout := range []string{"15:04", "3:04pm", "3pm"} {
		if at, err := time.Parse(layout, strings.ToLower(strings.ReplaceAll(text, " ", ""))); err == nil {
			return at.Hour()*60 + at.Minute(), nil
		}
	}
	return 0, fmt.Errorf("%q is not a time of day; write it as 02:00", text)
}
