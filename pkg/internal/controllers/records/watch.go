package records

import (
	"maps"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/cluster"
	"github.com/disruptionstatus/disruption-status/pkg/internal/disruption"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// The cluster calls the methods named see under its own locks, so nothing asks it anything under the recorder's.

// seeClaim takes each version of a NodeClaim that is leaving or was.
func (r *Recorder) seeClaim(claim *snapshot.NodeClaim, presence cluster.Presence) {
	var e evidence
	e.pods, e.podsGap = r.cache.PodsOn(claim.NodeName)
	r.mu.Lock()
	defer r.mu.Unlock()
	name := snapshot.RecordName(claim.Name, claim.UIDHash)
	if !isDeparting(claim, presence) {
		delete(r.departures, name)
		if presence != cluster.Present {
			delete(r.holds, claim.Name)
		}
		return
	}
	d := r.departures[name]
	if d == nil {
		d = &departure{mayLackPods: claim.NodeName != "" && (e.podsGap != nil || r.deletedPods.mayLack(claim))}
		r.departures[name] = d
	}
	d.noteClaim(claim, presence, r.options.Clock.Now())
	d.notePods(e, r.options.Clock.Now())
	r.writes.Add(name)
}

// seePod takes each pod that is deleted, on any node.
func (r *Recorder) seePod(pod *snapshot.Pod) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.deletedPods.add(pod, r.options.Clock.Now())
}

// seeAvailability takes each workload that goes down or comes up.
func (r *Recorder) seeAvailability(a cluster.Availability) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outages.see(a, r.options.Clock.Now())
}

// forgetOld bounds what is remembered.
func (r *Recorder) forgetOld() {
	r.forgetMoves()
	r.mu.Lock()
	nodes, pools := append(lo.Keys(r.deletedPods.byNode), lo.Keys(r.outages.byNode)...), lo.Keys(r.changes)
	r.mu.Unlock()
	isLeaving, hasFailed := map[string]bool{}, map[string]bool{}
	for _, name := range nodes {
		node := lo.FromPtr(r.cache.Inventory.Node(name))
		isLeaving[name], hasFailed[name] = node.Tainted || !node.Deleted.IsZero(), !node.NotReadySince.IsZero()
	}
	isAwaited := map[snapshot.WorkloadKey]bool{}
	for _, summary := range r.store.records.List() {
		for _, w := range lo.FromPtr(summary.Open).Workloads {
			if w.IsDown() {
				isAwaited[disruption.KeyOf(w)] = true
			}
		}
	}
	pools = lo.Filter(pools, func(pool string, _ int) bool { return r.cache.Pools.Get(pool) == nil })

	r.mu.Lock()
	defer r.mu.Unlock()
	for _, d := range r.departures {
		isLeaving[d.claim.NodeName] = true
	}
	now := r.options.Clock.Now()
	r.deletedPods.forgetOld(func(node string) bool { return isLeaving[node] }, now)
	r.outages.forgetOld(isAwaited, func(node string) bool { return isLeaving[node] || hasFailed[node] }, now)
	r.changes = lo.OmitByKeys(r.changes, pools)
	maps.DeleteFunc(r.lastWrites, func(_ string, at time.Time) bool { return time.Since(at) > r.options.Interval })
}

// availability gives what is known of the workloads that a node has or had.
func (r *Recorder) availability(node string) availability {
	outagesOf := func(key snapshot.WorkloadKey) []outage {
		r.mu.Lock()
		defer r.mu.Unlock()
		return lo.FromSlicePtr(r.outages.byWorkload[key])
	}
	a := availability{outagesOf: outagesOf, replicasOf: r.cache.ReplicasOf, watchTime: r.cache.PodsWatchTime()}
	r.mu.Lock()
	defer r.mu.Unlock()
	a.node, a.onNode, a.now = node, lo.FromSlicePtr(r.outages.byNode[node]), r.options.Clock.Now()
	return a
}

// gather brings a departure up to what the cluster shows, and returns a copy of it.
func (r *Recorder) gather(name string) (d departure, e evidence, exists bool) {
	if !r.update(name, func(latest *departure) { d = *latest }) {
		return d, e, false
	}
	e.pods, e.podsGap = r.cache.PodsOn(d.claim.NodeName)
	// The Node is read after the pods, so if it is not deleted yet, they are from before the drain.
	e.node = r.cache.Inventory.Node(d.claim.NodeName)
	e.events, e.areEventsLoading = r.cache.EventsOn(d.claim.Name)
	e.availability = r.availability(d.claim.NodeName)
	stored := r.store.records.Get(name)
	e.isStored, e.open = stored != nil, lo.FromPtr(stored).Open
	exists = r.update(name, func(latest *departure) {
		e.deletedPods = r.deletedPods.byNode[d.claim.NodeName]
		e.changes = r.changes[d.claim.Pool]
		if e.open != nil && latest.stored == nil && !latest.isResumed {
			latest.isResumed, r.holds[d.claim.Name] = true, r.holds[d.claim.Name].resume(e.open.HeldBy)
		}
		e.heldBy = r.holds[d.claim.Name].recorded()
		latest.notePods(e, r.options.Clock.Now())
		d = *latest
	})
	return d, e, exists
}

// update reports whether there is such a departure.
func (r *Recorder) update(name string, apply func(*departure)) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	d := r.departures[name]
	if d != nil {
		apply(d)
	}
	return d != nil
}

func (r *Recorder) isLeaving(name string) bool { return r.update(name, func(*departure) {}) }

func (r *Recorder) forget(name string) {
	r.update(name, func(d *departure) {
		delete(r.holds, d.claim.Name)
		delete(r.departures, name)
	})
	r.writes.Forget(name)
}
