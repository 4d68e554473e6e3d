package evaluate

import (
	"sync"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/rollout"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Cache assesses the same pools again and again. It keeps what is costly to work out, and what the pools do not show yet.
type Cache struct {
	options Options

	mu        sync.Mutex
	byName    map[string]*entry
	neighbors map[string]holds.Neighbor
}

type entry struct {
	uid     types.UID
	last    Assessment
	journal rollout.Journal
	written *v1.DisruptionStatus
	// knowsStuck is false from taking over a pool until its stuck nodes have been counted.
	knowsStuck bool
	// takeoverTime is zero unless the pool was taken over in a rollout of which it told only that it had not stalled.
	takeoverTime time.Time
}

func newEntry(pool *snapshot.Pool, now time.Time) *entry {
	stored := pool.Status.Condition(v1.ConditionTypeRolledOut)
	known := &entry{uid: pool.UID, knowsStuck: stored == nil}
	if state := v1.RolloutState(lo.FromPtr(stored).Reason); StoredStatus(pool) == nil && rollout.IsUnderWay(state) && state != v1.RolloutStalled {
		known.takeoverTime = now
	}
	return known
}

// NewCache returns an empty cache.
func NewCache(options Options) *Cache {
	return &Cache{options: options, byName: map[string]*entry{}, neighbors: map[string]holds.Neighbor{}}
}

// Assess says how a pool stands.
func (c *Cache) Assess(s snapshot.Snapshot, now time.Time) *Assessment {
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.byName[s.Pool.Name]
	if known == nil || known.uid != s.Pool.UID {
		known = newEntry(s.Pool, now)
		c.byName[s.Pool.Name] = known
	}
	in := Input{Snapshot: s, Options: c.options, Previous: StoredStatus(s.Pool), Neighbors: lo.Values(c.neighbors), takeoverTime: known.takeoverTime}
	// What was last written stands in where the CRD holds only a part of it, or has been stripped.
	if in.Previous == nil || s.PartialSchema && known.written != nil {
		in.Previous = known.written
	}
	var a *Assessment
	a, known.journal = assess(in, known.last, known.journal, now)
	if s.PartialSchema && !known.knowsStuck {
		// The process before may have warned of these nodes, and the pool could not store that.
		a.Rollout.Events = lo.Reject(a.Rollout.Events, func(event rollout.Event, _ int) bool { return event.Reason == v1.EventDisruptionStuck })
	}
	// The findings would keep pods in memory.
	known.last = *a
	known.last.Held = holds.Result{}
	delete(c.neighbors, s.Pool.Name)
	if neighbor := a.AsNeighbor(); neighbor != nil {
		c.neighbors[neighbor.Name] = *neighbor
	}
	return a
}

// AsNeighbor is nil unless other pools may have to wait for this one.
func (a *Assessment) AsNeighbor() *holds.Neighbor {
	if a.Status.Rollout.State != v1.RolloutProgressing {
		return nil
	}
	return a.Held.AsNeighbor
}

// MarkWritten notes that the pool shows as much of the assessment as its CRD can hold.
func (c *Cache) MarkWritten(pool *snapshot.Pool, a *Assessment) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.byName[pool.Name]; known != nil && known.uid == pool.UID {
		known.written, known.knowsStuck = new(a.Status), known.knowsStuck || !a.isPending
	}
}

// Retain forgets the pools that no longer exist, and returns their names.
func (c *Cache) Retain(exists func(name string) bool) (forgotten []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for name := range c.byName {
		if !exists(name) {
			delete(c.byName, name)
			delete(c.neighbors, name)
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
		latest[name] = new(known.last)
	}
	return latest
}
