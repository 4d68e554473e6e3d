// Package explain says what a pool's budgets allow, who is using them, and what else holds its nodes.
// It gathers, converts and prints, in that order. It imports observe, the budget model and the shared
// packages of print.
package explain

import (
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Report explains all pools.
type Report struct {
	At       time.Time `json:"at"`
	Items    []*Item   `json:"items"`
	Warnings []string  `json:"warnings,omitempty"`
	Unread   []Unread  `json:"unread,omitempty"`
}

// Item explains one pool.
type Item struct {
	Name       string       `json:"name"`
	Origin     string       `json:"origin,omitempty"`
	NodesBasis sizing.Basis `json:"nodesBasis"`
	// Disruption and Condition are absent if the cluster's nodes could not be counted at all.
	Disruption *v1.DisruptionStatus `json:"disruption,omitempty"`
	Condition  *Condition           `json:"condition,omitempty"`
	Budgets    []Budget             `json:"budgets"`
	Expiry     *Expiry              `json:"expiry,omitempty"`
	Holds      []*Hold              `json:"holds,omitempty"`
	Events     []*EventGroup        `json:"events,omitempty"`
	Warnings   []string             `json:"warnings,omitempty"`

	pool   sizing.Sized
	result *budget.Result
}

// Condition is what the DisruptionBlocked condition would say.
type Condition struct {
	Status  string `json:"status"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Budget is one of the pool's budgets, with the CRD's defaults.
type Budget struct {
	snapshot.Budget
	Active bool   `json:"active"`
	Limit  int32  `json:"limit"`
	Error  string `json:"error,omitempty"`
}

// New explains the pools at the given time, in its zone. The surroundings are empty for files.
func New(pools []sizing.Sized, around *Surroundings, at time.Time) *Report {
	report := &Report{At: at, Unread: around.unread, Warnings: leaseWarnings(around.leases, around.at, at.Location())}
	events := groupEvents(pools, around.events)
	for _, pool := range pools {
		result := pool.Policy.Evaluate(pool.Tally, at)
		item := &Item{
			Name: pool.Pool.Name, Origin: pool.Pool.Origin, NodesBasis: pool.Basis, Budgets: []Budget{},
			Expiry: expiry(pool, result, at), Holds: holds(pool, around.pods), Events: events[pool.Pool.Name], Warnings: staleWarnings(pool, around.at),
			pool: pool, result: result,
		}
		if pool.Pool.Origin != "" || pool.Basis != sizing.BasisAssumed && pool.Basis != sizing.BasisReplicas {
			item.Disruption = &result.Status
			item.Condition = &Condition{string(result.Condition.Status), result.Condition.Reason, result.Condition.Message}
		}
		for _, b := range pool.Policy.Budgets {
			budget := Budget{Budget: b.Budget, Active: b.ActiveAt(at), Limit: b.Limit(pool.Tally.Nodes)}
			if b.Err != nil {
				budget.Error = b.Err.Error()
			}
			item.Budgets = append(item.Budgets, budget)
		}
		report.Items = append(report.Items, item)
	}
	return report
}
