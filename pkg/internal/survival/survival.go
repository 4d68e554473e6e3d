// Package survival follows the workloads that a rollout moves, and tells whether they recover on the new nodes.
package survival

import (
	"cmp"
	"slices"
	"time"
	"unique"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/equality"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	// failingAfter is how long a moved pod may crash, or fail to be pulled or created.
	failingAfter = 3 * time.Minute
	// survivedAfter is how long a pod must be Ready on a new node, and how long the last nodes' pods are looked at.
	survivedAfter = 5 * time.Minute
	// goneAfter is how long a workload must have no pod. A StatefulSet has none for a moment in each restart.
	goneAfter = 30 * time.Second
)

// Input is what a step depends on, besides the state and the time.
type Input struct {
	snapshot.Snapshot
	Outdated []drift.Outdated
	// Deadline is the length of the progress deadline, or zero for none.
	Deadline time.Duration
	// StartTime is when the rollout began.
	StartTime time.Time
	// Stored is what the pool has shown since StoredTime, or nil.
	Stored     *v1.MovedWorkloads
	StoredTime time.Time
	Recorded   snapshot.Recorded
	// IsEdited says that the template or the NodeClass has changed since the step before.
	IsEdited bool
	// Replaced counts the nodes that the rollout has replaced. HasMissed says that some have just been found gone unseen.
	Replaced  int32
	HasMissed bool
	// HasEnded says that the rollout has been called complete.
	HasEnded bool
}

// State is a value: nothing that it points to is ever modified. The zero value has seen nothing.
type State struct {
	// Status is what the pool should show.
	Status *v1.MovedWorkloads
	// IsBehind says that Status is from before, since the pods or the records have yet to be read.
	IsBehind bool

	workloads []workload
	// knownTime is up to when they are known.
	knownTime time.Time
	// isSeeded says that they began with a stored status, and isResumed that the records have been added.
	isSeeded, isResumed bool
	// hasMissed says that nodes have gone since the stored status, with nobody looking.
	hasMissed bool
}

// step is the work of one call of Step.
type step struct {
	Input
	now, knownTime time.Time
	isSeeded       bool
	places         places
	workloads      map[snapshot.WorkloadKey]*workload
	// daemons holds the pods of DaemonSets, which count only on the pool's own nodes.
	daemons map[snapshot.WorkloadKey][]*snapshot.Pod
}

// Step moves the state on to the present pods.
func (s State) Step(in Input, now time.Time) State {
	if in.Stored != nil && !equality.Semantic.DeepEqual(in.Stored, s.Status) {
		s = s.seed(in.Stored, in.StoredTime)
	}
	s.hasMissed = s.hasMissed || in.HasMissed && in.Recorded.IsNeeded
	status := lo.FromPtr(s.Status)
	// Times are cut to seconds, so what bears the time of the start may have come after it.
	s.Status, s.knownTime = &status, cmp.Or(s.knownTime, in.StartTime.Add(-time.Second))
	s.IsBehind = in.Workloads.IsBehindOn(snapshot.SourcePods) || !s.isResumed && in.Recorded.IsLoading
	if len(in.Outdated) > 0 {
		status.JudgeUntilTime = nil
	} else if status.JudgeUntilTime == nil && !s.IsBehind {
		status.JudgeUntilTime = snapshot.Stamp(now.Add(survivedAfter))
	}
	if !s.IsBehind && in.Workloads.HasAll(snapshot.SourcePods) {
		s = s.judge(in, now)
	} else if !s.IsBehind && !s.isSeeded {
		status.Unchecked = true
	}
	tolerance, _ := ToleranceOf(in.Pool)
	status.Tolerated = tolerance.Of(status.Moved)
	return s
}

// IsKnown reports whether Status rests on anything: on the pods, or on a stored status.
func (s State) IsKnown() bool { return s.isSeeded || s.isResumed }

// NeedsRecords reports whether a later step would still add what the records tell.
func (s State) NeedsRecords() bool { return s.Status != nil && !s.isResumed }

// judge fills in the status, which nothing else points to yet.
func (s State) judge(in Input, now time.Time) State {
	work := &step{
		Input: in, now: now, knownTime: s.knownTime, isSeeded: s.isSeeded, places: newPlaces(in),
		workloads: make(map[snapshot.WorkloadKey]*workload, len(s.workloads)),
		daemons:   map[snapshot.WorkloadKey][]*snapshot.Pod{},
	}
	copies := slices.Clone(s.workloads)
	for i := range copies {
		work.workloads[copies[i].key.Value()] = &copies[i]
	}
	work.findWorkloads()
	if !s.isResumed && work.addRecorded() < max(1, in.Replaced) {
		work.addUnlisted(s.Status)
		s.Status.Unchecked = s.Status.Unchecked || s.hasMissed || !s.isSeeded && work.mayHaveMoved()
	}

	isOver := s.Status.JudgeUntilTime != nil && !now.Before(s.Status.JudgeUntilTime.Time)
	s.workloads = make([]workload, 0, len(work.workloads))
	for key, w := range work.workloads {
		if isOver && w.trouble == nil {
			continue
		}
		work.judge(w, lo.Ternary(key.IsDaemonSet(), work.daemons[key], in.Workloads.Replicas[key]))
		s.workloads = append(s.workloads, *w)
	}
	s.knownTime, s.isResumed = now, true
	summarize(s.Status, s.workloads, now)
	return s
}

// findWorkloads notes the revisions that are Ready on the pool's outdated nodes.
func (s *step) findWorkloads() {
	for pod, at := range s.ownPods {
		key := pod.WorkloadKey()
		if key.IsDaemonSet() {
			s.daemons[key] = append(s.daemons[key], pod)
		}
		if at.isOutdated && (pod.Ready || s.workloads[key] != nil) {
			s.get(key).noteOldPod(pod, s.now)
		}
	}
}

// ownPods yields the pods on the pool's nodes that something would create again elsewhere.
func (s *step) ownPods(yield func(*snapshot.Pod, place) bool) {
	for node, at := range s.places.own {
		for _, pod := range s.Workloads.Pods[node] {
			owner := pod.Workload.Value().Kind
			if !pod.EndsByItself && owner != "" && owner != "Node" && !yield(pod, at) {
				return
			}
		}
	}
}

func (s *step) get(key snapshot.WorkloadKey) *workload {
	if s.workloads[key] == nil {
		s.workloads[key] = &workload{key: unique.Make(key)}
	}
	return s.workloads[key]
}

// Followed names the workloads whose pods the next step needs, wherever those are. That includes those which it has yet
// to take from the stored status or the records, since it would take one without pods for recovered.
func (s State) Followed(stored *v1.MovedWorkloads, recorded snapshot.Recorded) []snapshot.WorkloadKey {
	keys := lo.Map(s.workloads, func(w workload, _ int) snapshot.WorkloadKey { return w.key.Value() })
	for _, item := range lo.FromPtr(stored).Items {
		keys = append(keys, KeyOf(item))
	}
	for move := range recorded.Moves {
		keys = append(keys, move.Workload)
	}
	return keys
}
