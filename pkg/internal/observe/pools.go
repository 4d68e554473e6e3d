package observe

import (
	"sync"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/utils/clock"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Pools holds the newest known version of each NodePool, whether the watch or a response brought it. So
// a lagging watch cannot make us repeat a write.
type Pools struct {
	mu     sync.RWMutex
	byName map[string]*snapshot.Pool
	// OnChange, if set before the watch starts, is called when a pool is new, edited or has lost what we stored.
	OnChange func()
	// Clock, if set before the watch starts, dates the edits that it delivers.
	Clock clock.PassiveClock
}

// Get returns a pool, or nil.
func (p *Pools) Get(name string) *snapshot.Pool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.byName[name]
}

// List returns all pools, in no order.
func (p *Pools) List() []*snapshot.Pool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return lo.Values(p.byName)
}

// Put takes a version from the watch. At an equal version a response stands: for some seconds after the
// CRD has gained the field, an older watch still delivers pools without it.
func (p *Pools) Put(pool *snapshot.Pool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if cached := p.byName[pool.Name]; cached == nil || isOlder(cached, pool) {
		p.store(cached, pool)
	}
}

// Delete forgets a pool, unless a successor of the same name is already known.
func (p *Pools) Delete(pool *snapshot.Pool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if cached := p.byName[pool.Name]; cached != nil && cached.UID == pool.UID {
		delete(p.byName, pool.Name)
	}
}

// Replace takes a fresh list as the truth, even if its versions are lower, as after a restore of etcd.
func (p *Pools) Replace(pools []*snapshot.Pool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	cached := p.byName
	p.byName = make(map[string]*snapshot.Pool, len(pools))
	for _, pool := range pools {
		p.store(cached[pool.Name], pool)
	}
}

// updateFromResponse takes a version from a response. It adds no pool, since the watch may have seen it deleted since.
func (p *Pools) updateFromResponse(pool *snapshot.Pool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if cached := p.byName[pool.Name]; cached != nil && !isOlder(pool, cached) {
		p.store(cached, pool)
	}
}

func (p *Pools) store(before, after *snapshot.Pool) {
	isNew := before == nil || before.UID != after.UID
	isEdited := !isNew && before.Generation != after.Generation
	// The managed fields miss an edit that only removes, and take a change of labels for one.
	switch {
	case p.Clock == nil:
	case isEdited, isNew && (after.SpecTime.IsZero() || after.SpecTime.After(p.Clock.Now())):
		after.SpecTime = p.Clock.Now()
	case !isNew:
		after.SpecTime = before.SpecTime
	}
	if !isNew && p.Clock != nil {
		after.Edits, after.NodeClassTime = before.Edits, before.NodeClassTime
		if isEdited {
			after.Edits = withEdits(before.Edits, templateEdits(before, after, after.SpecTime))
		}
		if before.Status.NodeClassGeneration != after.Status.NodeClassGeneration {
			after.NodeClassTime = p.Clock.Now()
		}
	}
	p.byName[after.Name] = after
	if p.OnChange != nil && (isNew || isEdited || hasLostStatus(before, after)) {
		p.OnChange()
	}
}

func hasLostStatus(before, after *snapshot.Pool) bool {
	return len(after.Status.Conditions) < len(before.Status.Conditions) || before.Status.Disruption != nil && after.Status.Disruption == nil
}

func isOlder(a, b *snapshot.Pool) bool {
	// Every server that stores custom resources hands out versions that compare.
	order, _ := resourceversion.CompareResourceVersion(a.ResourceVersion, b.ResourceVersion)
	return order < 0
}
