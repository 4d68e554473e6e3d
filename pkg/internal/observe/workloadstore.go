package observe

import (
	"errors"
	"sync"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// firstListTimeout is how long an assessment waits for a source before it goes on without it.
const firstListTimeout = 3 * time.Minute

// workloadStore holds what one run of the workload watches has delivered.
type workloadStore struct {
	started time.Time

	mu     sync.Mutex
	pods   *collection[snapshot.Pod]
	pdbs   *collection[snapshot.PDB]
	events *collection[snapshot.Event]
	// pdbIndex is nil after a PodDisruptionBudget has changed.
	pdbIndex *snapshot.PDBIndex
}

func newWorkloadStore() *workloadStore {
	s := &workloadStore{started: time.Now()}
	s.pods = &collection[snapshot.Pod]{
		mu:      &s.mu,
		groupOf: func(pod *snapshot.Pod) string { return pod.Node },
		isSame:  func(a, b *snapshot.Pod) bool { return a.Name == b.Name && a.Key() == b.Key() },
	}
	s.pdbs = &collection[snapshot.PDB]{
		mu:       &s.mu,
		groupOf:  (*snapshot.PDB).Key,
		isSame:   func(_, _ *snapshot.PDB) bool { return true },
		onChange: func() { s.pdbIndex = nil },
	}
	s.events = &collection[snapshot.Event]{
		mu:       &s.mu,
		groupOf:  func(event *snapshot.Event) string { return event.Object },
		isSame:   func(a, b *snapshot.Event) bool { return a.Name == b.Name },
		isWanted: func(event *snapshot.Event) bool { return event.Cause != "" },
	}
	return s
}

// of returns what bears on the given members, or nil while a source has neither answered nor failed.
func (s *workloadStore) of(members []snapshot.Member) *snapshot.Workloads {
	s.mu.Lock()
	defer s.mu.Unlock()
	failures := map[snapshot.Source]error{}
	for source, state := range map[snapshot.Source]sourceState{
		snapshot.SourcePods: s.pods.sourceState, snapshot.SourcePDBs: s.pdbs.sourceState, snapshot.SourceEvents: s.events.sourceState,
	} {
		if failures[source] = state.err; state.err == nil && !state.isListed {
			if time.Since(s.started) < firstListTimeout {
				return nil
			}
			failures[source] = errNotListed
		}
	}
	if s.pdbIndex == nil {
		s.pdbIndex = snapshot.NewPDBIndex(lo.Flatten(lo.Values(s.pdbs.usable())))
	}
	workloads := &snapshot.Workloads{
		Pods: make(map[string][]*snapshot.Pod, len(members)), PDBs: s.pdbIndex, Events: map[string][]*snapshot.Event{}, Unread: unreadOf(failures),
	}
	for _, member := range members {
		workloads.Pods[member.NodeName()] = s.pods.usable()[member.NodeName()]
		if events := s.events.usable()[member.Claim.Name]; len(events) > 0 {
			workloads.Events[member.Claim.Name] = events
		}
	}
	return workloads
}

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
	// These two can be nil.
	isWanted func(*R) bool
	onChange func()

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
	c.groups.remove(c.groupOf(record), func(other *R) bool { return c.isSame(record, other) })
}

func (c *collection[R]) change(apply func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	apply()
	if c.onChange != nil {
		c.onChange()
	}
}
