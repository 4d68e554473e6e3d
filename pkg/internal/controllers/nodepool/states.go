package nodepool

import (
	"maps"
	"sync"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
)

// states holds the one State of each pool. A pass or a writer takes it out, steps it and puts it back, so no pass takes
// a write that is under way for somebody else's.
type states struct {
	mu        sync.Mutex
	byName    map[string]evaluate.State
	turns     map[string]*turn
	neighbors map[string]holds.Neighbor
}

// turn is the lock to hold from get until put.
type turn struct {
	sync.Mutex
	lastEnqueue, lastWrite time.Time
	// verified is the last update that needed no write.
	verified updateKey
}

func newStates() *states {
	return &states{byName: map[string]evaluate.State{}, turns: map[string]*turn{}, neighbors: map[string]holds.Neighbor{}}
}

func (s *states) turn(name string) *turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turns[name] == nil {
		s.turns[name] = &turn{}
	}
	return s.turns[name]
}

func (s *states) get(name string) (evaluate.State, []holds.Neighbor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byName[name], lo.Values(s.neighbors)
}

func (s *states) put(name string, state evaluate.State) {
	s.putNeighbor(name, state.Neighbor)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byName[name] = state
}

func (s *states) putNeighbor(name string, neighbor *holds.Neighbor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if delete(s.neighbors, name); neighbor != nil {
		s.neighbors[name] = *neighbor
	}
}

func (s *states) all() map[string]evaluate.State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.byName)
}

// retain forgets the pools that no longer exist, and returns their names.
func (s *states) retain(exists func(name string) bool) (forgotten []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, turn := range s.turns {
		if !exists(name) && turn.TryLock() {
			delete(s.byName, name)
			delete(s.turns, name)
			delete(s.neighbors, name)
			forgotten = append(forgotten, name)
			turn.Unlock()
		}
	}
	return forgotten
}
