package cluster

import (
	"errors"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// firstListTimeout is how long a source may be loading before it counts as failed.
const firstListTimeout = 3 * time.Minute

// workloads joins the pods, the PodDisruptionBudgets and the events. What it derives from them is kept until a change
// bears on it.
type workloads struct {
	onLoaded       func()
	onPodDelete    func(*snapshot.Pod)
	onAvailability func(Availability)

	mu     sync.Mutex
	pods   *store[uint64, snapshot.Pod]
	pdbs   *store[types.NamespacedName, snapshot.PDB]
	events *store[string, snapshot.Event]
	// namespace is the only one whose pods and PodDisruptionBudgets are read, or empty.
	namespace string
	// awaited has the sources whose first list Follow waits for, since followTime.
	awaited    []*readState
	followTime time.Time
	// podsWatchTime is since when every change of a pod has been seen.
	podsWatchTime time.Time

	podsByNode     index[snapshot.Pod]
	podsByWorkload replicaIndex
	eventsByObject index[snapshot.Event]
	podCounts      podCounts
	// These are nil when they have to be worked out again.
	pdbIndex  *snapshot.PDBIndex
	shortages []*snapshot.Event
}

func newWorkloads() *workloads {
	w := &workloads{
		onLoaded: func() {}, onPodDelete: func(*snapshot.Pod) {}, onAvailability: func(Availability) {},
		podsByNode: index[snapshot.Pod]{}, podsByWorkload: replicaIndex{}, eventsByObject: index[snapshot.Event]{},
		podCounts: newPodCounts(),
	}
	w.pods = &store[uint64, snapshot.Pod]{
		mu: &w.mu, merge: keepEqual[snapshot.Pod], onChange: w.podChanged,
		onState: func() { w.podsWatchTime = time.Now(); w.stateChanged() },
		keyOf:   hashOfName,
	}
	w.pdbs = &store[types.NamespacedName, snapshot.PDB]{
		mu: &w.mu, onChange: w.pdbChanged, onState: w.stateChanged,
		keyOf: func(pdb *snapshot.PDB) types.NamespacedName {
			return types.NamespacedName{Namespace: pdb.Namespace, Name: pdb.Name}
		},
	}
	w.events = &store[string, snapshot.Event]{
		mu: &w.mu, onChange: w.eventChanged, onState: w.stateChanged,
		keyOf: func(event *snapshot.Event) string { return event.Name },
	}
	return w
}

var nameSeed = maphash.MakeSeed()

// hashOfName is a pod's key, in a quarter of the room that its name takes. Among 150,000 pods, a new one has another's
// hash once in 10^14 times.
func hashOfName(pod *snapshot.Pod) uint64 {
	return maphash.Comparable(nameSeed, types.NamespacedName{Namespace: pod.Namespace(), Name: pod.Name})
}

func (w *workloads) podChanged(c change[snapshot.Pod]) {
	w.podsByNode.apply(c, func(pod *snapshot.Pod) string { return pod.Node })
	w.podsByWorkload.apply(c)
	w.podCounts.podChanged(c)
	if a, hasChanged := w.podsByWorkload.availability(c); hasChanged {
		w.onAvailability(a)
	}
	switch wasDeleting := c.before != nil && !c.before.DeletionTime.IsZero(); {
	case wasDeleting:
	case c.after != nil && !c.after.DeletionTime.IsZero():
		w.onPodDelete(c.after)
	case c.isFromList && c.before != nil && (c.after == nil || c.after.Node != c.before.Node):
		w.onPodDelete(c.before)
	}
}

func (w *workloads) pdbChanged(c change[snapshot.PDB]) {
	w.pdbIndex = nil
	w.podCounts.pdbChanged(c)
}

func (w *workloads) eventChanged(c change[snapshot.Event]) {
	w.eventsByObject.apply(c, func(event *snapshot.Event) string { return event.Object })
	if isShortage(c.before) || isShortage(c.after) {
		w.shortages = nil
	}
}

func isShortage(event *snapshot.Event) bool {
	return event != nil && event.Kind == "NodeClaim" && event.IsShortage()
}

func (w *workloads) confineTo(namespace string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.namespace = namespace
}

func (w *workloads) awaitFirstLists(needs Needs) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.followTime = time.Now()
	if needs.Pods {
		w.awaited = append(w.awaited, &w.pods.readState, &w.pdbs.readState)
	}
	if needs.Events {
		w.awaited = append(w.awaited, &w.events.readState)
	}
}

func (w *workloads) stateChanged() {
	if len(w.awaited) == 0 {
		return
	}
	w.awaited = slices.DeleteFunc(w.awaited, func(state *readState) bool { return state.isListed || state.err != nil })
	if len(w.awaited) == 0 {
		w.onLoaded()
	}
}

// gapOf says why a source cannot be used, or is nil. What a failing watch has delivered may have gone stale.
func (w *workloads) gapOf(source snapshot.Source, state *readState) *snapshot.Unread {
	err := state.err
	switch {
	case err != nil:
	case state.isListed:
		return nil
	case slices.Contains(w.awaited, state) && time.Since(w.followTime) >= firstListTimeout:
		err = errNotListed
	default:
		return &snapshot.Unread{Source: source, Loading: true}
	}
	if status, isStatus := errors.AsType[*apierrors.StatusError](err); isStatus {
		err = status
	}
	return &snapshot.Unread{Source: source, Forbidden: apierrors.IsForbidden(err), Error: err.Error()}
}

// all returns the workloads of the whole cluster.
func (w *workloads) all() *snapshot.Workloads {
	w.mu.Lock()
	defer w.mu.Unlock()
	all, pods, events := w.shared()
	maps.Copy(all.Pods, pods)
	maps.Copy(all.Events, events)
	if !all.Lacks(snapshot.SourcePods) {
		for key := range w.podsByWorkload {
			all.Replicas[key] = w.podsByWorkload.share(key)
		}
	}
	return all
}

// of returns what bears on the members, and the replicas of the further workloads. Other pods cost nothing.
func (w *workloads) of(members []snapshot.Member, further ...snapshot.WorkloadKey) *snapshot.Workloads {
	w.mu.Lock()
	defer w.mu.Unlock()
	theirs, pods, events := w.shared()
	theirs.Pods = make(map[string][]*snapshot.Pod, len(members))
	addReplicas := func(key snapshot.WorkloadKey) {
		if !key.IsDaemonSet() && theirs.Replicas[key] == nil {
			theirs.Replicas[key] = w.podsByWorkload.share(key)
		}
	}
	if !theirs.Lacks(snapshot.SourcePods) {
		for _, key := range further {
			addReplicas(key)
		}
	}
	for _, member := range members {
		node := member.NodeName()
		if found := pods[node]; found != nil {
			theirs.Pods[node] = found
		}
		for _, pod := range pods[node] {
			addReplicas(pod.WorkloadKey())
		}
		for _, object := range []string{member.Claim.Name, node} {
			if found := events[object]; found != nil {
				theirs.Events[object] = found
			}
		}
	}
	return theirs
}

// shared returns what is the same for every pool, and the pods and events that can be used.
func (w *workloads) shared() (shared *snapshot.Workloads, pods index[snapshot.Pod], events index[snapshot.Event]) {
	shared = &snapshot.Workloads{
		Pods: map[string][]*snapshot.Pod{}, Replicas: map[snapshot.WorkloadKey][]*snapshot.Pod{},
		Events: map[string][]*snapshot.Event{}, Namespace: w.namespace,
	}
	isUsable := func(source snapshot.Source, state *readState) bool {
		gap := w.gapOf(source, state)
		if gap != nil {
			shared.Unread = append(shared.Unread, *gap)
		}
		return gap == nil
	}
	if isUsable(snapshot.SourcePDBs, &w.pdbs.readState) {
		if w.pdbIndex == nil {
			w.pdbIndex = snapshot.NewPDBIndex(w.pdbs.values())
		}
		shared.PDBs = w.pdbIndex
	}
	if isUsable(snapshot.SourcePods, &w.pods.readState) {
		pods, shared.UnfinishedPods = w.podsByNode, w.podCounts.byPDB()
	}
	if isUsable(snapshot.SourceEvents, &w.events.readState) {
		if w.shortages == nil {
			w.shortages = lo.Filter(w.events.values(), func(event *snapshot.Event, _ int) bool {
				return isShortage(event)
			})
			slices.SortFunc(w.shortages, func(a, b *snapshot.Event) int { return strings.Compare(a.Name, b.Name) })
		}
		events, shared.Shortages = w.eventsByObject, w.shortages
	}
	return shared, pods, events
}
