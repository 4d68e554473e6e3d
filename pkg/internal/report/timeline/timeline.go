// Package timeline says what schedules will allow over the coming days.
package timeline

import (
	"iter"
	"time"

	"github.com/samber/lo"
	"k8s.io/utils/ptr"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget/calendar"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// batch is how much of a timeline is in memory at once.
const batch = 7 * calendar.Day

// Mode is what the budgets permit in a period, whoever is using them.
type Mode string

// The modes.
const (
	Frozen    Mode = "Frozen"
	Limited   Mode = "Limited"
	Unlimited Mode = "Unlimited"
	Invalid   Mode = "Invalid"
	Disabled  Mode = "Disabled"
)

var modes = map[v1.State]Mode{
	v1.StateZeroBudget: Frozen, v1.StateUnlimited: Unlimited, v1.StateInvalidBudget: Invalid, v1.StateDisabled: Disabled,
}

// Report holds the timelines of all pools.
type Report struct {
	From     time.Time `json:"from"`
	To       time.Time `json:"to"`
	Timezone string    `json:"timezone"`
	Items    []Item    `json:"items"`
}

// Item is the timeline of one pool.
type Item struct {
	Name       string            `json:"name"`
	Origin     string            `json:"origin,omitempty"`
	Nodes      int32             `json:"nodes"`
	NodesBasis sizing.Basis      `json:"nodesBasis"`
	Budgets    []snapshot.Budget `json:"budgets,omitempty"`
	Reasons    []Track           `json:"reasons"`
}

// Track is the timeline of one reason.
type Track struct {
	Reason     v1.Reason `json:"reason"`
	DisabledBy string    `json:"disabledBy,omitempty"`
	Periods    Periods   `json:"periods"`
}

// Periods are worked out as they are read, since a year can have half a million. There is at least one.
type Periods iter.Seq[Period]

// MarshalJSON gives an empty list, for the printer to fill as it writes.
func (Periods) MarshalJSON() ([]byte, error) { return []byte("[]"), nil }

// Period is [Start, End), through which one budget or none governs.
type Period struct {
	Start, End         time.Time
	Mode               Mode
	Limit, BudgetIndex *int32
}

// New covers so many days, in the zone of from.
func New(pools []sizing.Sized, from time.Time, days int) *Report {
	from = from.Truncate(time.Minute)
	report := &Report{From: from, To: from.AddDate(0, 0, days), Timezone: from.Location().String()}
	for _, pool := range pools {
		spec := pool.Pool.Spec
		item := Item{
			Name: pool.Pool.Name, Origin: pool.Pool.Origin, Nodes: pool.Tally.Nodes, NodesBasis: pool.Basis, Budgets: spec.Disruption.Budgets,
		}
		for _, reason := range pool.Policy.Reasons {
			item.Reasons = append(item.Reasons, Track{
				Reason: reason, DisabledBy: spec.DisabledBy(reason), Periods: periods(pool, reason, from, report.To),
			})
		}
		report.Items = append(report.Items, item)
	}
	return report
}

func periods(pool sizing.Sized, reason v1.Reason, from, to time.Time) Periods {
	return func(yield func(Period) bool) {
		var current Period
		for start := from; start.Before(to); start = start.Add(batch) {
			for _, next := range pool.Policy.Periods(reason, pool.Tally, start, budget.Earliest(start.Add(batch), to)) {
				isFirst := current.Mode == ""
				if isFirst || !ptr.Equal(next.Status.BudgetIndex, current.BudgetIndex) {
					if !isFirst && !yield(current) {
						return
					}
					current = Period{
						Start: next.Start.In(from.Location()), Mode: lo.ValueOr(modes, next.Status.State, Limited),
						Limit: next.Status.Limit, BudgetIndex: next.Status.BudgetIndex,
					}
				}
				current.End = next.End.In(from.Location())
			}
		}
		yield(current)
	}
}
