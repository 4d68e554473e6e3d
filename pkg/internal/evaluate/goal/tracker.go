package goal

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/fleet"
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
	// Obstacle is empty for a pool that has reached the goal.
	Obstacle  string `json:"-"`
	IsStalled bool   `json:"-"`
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

// Look compares pools with the goal. What decides is the assessment at the same index, which has followed the
// pool through its edits. The pool itself tells the holds and the stall, just as the status command would.
func (t *Tracker) Look(pools []fleet.Pool, assessments []*evaluate.Assessment, now time.Time) *Report {
	report, reached := &Report{For: t.Goal.String()}, map[revision]time.Time{}
	for i, pool := range pools {
		item := Item{Name: pool.Pool.Name, Disruption: *pool.Disruption(), Obstacle: t.Goal.obstacle(assessments[i])}
		if item.Obstacle != "" {
			item.Obstacle += t.Goal.hold(pool)
			item.IsStalled = pool.Rollout.State == v1.RolloutStalled
		} else {
			key := revision{pool.Pool.UID, pool.Pool.Generation}
			since, wasReached := t.reached[key]
			if !wasReached {
				since = now
			}
			reached[key] = since
			if now.Sub(since) < t.Goal.Settle {
				item.Obstacle = fmt.Sprintf("Looks %s; making sure that it stays so for %s.", t.Goal, words.Span(t.Goal.Settle))
			}
		}
		report.Items = append(report.Items, item)
	}
	t.reached = reached
	return report
}

// Reset restarts the settling time of all pools, after a gap in which anything may have happened.
func (t *Tracker) Reset() { t.reached = nil }
