package cluster

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Pools holds the newest known version of each NodePool, whether the watch or a response brought it. So
// a lagging watch cannot make us repeat a write. A list is taken even if its versions are lower, as after a restore
// of etcd.
type Pools struct {
	store[string, snapshot.Pool]
	// OnChange, if set before the watch starts, is called when a pool is new, edited or has lost what we stored.
	OnChange func()
}

func newPools() *Pools {
	p := &Pools{}
	p.store = store[string, snapshot.Pool]{
		mu: &sync.Mutex{}, keyOf: func(pool *snapshot.Pool) string { return pool.Name }, onChange: p.changed,
	}
	return p
}

// Get returns a pool, or nil.
func (p *Pools) Get(name string) *snapshot.Pool { return p.find(name) }

// List returns all pools, in no order.
func (p *Pools) List() []*snapshot.Pool {
	pools, _ := p.list()
	return pools
}

// Put takes a version from the watch. At an equal version a response stands: for some seconds after the
// CRD has gained the field, an older watch still delivers pools without it.
func (p *Pools) Put(pool *snapshot.Pool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if cached := p.byKey[pool.Name]; cached == nil || isOlder(cached, pool) {
		p.put(pool, false)
	}
}

// Delete forgets a pool, unless a successor of the same name is already known.
func (p *Pools) Delete(pool *snapshot.Pool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if cached := p.byKey[pool.Name]; cached != nil && cached.UID == pool.UID {
		p.remove(pool.Name, false)
	}
}

// updateFromResponse takes a version from a response. It adds no pool, since the watch may have seen it deleted since.
func (p *Pools) updateFromResponse(pool *snapshot.Pool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if cached := p.byKey[pool.Name]; cached != nil && !isOlder(pool, cached) {
		p.put(pool, false)
	}
}

func (p *Pools) changed(c change[snapshot.Pool]) {
	before, after := c.before, c.after
	if after == nil {
		return
	}
	isNew := before == nil || before.UID != after.UID
	if p.OnChange != nil && (isNew || before.Generation != after.Generation || hasLostStatus(before, after)) {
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
