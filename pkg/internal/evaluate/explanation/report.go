// Package explanation says what a pool's budgets allow, who is using them, and what else holds its nodes.
package explanation

import (
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Report explains all pools.
type Report struct {
	At       time.Time         `json:"at"`
	Items    []*Item           `json:"items"`
	Warnings []string          `json:"warnings,omitempty"`
	Unread   []snapshot.Unread `json:"unread,omitempty"`
}

// Item explains one pool.
type Item struct {
	Name       string       `json:"name"`
	Origin     string       `json:"origin,omitempty"`
	Nodes      int32        `json:"nodes"`
	NodesBasis sizing.Basis `json:"nodesBasis"`
	// Disruption and Condition are absent if the cluster's nodes could not be counted at all.
	Disruption *v1.DisruptionStatus `json:"disruption,omitempty"`
	Condition  *Condition           `json:"condition,omitempty"`
	Reasons    []Reason             `json:"reasons"`
	Budgets    []Budget             `json:"budgets"`
	Expiry     *Expiry              `json:"expiry,omitempty"`
	Holds      []*Hold              `json:"holds,omitempty"`
	Events     []*EventGroup        `json:"events,omitempty"`
	Warnings   []string             `json:"warnings,omitempty"`
}

// Condition is what the DisruptionBlocked condition would say.
type Condition struct {
	Status  string `json:"status"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Surroundings is what the cluster tells besides pools and nodes. It is empty for files.
type Surroundings struct {
	Time   time.Time
	Leases []snapshot.Lease
	Events []Event
	Pods   map[string][]*StuckPod
	Unread []snapshot.Unread
}

// New explains the pools at the given time, in its zone.
func New(pools []sizing.Sized, around *Surroundings, at time.Time) *Report {
	report := &Report{At: at, Unread: around.Unread, Warnings: leaseWarnings(around.Leases, around.Time, at.Location())}
	events := groupEvents(pools, around.Events)
	for _, pool := range pools {
		result := pool.Policy.Evaluate(pool.Tally, at)
		item := &Item{
			Name: pool.Pool.Name, Origin: pool.Pool.Origin, Nodes: pool.Tally.Nodes, NodesBasis: pool.Basis,
			Reasons: Reasons(pool, result, at), Budgets: Budgets(pool, at), Expiry: expiry(pool, result, at),
			Holds: holds(pool, around.Pods, at), Events: events[pool.Pool.Name], Warnings: staleWarnings(pool, around.Time),
		}
		if pool.Pool.Origin != "" || pool.Basis != sizing.BasisAssumed && pool.Basis != sizing.BasisReplicas {
			item.Disruption = &result.Status
			item.Condition = &Condition{string(result.Condition.Status), result.Condition.Reason, result.Condition.Message}
		}
		report.Items = append(report.Items, item)
	}
	return report
}
