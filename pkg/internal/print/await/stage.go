package await

import (
	"fmt"
	"reflect"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/print/input"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

// stage is how far one generation of one pool has come.
type stage struct {
	tally  *budget.Tally
	result *budget.Result
	// reached is since when the goal has held, or zero.
	reached time.Time
	said    string
}

// lookAtPools says what has changed, and returns what each pool that is not there yet is waiting for.
func (w *Waiter) lookAtPools(now time.Time) (pending []error, err error) {
	if stored := w.Cluster.Pools.List(); len(stored) == 0 || !lo.ElementsMatch(stored, w.stored) {
		if w.pools, err = w.Query.Choose(stored); err != nil {
			return nil, err
		}
		w.stored = stored
	}
	stages := make(map[string]*stage, len(w.pools))
	for _, pool := range w.pools {
		key := keyOf(pool)
		s := lo.CoalesceOrEmpty(w.stages[key], &stage{})
		stages[key] = s
		obstacle := w.advance(s, pool, now)
		if obstacle == "" {
			continue
		}
		pending = append(pending, fmt.Errorf("%s: %s", pool.Name, obstacle))
		if obstacle != s.said {
			s.said = obstacle
			w.say(pool.Name + ": " + obstacle)
		}
	}
	w.stages = stages
	return pending, nil
}

func (w *Waiter) advance(s *stage, pool *input.Pool, now time.Time) (obstacle string) {
	if tally := budget.Count(w.Cluster.Inventory.Snapshot(pool.Stored).Members); !reflect.DeepEqual(tally, s.tally) || !s.result.HoldsAt(now) {
		s.tally, s.result = tally, pool.Policy.Evaluate(tally, now)
	}
	if obstacle = w.Goal.obstacle(s.result); obstacle != "" {
		s.reached = time.Time{}
		return obstacle
	}
	if s.reached = lo.CoalesceOrEmpty(s.reached, now); now.Sub(s.reached) < w.Goal.Settle {
		return fmt.Sprintf("Looks %s; making sure that it stays so for %s.", w.Goal, words.Span(w.Goal.Settle))
	}
	return ""
}

// keyOf changes with every edit of the pool, which so starts the settling anew.
func keyOf(pool *input.Pool) string {
	return fmt.Sprint(pool.Stored.UID, "/", pool.Stored.Generation, pool.Policy.Reasons)
}
