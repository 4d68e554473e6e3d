package window

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/budget/calendar"
)

const minutesPerWeek = 7 * calendar.MinutesPerDay

// week is a set of the minutes of a week that begins on Sunday at 00:00 and wraps around.
type week [minutesPerWeek]bool

func wrap(minute int) int {
	return (minute%minutesPerWeek + minutesPerWeek) % minutesPerWeek
}

func (w *week) shifted(minutes int) *week {
	var moved week
	for minute, in := range w {
		moved[wrap(minute+minutes)] = in
	}
	return &moved
}

func (w *week) add(other *week) {
	for minute, in := range other {
		w[minute] = w[minute] || in
	}
}

func (w *week) overlap(other *week) (length time.Duration) {
	for minute, in := range other {
		if in && w[minute] {
			length += time.Minute
		}
	}
	return length
}

func (w *week) length() time.Duration {
	return time.Duration(lo.Count(w[:], true)) * time.Minute
}

// stretch is a run of minutes that begins at the same time of day on some weekdays.
type stretch struct {
	days          []time.Weekday
	start, length int
}

// stretches lists the runs of minutes that are in the set, or that are not. A uniform week has none.
func (w *week) stretches(in bool) []stretch {
	var found []stretch
	for first := range minutesPerWeek {
		if w[first] != in || w[wrap(first-1)] == in {
			continue
		}
		day, start, length := time.Weekday(first/calendar.MinutesPerDay), first%calendar.MinutesPerDay, 1
		for w[wrap(first+length)] == in {
			length++
		}
		if i := slices.IndexFunc(found, func(s stretch) bool { return s.start == start && s.length == length }); i >= 0 {
			found[i].days = append(found[i].days, day)
		} else {
			found = append(found, stretch{days: []time.Weekday{day}, start: start, length: length})
		}
	}
	return found
}

// String gives "mon-fri 02:00 to 06:00", or "sat 22:00 for 32h".
func (w *week) String() string {
	if w.length() == minutesPerWeek*time.Minute {
		return "at all times"
	}
	return strings.Join(lo.Map(w.stretches(true), func(s stretch, _ int) string {
		if s.length >= calendar.MinutesPerDay {
			return fmt.Sprintf("%s %s for %s", s.weekdays(), clock(s.start), hours(s.length))
		}
		return fmt.Sprintf("%s %s to %s", s.weekdays(), clock(s.start), clock(s.start+s.length))
	}), " and ")
}

func (s stretch) schedule() string {
	if len(s.days) == 7 {
		return fmt.Sprintf("%d %d * * *", s.start%60, s.start/60)
	}
	return fmt.Sprintf("%d %d * * %s", s.start%60, s.start/60, s.weekdays())
}

// hours writes minutes as a budget's duration.
func hours(minutes int) string {
	switch {
	case minutes < 60:
		return fmt.Sprintf("%dm", minutes)
	case minutes%60 == 0:
		return fmt.Sprintf("%dh", minutes/60)
	default:
		return fmt.Sprintf("%dh%dm", minutes/60, minutes%60)
	}
}

// weekdays never writes a range that ends on Sunday, which Karpenter could not parse.
func (s stretch) weekdays() string {
	if len(s.days) == 7 {
		return "daily"
	}
	var ranges []string
	for i := 0; i < len(s.days); i++ {
		first := i
		for i+1 < len(s.days) && s.days[i+1] == s.days[i]+1 {
			i++
		}
		text := shortName(s.days[first])
		if i > first {
			text += "-" + shortName(s.days[i])
		}
		ranges = append(ranges, text)
	}
	return strings.Join(ranges, ",")
}

func shortName(day time.Weekday) string {
	return strings.ToLower(day.String()[:3])
}

func clock(minute int) string {
	return fmt.Sprintf("%02d:%02d", minute/60%24, minute%60)
}
