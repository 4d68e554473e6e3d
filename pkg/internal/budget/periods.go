package budget

import (
	"slices"
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget/calendar"
)

// Period is a stretch of time, [Start, End), through which one budget, or none, governs a reason.
type Period struct {
	Start, End time.Time
	Status     v1.ReasonStatus
}

// Periods divides [from, to) wherever another budget takes over the reason, were the nodes to stay
// as they are.
func (p *Policy) Periods(reason v1.Reason, tally *Tally, from, to time.Time) []Period {
	if !from.Before(to) {
		return nil
	}
	if p.Spec.DisabledBy(reason) != "" {
		return []Period{{Start: from, End: to, Status: v1.ReasonStatus{Reason: reason, State: v1.StateDisabled}}}
	}
	ranked := p.rank(reason, tally.Nodes)
	statuses := ranked.statuses(reason, tally)
	current := ranked.placeAt(from)
	periods := []Period{{Start: from, End: to, Status: statuses[current]}}
	for midnight, shares := range ranked.days(from, to.Add(-time.Nanosecond)) {
		for minute := range calendar.MinutesPerDay {
			if shares[current].Has(minute) {
				continue
			}
			if place := slices.IndexFunc(shares, func(m calendar.Minutes) bool { return m.Has(minute) }); place >= 0 {
				current = place
				at := midnight.Add(time.Duration(minute) * time.Minute)
				periods[len(periods)-1].End = at
				periods = append(periods, Period{Start: at, End: to, Status: statuses[place]})
			}
		}
	}
	return periods
}
