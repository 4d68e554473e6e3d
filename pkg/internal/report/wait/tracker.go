package wait

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/survival"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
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
	// HeldNodes are still outdated.
	HeldNodes []HeldNode `json:"heldNodes,omitempty"`
	// IsUnchecked says that nobody has seen whether the moved pods recovered.
	IsUnchecked bool `json:"-"`
	IsReached   bool `json:"-"`
	IsStalled   bool `json:"-"`
	// Obstacle says what keeps a pool that has not reached the goal.
	Obstacle string `json:"-"`
}

// Tracker remembers since when each pool has been at the goal.
type Tracker struct {
	Goal    Goal
	reached map[revision]time.Time
	// totals have the most nodes that each pool's rollout has been seen to cover.
	totals map[types.UID]int
	// firstLook is zero until there has been one.
	firstLook time.Time
}

// catchUp is how long a controller with the default interval takes to write that a stall has ended.
const catchUp = 15 * time.Second

// revision changes with every edit of a pool, which therefore restarts the settling time.
type revision struct {
	uid        types.UID
	generation int64
}

// Look compares pools, whose nodes were counted, with the goal.
func (t *Tracker) Look(pools []fleet.Pool, now time.Time) *Report {
	report, reached := &Report{For: t.Goal.String()}, map[revision]time.Time{}
	t.firstLook = cmp.Or(t.firstLook, now)
	totals := map[types.UID]int{}
	for _, pool := range pools {
		totals[pool.Pool.UID] = t.total(pool)
		item := Item{Name: pool.Pool.Name, Disruption: *pool.Disruption()}
		if left := t.Goal.leftOver(pool, now); left.passes() || t.Goal.isMet(pool) {
			item.HeldNodes, item.IsUnchecked = left.nodes, t.Goal.Kind == RolledOut && isUnchecked(pool)
			key := revision{pool.Pool.UID, pool.Pool.Generation}
			reached[key] = cmp.Or(t.reached[key], now)
			item.IsReached = now.Sub(reached[key]) >= t.Goal.Settle
			item.Obstacle = fmt.Sprintf("Looks %s; making sure that it stays so for %s.", t.Goal, words.Span(t.Goal.Settle))
		} else {
			item.Obstacle = strings.TrimSpace(t.Goal.obstacle(pool, totals[pool.Pool.UID]) + " " + left.obstacle)
			item.IsStalled = !left.isExcused && t.isStalled(pool, now)
		}
		report.Items = append(report.Items, item)
	}
	t.reached, t.totals = reached, totals
	return report
}

// total does not follow the size of the pool, which swings as replacements come and old nodes go.
func (t *Tracker) total(pool fleet.Pool) int {
	left := len(pool.Assessment.Outdated)
	if left == 0 {
		return 0
	}
	if r := pool.Rollout; r.State != v1.RolloutComplete {
		left = max(left, int(r.Replaced+r.Outdated))
	}
	return max(left, t.totals[pool.Pool.UID])
}

func isUnchecked(pool fleet.Pool) bool {
	if moved := pool.Rollout.Workloads; moved != nil {
		return moved.Unchecked
	}
	return pool.Stale != "" && len(pool.Members) > 0 && !survival.IsOff(pool.Pool)
}

// isStalled does not take a stall from before the wait at its word, since it may just have been cured.
func (t *Tracker) isStalled(pool fleet.Pool, now time.Time) bool {
	live := pool.Assessment
	isConfirmed := live.Status.State == v1.RolloutStalled && !slices.ContainsFunc(live.Held.Listed, holds.Group.IsUnchecked)
	return pool.State() == v1.RolloutStalled && (isConfirmed || now.Sub(t.firstLook) >= catchUp)
}

// Reset restarts the settling time of all pools, after a gap in which anything may have happened.
func (t *Tracker) Reset() { t.reached = nil }
