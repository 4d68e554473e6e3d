package observe

import (
	"sync"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Pools holds the newest known version of each NodePool, whether the watch or a reply brought it. So
// a lagging watch cannot make us repeat a write.
type Pools struct {
	mu     sync.RWMutex
	byName map[string]*snapshot.Pool
	// OnNews, if set before the watch starts, is called when a pool is new, edited or has lost what we stored.
	OnNews func()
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

// Put takes a version from the watch. At an equal version a reply stands: for some seconds after the
// CRD has gained the field, an older watch still delivers pools without it.
func (p *Pools) Put(pool *snapshot.Pool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if held := p.byName[pool.Name]; held == nil || isOlder(held, pool) {
		p.byName[pool.Name] = pool
		p.announce(held, pool)
	}
}

// Delete forgets a pool, unless a successor of the same name is already known.
func (p *Pools) Delete(pool *snapshot.Pool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if held := p.byName[pool.Name]; held != nil && held.UID == pool.UID {
		delete(p.byName, pool.Name)
	}
}

// Replace takes a fresh list as the truth, even if its versions are lower, as after a restore of etcd.
func (p *Pools) Replace(pools []*snapshot.Pool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	held := p.byName
	p.byName = lo.KeyBy(pools, func(pool *snapshot.Pool) string { return pool.Name })
	for _, pool := range pools {
		p.announce(held[pool.Name], pool)
	}
}

// correct takes a version from a reply. It adds no pool, since the watch may have seen it deleted since.
func (p *Pools) correct(pool *snapshot.Pool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if held := p.byName[pool.Name]; held != nil && !isOlder(pool, held) {
		p.byName[pool.Name] = pool
		p.announce(held, pool)
	}
}

func (p *Pools) announce(before, after *snapshot.Pool) {
	isNews := before == nil || before.UID != after.UID || before.Generation != after.Generation ||
		len(after.Status.Conditions) < len(before.Status.Conditions) || before.Status.Disruption != nil && after.Status.Disruption == nil
	if isNews && p.OnNews != nil {
		p.OnNews()
	}
}

func isOlder(a, b *snapshot.Pool) bool {
	// Every server that stores custom resources hands out versions that compare.
	order, _ := resourceversion.CompareResourceVersion(a.ResourceVersion, b.ResourceVersion)
	return order < 0
}
