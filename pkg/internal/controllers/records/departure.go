package records

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/cluster"
	"github.com/disruptionstatus/disruption-status/pkg/internal/disruption"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// eventDelay is how long a new record waits for the event that explains it.
const eventDelay = 2 * time.Second

// lateEventDelay is how long after a node has gone a busy Karpenter may still send that event.
const lateEventDelay = 2 * time.Minute

// departure is a node from when it is picked or deleted until its record is whole. It knows no client and no clock.
type departure struct {
	// claim is its latest version, and first the first that was deleting.
	claim, first *snapshot.NodeClaim
	// seenTime is when first was seen, and goneTime when the NodeClaim was found gone.
	seenTime, goneTime time.Time
	isEndSeen          bool

	// pods are those that it has had since it began to go, by key. mayLackPods says that some may be missing.
	pods        map[string]*snapshot.Pod
	mayLackPods bool
	// revisions has that of each workload with a pod that was Ready on the node meanwhile.
	revisions map[snapshot.WorkloadKey]string
	// finished has the workloads with a pod that ended by itself meanwhile, and so was not moved.
	finished map[snapshot.WorkloadKey]bool
	// node is its last version that was seen, or nil.
	node *snapshot.Node
	// stored is the record as this process has last written it.
	stored                 *v1.Record
	isCounted, isEndStored bool
	// isResumed says that the holds in an earlier process's record have been taken over.
	isResumed bool
	// isAmended says that the record has been written again since it was created or taken over.
	isAmended bool
}

// evidence is what the cluster shows of a departure besides its NodeClaim. Any of it can be missing.
type evidence struct {
	node        *snapshot.Node
	pods        []*snapshot.Pod
	deletedPods []deletedPod
	// podsGap is nil if the pods are known.
	podsGap      *snapshot.Unread
	availability availability
	changes      []v1.Change
	heldBy       []v1.RecordedHold

	events           []*snapshot.Event
	areEventsLoading bool
	// open is the record that the cluster has, if that has no end.
	open     *v1.Record
	isStored bool
}

// isDeparting leaves out a NodeClaim that never had an instance, and one that only reboots.
func isDeparting(claim *snapshot.NodeClaim, presence cluster.Presence) bool {
	isPicked := claim.Cause != "" && claim.Cause != v1.CauseRebooting
	return claim.ProviderID != "" && (isPicked || presence != cluster.Present || !claim.Deleted.IsZero())
}

func (d *departure) isGone() bool { return !d.goneTime.IsZero() }

func (d *departure) noteClaim(claim *snapshot.NodeClaim, presence cluster.Presence, now time.Time) {
	d.claim = claim
	if d.first == nil && (presence != cluster.Present || !claim.Deleted.IsZero()) {
		d.first, d.seenTime = claim, now
	}
	if presence != cluster.Present {
		d.goneTime, d.isEndSeen = now, presence == cluster.Deleted
	}
}

// notePods adds the pods that are on the node, and those that were deleted since it began to go.
func (d *departure) notePods(e evidence, now time.Time) {
	// Another node may have the name by now.
	if d.isEndStored {
		return
	}
	pods, revisions, start := lo.Assign(d.pods), lo.Assign(d.revisions), d.startTime(e.node)
	note := func(pod *snapshot.Pod, at time.Time) {
		pods[pod.Key()] = pod
		wasReady := pod.HasLostReadiness && pod.Failure == nil && pod.ReadyChangeTime.After(start)
		if key := pod.WorkloadKey(); (pod.IsSteady(at) || wasReady) && !lo.HasKey(revisions, key) {
			revisions[key] = pod.Workload.Value().Revision
		}
	}
	for _, pod := range e.pods {
		if known := pods[pod.Key()]; isListed(pod) && (known == nil || known.DeletionTime.IsZero()) {
			note(pod, now)
		}
	}
	for _, pod := range e.deletedPods {
		if !pod.wentUnseen() && !pod.DeletionRequestTime().Before(start) {
			note(pod.Pod, pod.seenTime)
		}
	}
	d.pods, d.revisions, d.node = pods, revisions, cmp.Or(e.node, d.node)
	d.dropFinished(e)
	// Karpenter evicts nothing before it has deleted the Node.
	isInTime := e.node != nil && e.node.Deleted.IsZero() || d.claim.Cause == v1.Cause(v1.ReasonEmpty)
	if e.podsGap == nil && isInTime {
		d.mayLackPods = false
	}
}

// startTime is when the NodeClaim or its Node first showed as leaving.
func (d *departure) startTime(node *snapshot.Node) time.Time {
	shown := lo.Compact([]time.Time{d.claim.CauseTime, d.claim.Deleted, lo.FromPtr(node).Deleted})
	return cmp.Or(lo.Earliest(shown...), d.seenTime)
}

// describe gives the record without its end, or false while what it needs may still arrive. It prefers a stored
// record, since the pods and the events may have gone since.
func (d *departure) describe(e evidence, now time.Time) (v1.Record, bool) {
	events := d.ownEvents(e)
	wasLost := disruption.WasLost(d.claim, d.node, d.goneTime)
	var described v1.Record
	switch {
	case d.stored != nil:
		described = *d.stored
	case e.open != nil:
		described = *e.open
		// A pod may have been forced while no controller was looking.
		deadline := d.claim.DrainDeadline
		described.WorkloadsPartial = described.WorkloadsPartial || !deadline.IsZero() && d.seenTime.After(deadline)
	default:
		claim := *d.first
		claim.Deleted = cmp.Or(claim.Deleted, d.seenTime)
		awaitsEvent := disruption.NeedsEvents(&claim) && (e.areEventsLoading || now.Sub(d.seenTime).Abs() < eventDelay)
		described = disruption.Describe(&claim, events)
		disruption.Correct(&described, &claim, events, wasLost)
		described.WorkloadsPartial = d.mayLackPods
		d.complete(&described, e)
		return described, !awaitsEvent && !lo.FromPtr(e.podsGap).Loading
	}
	disruption.Correct(&described, d.first, events, wasLost)
	d.complete(&described, e)
	return described, !d.isGone() || !e.areEventsLoading || !disruption.IsInferred(&described)
}

func (d *departure) ownEvents(e evidence) []*snapshot.Event {
	return lo.Filter(e.events, func(event *snapshot.Event, _ int) bool {
		return event.UIDHash == d.claim.UIDHash || event.UIDHash == 0
	})
}

// awaitsCause reports whether an event may still correct the record of a node that is gone.
func (d *departure) awaitsCause(r *v1.Record, now time.Time) bool {
	return disruption.IsInferred(r) && disruption.NeedsEvents(d.first) && now.Sub(d.goneTime) < lateEventDelay
}

// complete adds what has shown since the record was written. It takes out only the workloads that have finished.
func (d *departure) complete(r *v1.Record, e evidence) {
	if r.Change == nil && r.Cause == v1.Cause(v1.ReasonDrifted) {
		r.Change = disruption.ChangeThatOutdated(d.first, e.changes)
	}
	r.HeldBy = e.heldBy
	// The time of a deletion is cut to seconds.
	if deleted := d.claim.Deleted; !d.isEndStored && !deleted.IsZero() {
		r.Unwatched = r.Unwatched || e.availability.watchTime.After(deleted.Add(time.Second))
	}
	var seen []v1.Workload
	for _, pod := range d.pods {
		seen = disruption.AddPod(seen, pod)
	}
	workloads := lo.Reject(r.Workloads, func(w v1.Workload, _ int) bool {
		key := disruption.KeyOf(w)
		return d.finished[key] && indexOf(seen, key) < 0 && w.MovedTime == nil && !r.Unwatched
	})
	for _, w := range seen {
		key := disruption.KeyOf(w)
		i := indexOf(workloads, key)
		if i < 0 {
			w.Revision = lo.Ternary(d.mayLackPods, "", v1.NoRevision)
			i, workloads = len(workloads), append(workloads, w)
		}
		known := &workloads[i]
		known.Pods = max(known.Pods, w.Pods)
		if revision, wasReady := d.revisions[key]; wasReady && (known.Revision == "" || known.Revision == v1.NoRevision) {
			known.Revision = revision
		}
	}
	if e.podsGap == nil && !d.isEndStored {
		d.setProgress(workloads, seen, e.pods)
	}
	forced := lo.Filter(d.forcedPods(), func(pod *snapshot.Pod, _ int) bool { return pod.IsTerminating() })
	disruption.SetWorkloads(r, d.withOutages(workloads, e), forced)
}

func indexOf(workloads []v1.Workload, key snapshot.WorkloadKey) int {
	return slices.IndexFunc(workloads, func(w v1.Workload) bool { return disruption.KeyOf(w) == key })
}

// withEnd completes the record of a node that is gone.
func (d *departure) withEnd(whole v1.Record) v1.Record {
	if d.isEndSeen {
		whole.EndTime = snapshot.Stamp(d.goneTime)
	} else {
		whole.GoneByTime = snapshot.Stamp(d.goneTime)
	}
	if d.claim.InstanceTerminating {
		whole.DrainedTime = snapshot.Stamp(d.claim.TerminationStepTime)
	}
	disruption.SetWorkloads(&whole, d.withStops(whole.Workloads), d.forcedPods())
	return whole
}
