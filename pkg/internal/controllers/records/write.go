package records

import (
	"cmp"
	"context"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/disruption"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	// evidenceInterval is how often a record that waits for pods or events looks again.
	evidenceInterval = 500 * time.Millisecond
	// outageInterval is how often records are checked for outages, which takes no request.
	outageInterval = 2 * time.Second
	// giveUpAfter is how long after a node has gone its record is still tried.
	giveUpAfter = 30 * time.Minute
)

// write creates the record of a node that has begun to go, so that it outlives a restart, and amends it once
// the node is gone, as a slow drain goes on, and whenever an outage begins or ends.
func (r *Recorder) write(ctx context.Context, name string) {
	d, e, exists := r.gather(name)
	if !exists {
		if changed := r.revise(r.store.records.Get(name)); changed != nil {
			r.send(name, func() error { return r.store.amendIfStored(ctx, name, *changed) })
		} else {
			r.writes.Forget(name)
		}
		return
	}
	if d.first == nil {
		// A node that was picked before the pods had loaded has yet to show them.
		if lo.FromPtr(e.podsGap).Loading {
			r.writes.AddAfter(name, evidenceInterval)
		}
		return
	}
	if disruption.WasRefused(d.ownEvents(e)) {
		// It has a record if the event came late.
		if d.stored == nil && !e.isStored || r.send(name, func() error { return r.store.delete(ctx, name) }) {
			r.forget(name)
		}
		return
	}
	now := r.options.Clock.Now()
	base, isKnown := d.describe(e, now)
	if !isKnown {
		r.writes.AddAfter(name, evidenceInterval)
		return
	}
	if !d.isCounted && r.cache.Pools.Get(base.NodePool) != nil {
		r.metrics.Observe(&base, d.isGone())
		r.update(name, func(latest *departure) { latest.isCounted = d.isGone() })
	}

	if d.isGone() {
		base = d.withEnd(base)
	}

	var request func() error
	last := cmp.Or(d.stored, e.open)
	switch {
	case r.options.Retention == 0:
	case last == nil && !e.isStored:
		request = func() error { return r.store.create(ctx, name, base) }
	case d.isGone() && !d.isEndStored, last != nil && last.Cause != base.Cause:
		request = func() error { return r.store.amend(ctx, name, base) }
	case last == nil:
	case !haveSameOutages(last.Workloads, base.Workloads), d.isProgressDue(last, &base, now),
		areHoldsBehind(last.HeldBy, base.HeldBy, now.Add(-3*r.options.Interval)):
		changed := v1.Record{
			Workloads: base.Workloads, WorkloadsPartial: base.WorkloadsPartial, Unwatched: base.Unwatched, HeldBy: base.HeldBy,
		}
		request = func() error { return r.store.amendIfStored(ctx, name, changed) }
	}
	isCurrent := request == nil
	if isCurrent {
		r.writes.Forget(name)
	} else if isCurrent = r.send(name, request); isCurrent {
		r.update(name, func(latest *departure) {
			if latest.stored, latest.isAmended = &base, last != nil; d.isGone() && !d.isEndStored {
				latest.isEndStored, latest.pods, latest.revisions, latest.finished = true, nil, nil, nil
				delete(r.deletedPods.byNode, d.claim.NodeName)
			}
		})
	}
	isWhole := isCurrent && (r.options.Retention == 0 || !d.awaitsOutages(base.Workloads, e, now) && !d.awaitsCause(&base, now))
	if d.isGone() && (isWhole || now.Sub(d.goneTime) > giveUpAfter+r.options.Interval) {
		r.forget(name)
	}
}

// send reports whether the write was made. If it failed, or the last one was within the interval, it is queued again.
func (r *Recorder) send(name string, request func() error) bool {
	r.mu.Lock()
	left := r.options.Interval - time.Since(r.lastWrites[name])
	r.mu.Unlock()
	if left > 0 {
		r.writes.AddAfter(name, left)
		return false
	}
	if err := request(); err != nil {
		r.writes.AddRateLimited(name)
		return false
	}
	r.writes.Forget(name)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastWrites[name] = time.Now()
	return true
}

// lookForOutages queues the records whose outages may have changed, but cuts no back-off short.
func (r *Recorder) lookForOutages() {
	r.mu.Lock()
	names := lo.Keys(lo.PickBy(r.departures, func(_ string, d *departure) bool { return d.first != nil }))
	r.mu.Unlock()
	for _, summary := range r.store.records.List() {
		if r.revise(summary) != nil {
			names = append(names, summary.Name)
		}
	}
	for _, name := range names {
		if r.writes.NumRequeues(name) == 0 {
			r.writes.Add(name)
		}
	}
}

// revise returns what has changed of a stored record that no departure follows, as after a restart, or nil.
func (r *Recorder) revise(summary *snapshot.RecordSummary) *v1.Record {
	stored := lo.FromPtr(summary).Open
	if stored == nil || len(stored.Workloads) == 0 || r.isLeaving(summary.Name) {
		return nil
	}
	a := r.availability(stored.NodeName)
	changed := v1.Record{Unwatched: a.watchTime.After(stored.LastTime())}
	// A record of this process can look open too, until the watch shows its last write.
	if changed.Unwatched && stored.HasPodsLeft() {
		changed.GoneByTime = snapshot.Stamp(a.now)
	}
	if workloads := a.revise(stored); !haveSameOutages(stored.Workloads, workloads) {
		changed.Workloads = workloads
	}
	return lo.Ternary(changed.GoneByTime != nil || changed.Workloads != nil, &changed, nil)
}
