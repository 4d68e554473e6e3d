// Package timeline shows what schedules will allow over the coming days. It imports the budget model
// and the shared packages of print.
package timeline

import (
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/sizing"
)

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

var modes = map[v1.State]Mode{v1.StateZeroBudget: Frozen, v1.StateUnlimited: Unlimited, v1.StateInvalidBudget: Invalid, v1.StateDisabled: Disabled}

// Report holds the timelines of all pools.
type Report struct {
	From     time.Time `json:"from"`
	To       time.Time `json:"to"`
	Timezone string    `json:"timezone"`
	Items    []Item    `json:"items"`
}

// Item is the timeline of one pool.
type Item struct {
	Name       string       `json:"name"`
	Origin     string       `json:"origin,omitempty"`
	Nodes      int32        `json:"nodes"`
	NodesBasis sizing.Basis `json:"nodesBasis"`
	Reasons    []Track      `json:"reasons"`

	policy *budget.Policy
}

// Track is the timeline of one reason.
type Track struct {
	Reason  v1.Reason `json:"reason"`
	Periods []Period  `json:"periods"`
}

// Period is [Start, End), through which one budget or none governs.
type Period struct {
	Start       time.Time `json:"start"`
	End         time.Time `json:"end"`
	Mode        Mode      `json:"mode"`
	Limit       *int32    `json:"limit,omitempty"`
	BudgetIndex *int32    `json:"budgetIndex,omitempty"`
}

// New works out so many days, in the zone of from.
func New(pools []sizing.Sized, from time.Time, days int) *Report {
	from = from.Truncate(time.Minute)
	report := &Report{From: from, To: from.AddDate(0, 0, days), Timezone: from.Location().String()}
	for _, pool := range pools {
		item := Item{Name: pool.Pool.Name, Origin: pool.Pool.Origin, Nodes: pool.Tally.Nodes, NodesBasis: pool.Basis, policy: pool.Policy}
		for _, reason := range pool.Policy.Reasons {
			periods := lo.Map(pool.Policy.Periods(reason, pool.Tally, report.From, report.To), func(p budget.Period, _ int) Period {
				return Period{
					Start: p.Start.In(from.Location()), End: p.End.In(from.Location()),
					Mode: lo.ValueOr(modes, p.Status.State, Limited), Limit: p.Status.Limit, BudgetIndex: p.Status.BudgetIndex,
				}
			})
			item.Reasons = append(item.Reasons, Track{Reason: reason, Periods: periods})
		}
		report.Items = append(report.Items, item)
	}
	return report
}
