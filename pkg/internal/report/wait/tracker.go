package wait

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

// Report lists the pools as they were at one look.
type Report struct {
	For   string `json:"for"`
	Items []Item `json:"items"`
}

// Item is one of those pools.
type Item struct {
	Name       string              `json:"name"`
	Disruption v1.DisruptionStatus `json:"disruption"`
	IsReached  bool                `json:"-"`
	IsStalled  bool                `json:"-"`
	// Obstacle says what keeps a pool that has not reached the goal.
	Obstacle string `json:"-"`
}

// Tracker remembers since when each pool has been at the goal.
type Tracker struct {
	Goal    Goal
	reached map[revision]time.Time
}

// revision changes with every edit of a pool, which therefore restarts the settling time.
type revision struct {
	uid        types.UID
	generation int64
}

// Look compares pools, whose nodes were counted, with the goal.
func (t *Tracker) Look(pools []fleet.Pool, now time.Time) *Report {
	report, reached := &Report{For: t.Goal.String()}, map[revision]time.Time{}
	for _, pool := range pools {
		item := Item{Name: pool.Pool.Name, Disruption: *pool.Disruption()}
		if t.Goal.isMet(pool) {
			key := revision{pool.Pool.UID, pool.Pool.Generation}
			reached[key] = cmp.Or(t.reached[key], now)
			item.IsReached = now.Sub(reached[key]) >= t.Goal.Settle
			item.Obstacle = fmt.Sprintf("Looks %s; making sure that it stays so for %s.", t.Goal, words.Span(t.Goal.Settle))
		} else {
			item.Obstacle, item.IsStalled = t.Goal.obstacle(pool), pool.State() == v1.RolloutStalled
		}
		report.Items = append(report.Items, item)
	}
	t.reached = reached
	return report
}

// Reset restarts the settling time of all pools, after a gap in which anything may have happened.
func (t *Tracker) Reset() { t.reached = nil }
