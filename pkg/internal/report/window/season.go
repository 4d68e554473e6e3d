package window

import (
	"slices"
	"time"

	"github.com/disruptionstatus/disruption-status/pkg/internal/budget/calendar"
)

// season is one of a zone's offsets from UTC, in minutes.
type season struct {
	name   string
	offset int
}

func (s season) String() string {
	offset := time.Unix(0, 0).In(time.FixedZone("", s.offset*60)).Format("UTC-07:00")
	if s.name < "A" {
		return offset
	}
	return s.name + " (" + offset + ")"
}

func seasonsOf(zone *time.Location, now time.Time) []season {
	var seasons []season
	for at, end := now, now.AddDate(2, 0, 0); at.Before(end); at = at.Add(calendar.Day) {
		if name, offset := at.In(zone).Zone(); !slices.ContainsFunc(seasons, func(s season) bool { return s.offset == offset/60 }) {
			seasons = append(seasons, season{name, offset / 60})
		}
	}
	slices.SortFunc(seasons, func(a, b season) int { return a.offset - b.offset })
	return seasons
}
