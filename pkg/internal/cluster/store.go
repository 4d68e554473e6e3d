package cluster

import (
	"errors"
	"sync"

	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
)

// store holds what is kept of the objects of one kind. It does not know where they come from.
// The methods of kube.Sink, report, find and list take the lock. The others are for one who holds it.
type store[K comparable, R any] struct {
	// mu can be shared by stores that are read together.
	mu    *sync.Mutex
	keyOf func(*R) K
	// merge, if set, returns the version to hold. If that is the held one, nothing has changed.
	merge func(held, next *R) *R
	// onChange, if set, hears of each change under the lock, just before it is made.
	onChange func(change[R])
	// onState, if set, hears under the lock that the kind has been listed, or that a failure has begun or ended.
	onState func()

	// byKey is nil until something has arrived.
	byKey map[K]*R
	readState
}

// readState says how far the content of a store can be trusted.
type readState struct {
	isListed bool
	// isCurrent is false while no watch is open, however briefly. err is a failure that has lasted.
	isCurrent bool
	err       error
}

// change has no before for a new object, and no after for one that has gone.
type change[R any] struct {
	before, after *R
	// isFromList says that the change itself was not seen.
	isFromList bool
}

// versions yields those of before and after that there are.
func (c change[R]) versions(yield func(*R) bool) {
	if (c.before == nil || yield(c.before)) && c.after != nil {
		yield(c.after)
	}
}

// keepEqual is the merge for records that can be compared.
func keepEqual[R comparable](held, next *R) *R {
	if *held == *next {
		return held
	}
	return next
}

func (s *store[K, R]) Put(record *R) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.put(record, false)
}

func (s *store[K, R]) Delete(record *R) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.remove(s.keyOf(record), false)
}

func (s *store[K, R]) Replace(records []*R) {
	s.mu.Lock()
	defer s.mu.Unlock()
	missing := make(map[*R]struct{}, len(s.byKey))
	for _, held := range s.byKey {
		missing[held] = struct{}{}
	}
	for _, record := range records {
		delete(missing, s.byKey[s.keyOf(record)])
		s.put(record, true)
	}
	for held := range missing {
		s.remove(s.keyOf(held), true)
	}
	s.isListed = true
	s.tellState()
}

// report takes the outcome of a list, or what kube.Source.Follow reports.
func (s *store[K, R]) report(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.isCurrent = err == nil
	if errors.Is(err, kube.ErrGap) {
		return
	}
	wasFailing := s.err != nil
	if s.err = err; wasFailing != (err != nil) {
		s.tellState()
	}
}

func (s *store[K, R]) find(key K) *R {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byKey[key]
}

// list returns all records, in no order.
func (s *store[K, R]) list() ([]*R, readState) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.values(), s.readState
}

func (s *store[K, R]) values() []*R {
	records := make([]*R, 0, len(s.byKey))
	for _, record := range s.byKey {
		records = append(records, record)
	}
	return records
}

func (s *store[K, R]) put(record *R, isFromList bool) {
	key := s.keyOf(record)
	held := s.byKey[key]
	if held != nil && s.merge != nil {
		record = s.merge(held, record)
	}
	if record == held {
		return
	}
	s.tell(change[R]{before: held, after: record, isFromList: isFromList})
	if s.byKey == nil {
		s.byKey = map[K]*R{}
	}
	s.byKey[key] = record
}

func (s *store[K, R]) remove(key K, isFromList bool) {
	if held := s.byKey[key]; held != nil {
		s.tell(change[R]{before: held, isFromList: isFromList})
		delete(s.byKey, key)
	}
}

func (s *store[K, R]) tell(c change[R]) {
	if s.onChange != nil {
		s.onChange(c)
	}
}

func (s *store[K, R]) tellState() {
	if s.onState != nil {
		s.onState()
	}
}

// reusing makes trim return the held record if that is equal, so that a new list holds no second copy of everything.
func reusing[O any, K, R comparable](s *store[K, R], trim func(O) *R) func(O) *R {
	return func(object O) *R {
		record := trim(object)
		if held := s.find(s.keyOf(record)); held != nil {
			return keepEqual(held, record)
		}
		return record
	}
}
