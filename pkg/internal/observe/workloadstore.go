package observe

import (
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"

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
	// unfinished is nil after that, or a change of a pod.
	unfinished map[*snapshot.PDB]int32
	// shortages is nil after a change of an event.
	shortages []*snapshot.Event
}

func newWorkloadStore() *workloadStore {
	s := &workloadStore{started: time.Now()}
	s.pods = &collection[snapshot.Pod]{
		mu:            &s.mu,
		groupOf:       groupOfPod,
		isSame:        func(a, b *snapshot.Pod) bool { return a.Name == b.Name && a.Key() == b.Key() },
		formerGroupOf: (*snapshot.Pod).Key,
		onChange:      func() { s.unfinished = nil },
	}
	s.pdbs = &collection[snapshot.PDB]{
		mu:       &s.mu,
		groupOf:  (*snapshot.PDB).Key,
		isSame:   func(_, _ *snapshot.PDB) bool { return true },
		onChange: func() { s.pdbIndex, s.unfinished = nil, nil },
	}
	s.events = newEventCollection(&s.mu, (*snapshot.Event).TellsOfHold)
	s.events.onChange = func() { s.shortages = nil }
	return s
}

// groupOfPod gives a pod without a node a group of its own, since there can be thousands.
func groupOfPod(pod *snapshot.Pod) string {
	if pod.Node == "" {
		return pod.Key()
	}
	return pod.Node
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
		s.pdbIndex = snapshot.NewPDBIndex(slices.Collect(s.pdbs.all))
	}
	if s.unfinished == nil {
		s.unfinished = countUnfinished(slices.Collect(s.pdbs.all), s.pods.all)
	}
	if s.shortages == nil {
		s.shortages = lo.Filter(slices.Collect(s.events.all), isShortage)
	}
	workloads := &snapshot.Workloads{
		Pods: make(map[string][]*snapshot.Pod, len(members)), PDBs: s.pdbIndex, Events: map[string][]*snapshot.Event{},
		Shortages: s.shortages, UnfinishedPods: s.unfinished, Unread: unreadOf(failures),
	}
	for _, member := range members {
		workloads.Pods[member.NodeName()] = s.pods.usable()[member.NodeName()]
		if events := s.events.usable()[member.Claim.Name]; len(events) > 0 {
			workloads.Events[member.Claim.Name] = events
		}
	}
	return workloads
}
