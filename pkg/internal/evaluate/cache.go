package evaluate

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Cache assesses the same pools again and again. It keeps what one assessment tells the next, and
// reuses what is still true, so that a steady pass parses and searches nothing.
type Cache struct {
	options Options

	mu     sync.Mutex
	byName map[string]*entry
}

type entry struct {
	uid     types.UID
	members []snapshot.Member
	last    *Assessment
	written *v1.DisruptionStatus
}

// NewCache returns an empty cache.
func NewCache(options Options) *Cache {
	return &Cache{options: options, byName: map[string]*entry{}}
}

// Assess says how a pool stands.
func (c *Cache) Assess(s snapshot.Snapshot, now time.Time) *Assessment {
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.byName[s.Pool.Name]
	if known == nil || known.uid != s.Pool.UID {
		known = &entry{uid: s.Pool.UID, last: &Assessment{}}
		c.byName[s.Pool.Name] = known
	}
	a := &Assessment{Previous: known.written, Policy: known.last.Policy, Tally: known.last.Tally, Budgets: known.last.Budgets}
	if a.Policy == nil || a.Policy.Generation != s.Pool.Generation {
		a.Policy, a.Budgets = budget.NewPolicy(s.Pool.Spec, s.Pool.Generation, c.options.BudgetedRepair), nil
	}
	if a.Tally == nil || !isSameSlice(known.members, s.Members) {
		if tally := budget.Count(s.Members); !equality.Semantic.DeepEqual(tally, a.Tally) {
			a.Tally, a.Budgets = tally, nil
		}
	}
	if a.Budgets == nil || !a.Budgets.HoldsAt(now) {
		a.Budgets = a.Policy.Evaluate(a.Tally, now)
	}
	a.Status, a.Conditions = a.Budgets.Status, []metav1.Condition{a.Budgets.Condition}
	known.members, known.last = s.Members, a
	return a
}

// MarkWritten notes that the pool shows as much of the assessment as its CRD can hold.
func (c *Cache) MarkWritten(pool *snapshot.Pool, a *Assessment) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.byName[pool.Name]; known != nil && known.uid == pool.UID {
		known.written = new(a.Status)
	}
}

// Retain forgets the pools that no longer exist, and returns their names.
func (c *Cache) Retain(exists func(name string) bool) (forgotten []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for name := range c.byName {
		if !exists(name) {
			delete(c.byName, name)
			forgotten = append(forgotten, name)
		}
	}
	return forgotten
}

// Latest returns the last assessment of each pool, by name.
func (c *Cache) Latest() map[string]*Assessment {
	c.mu.Lock()
	defer c.mu.Unlock()
	latest := make(map[string]*Assessment, len(c.byName))
	for name, known := range c.byName {
		latest[name] = known.last
	}
	return latest
}

func isSameSlice(a, b []snapshot.Member) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0])
}
