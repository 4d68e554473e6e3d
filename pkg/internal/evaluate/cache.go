package evaluate

import (
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Cache assesses the same pools again and again, and keeps what one assessment tells the next.
type Cache struct {
	options Options

	mu        sync.Mutex
	byName    map[string]*entry
	neighbors map[string]holds.Neighbor
}

type entry struct {
	uid     types.UID
	memory  memory
	written *v1.DisruptionStatus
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
		known = &entry{uid: s.Pool.UID}
		c.byName[s.Pool.Name] = known
	}
	around := surroundings{Options: c.options, previous: storedStatus(s.Pool), neighbors: slices.Collect(maps.Values(c.neighbors))}
	// What was last written stands in where the CRD holds only a part of it, or has been stripped.
	if around.previous == nil || s.PartialSchema && known.written != nil {
		around.previous = known.written
	}
	var a *Assessment
	a, known.memory = assess(s, known.memory, around, now)
	delete(c.neighbors, s.Pool.Name)
	if neighbor := known.memory.asNeighbor; neighbor != nil {
		c.neighbors[neighbor.Name] = *neighbor
	}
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
		latest[name] = new(known.memory.last)
	}
	return latest
}
