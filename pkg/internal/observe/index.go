package observe

import "slices"

// groups files records under a key that several can share. A group is replaced and never modified, so
// a snapshot can keep one.
type groups[R any] map[string][]*R

func (g groups[R]) add(key string, record *R) {
	g[key] = append(slices.Clip(g[key]), record)
}

func (g groups[R]) remove(key string, matches func(*R) bool) {
	if !slices.ContainsFunc(g[key], matches) {
		return
	}
	if g[key] = slices.DeleteFunc(slices.Clone(g[key]), matches); len(g[key]) == 0 {
		delete(g, key)
	}
}

// machineKeys are what a Node or a NodeClaim is found by.
type machineKeys struct{ name, providerID, pool string }

// index holds the Nodes or the NodeClaims of an Inventory, and is the sink of their source.
type index[R comparable] struct {
	inventory *Inventory
	keysOf    func(*R) machineKeys
	// onDelete, if set, is told of a record just before it goes.
	onDelete func(*R, Presence)
	// onChange, if set, is told of each new version, from a list too.
	onChange func(old, record *R)
	// onPut, if set, is told of each change that the watch delivers. The old record is nil for a new object.
	onPut func(old, record *R)

	byName map[string]*R
	byPool map[string]map[*R]struct{}
	// Two records share a provider ID when, say, a machine registers again under another name.
	byProviderID groups[R]
}

func newIndex[R comparable](inventory *Inventory, keysOf func(*R) machineKeys) *index[R] {
	return &index[R]{inventory: inventory, keysOf: keysOf, byName: map[string]*R{}, byPool: map[string]map[*R]struct{}{}, byProviderID: groups[R]{}}
}

// reuse returns the held record if it is equal, so that a new list does not hold a second copy of everything.
func (x *index[R]) reuse(record *R) *R {
	x.inventory.mu.Lock()
	defer x.inventory.mu.Unlock()
	if held := x.byName[x.keysOf(record).name]; held != nil && *held == *record {
		return held
	}
	return record
}

func (x *index[R]) Put(record *R) {
	x.inventory.mu.Lock()
	defer x.inventory.mu.Unlock()
	if x.onPut != nil {
		x.onPut(x.byName[x.keysOf(record).name], record)
	}
	x.put(record)
}

func (x *index[R]) Delete(record *R) {
	x.inventory.mu.Lock()
	defer x.inventory.mu.Unlock()
	x.delete(x.keysOf(record).name, Deleted)
}

func (x *index[R]) Replace(records []*R) {
	x.inventory.mu.Lock()
	defer x.inventory.mu.Unlock()
	listed := make(map[string]bool, len(records))
	for _, record := range records {
		listed[x.keysOf(record).name] = true
		x.put(record)
	}
	for name := range x.byName {
		if !listed[name] {
			x.delete(name, Missing)
		}
	}
}

func (x *index[R]) put(record *R) {
	keys := x.keysOf(record)
	old := x.byName[keys.name]
	if old != nil {
		if *old == *record {
			return
		}
		x.unlink(old)
	}
	if x.onChange != nil {
		x.onChange(old, record)
	}
	x.byName[keys.name] = record
	if x.byPool[keys.pool] == nil {
		x.byPool[keys.pool] = map[*R]struct{}{}
	}
	x.byPool[keys.pool][record] = struct{}{}
	if keys.providerID != "" {
		x.byProviderID.add(keys.providerID, record)
	}
	x.inventory.markChanged(keys)
}

func (x *index[R]) delete(name string, presence Presence) {
	old := x.byName[name]
	if old == nil {
		return
	}
	if x.onDelete != nil {
		x.onDelete(old, presence)
	}
	x.unlink(old)
	delete(x.byName, name)
}

func (x *index[R]) unlink(record *R) {
	keys := x.keysOf(record)
	x.inventory.markChanged(keys)
	x.byProviderID.remove(keys.providerID, func(other *R) bool { return other == record })
	if delete(x.byPool[keys.pool], record); len(x.byPool[keys.pool]) == 0 {
		delete(x.byPool, keys.pool)
	}
}

// first returns the record with the provider ID that comes first in the given order, or nil.
func (x *index[R]) first(providerID string, order func(a, b *R) int) *R {
	if records := x.byProviderID[providerID]; len(records) > 0 {
		return slices.MinFunc(records, order)
	}
	return nil
}
