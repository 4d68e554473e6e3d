package cluster

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// index files the records of a store under a key that several can share. An entry is replaced and never modified,
// so a snapshot can keep one.
type index[R any] map[string][]*R

// apply follows a change of the store. A record with an empty key is not filed.
func (x index[R]) apply(c change[R], keyOf func(*R) string) {
	if c.before != nil {
		key := keyOf(c.before)
		x[key] = slices.DeleteFunc(slices.Clone(x[key]), func(record *R) bool { return record == c.before })
		if len(x[key]) == 0 {
			delete(x, key)
		}
	}
	if c.after != nil && keyOf(c.after) != "" {
		key := keyOf(c.after)
		x[key] = slices.Concat(x[key], []*R{c.after})
	}
}

// first returns the record under the key that comes first in the given order, or nil.
func (x index[R]) first(key string, order func(a, b *R) int) *R {
	if records := x[key]; len(records) > 0 {
		return slices.MinFunc(records, order)
	}
	return nil
}

// setIndex is for keys with too many records to copy at each change. No snapshot can keep an entry.
type setIndex[R any] map[string]sets.Set[*R]

func (x setIndex[R]) apply(c change[R], keyOf func(*R) string) {
	if c.before != nil && x[keyOf(c.before)].Delete(c.before).Len() == 0 {
		delete(x, keyOf(c.before))
	}
	if c.after != nil {
		if x[keyOf(c.after)] == nil {
			x[keyOf(c.after)] = sets.New[*R]()
		}
		x[keyOf(c.after)].Insert(c.after)
	}
}
