package observe

import (
	"errors"
	"sync"

	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
)

type sourceState struct {
	isListed bool
	// err is a failure that has lasted.
	err error
}

// collection is the sink of one source.
type collection[R any] struct {
	mu      *sync.Mutex
	groupOf func(*R) string
	// isSame tells whether two records of one group are of the same object.
	isSame func(a, b *R) bool
	// These three can be nil. formerGroupOf is where an older record of the object can be.
	formerGroupOf func(*R) string
	isWanted      func(*R) bool
	onChange      func()

	sourceState
	groups groups[R]
}

// usable leaves out what a failing watch may have let go stale.
func (c *collection[R]) usable() groups[R] {
	if c.err != nil {
		return nil
	}
	return c.groups
}

func (c *collection[R]) all(yield func(*R) bool) {
	for _, group := range c.usable() {
		for _, record := range group {
			if !yield(record) {
				return
			}
		}
	}
}

func (c *collection[R]) Put(record *R) {
	c.change(func() {
		c.remove(record)
		c.add(record)
	})
}

func (c *collection[R]) Delete(record *R) {
	c.change(func() { c.remove(record) })
}

func (c *collection[R]) Replace(records []*R) {
	c.change(func() {
		c.groups, c.isListed = groups[R]{}, true
		for _, record := range records {
			c.add(record)
		}
	})
}

func (c *collection[R]) report(err error) {
	if !errors.Is(err, kube.ErrGap) {
		c.change(func() { c.err = err })
	}
}

func (c *collection[R]) add(record *R) {
	if c.isWanted == nil || c.isWanted(record) {
		c.groups.add(c.groupOf(record), record)
	}
}

func (c *collection[R]) remove(record *R) {
	isSame := func(other *R) bool { return c.isSame(record, other) }
	c.groups.remove(c.groupOf(record), isSame)
	if c.formerGroupOf != nil {
		c.groups.remove(c.formerGroupOf(record), isSame)
	}
}

func (c *collection[R]) change(apply func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	apply()
	if c.onChange != nil {
		c.onChange()
	}
}
