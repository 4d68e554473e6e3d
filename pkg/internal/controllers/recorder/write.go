package recorder

import (
	"context"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/history"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot/record"
)

const (
	// eventDelay is how long a new record waits for the event that explains it. eventTimeout bounds the wait for the watch.
	eventDelay   = 2 * time.Second
	eventTimeout = 30 * time.Second
	// giveUpAfter is how long after a node has gone its record is still tried.
	giveUpAfter = 30 * time.Minute
)

// write creates the record of a node that has begun to go, so that it outlives a restart, and amends it once the node is gone.
func (r *Recorder) write(ctx context.Context, name string) {
	d, exists := r.get(name)
	if !exists || d.first == nil || !d.isListed {
		return
	}
	r.update(name, func(d *departure) { r.watchForced(ctx, name, d) })
	now := r.options.Clock.Now()
	life, _ := r.store.lives.Get(name)
	base, isKnown := r.describe(d, life, now)
	if !isKnown {
		r.writes.AddAfter(name, eventDelay/4)
		return
	}
	if !d.isCounted && r.cluster.Pools.Get(base.NodePool) != nil {
		r.metrics.Observe(&base, d.isGone())
		r.update(name, func(latest *departure) { latest.isCounted = d.isGone() })
	}

	var err error
	switch isStored := life != nil || d.stored != nil; {
	case r.options.Retention == 0, isStored && !d.isGone():
	case isStored:
		err = r.store.amend(ctx, name, r.withEnd(name, base))
	case d.isGone():
		err = r.store.create(ctx, name, r.withEnd(name, base))
	default:
		if err = r.store.create(ctx, name, base); err == nil {
			r.update(name, func(d *departure) { d.stored = &base })
		}
	}
	switch {
	case d.isGone() && (err == nil || now.Sub(d.goneTime) > giveUpAfter):
		r.forget(name)
	case err != nil:
		r.writes.AddRateLimited(name)
	}
}

// describe prefers a stored record, since the pods and the events may have gone since. It is false while the cause is not known.
func (r *Recorder) describe(d departure, life *snapshot.Life, now time.Time) (record.Record, bool) {
	if d.stored != nil {
		return r.explainLate(d, *d.stored, now)
	}
	if life != nil && life.Open != nil {
		stored := *life.Open
		// A pod may have been forced while no controller was looking.
		stored.WorkloadsPartial = stored.WorkloadsPartial || !d.claim.DrainDeadline.IsZero() && d.seenTime.After(d.claim.DrainDeadline)
		return r.explainLate(d, stored, now)
	}
	claim := *d.first
	if claim.Deleted.IsZero() {
		claim.Deleted = d.seenTime
	}
	var events []*snapshot.Event
	if history.NeedsEvents(&claim) {
		var areKnown bool
		events, areKnown = r.leaving.EndsOf(&claim)
		if waited := now.Sub(d.seenTime).Abs(); waited < eventDelay || !areKnown && waited < eventTimeout {
			return record.Record{}, false
		}
	}
	described := history.Describe(&claim, events)
	described.WorkloadsPartial = d.arePartial
	var workloads []record.Workload
	for _, pod := range d.pods {
		workloads = history.AddPod(workloads, pod.Pod)
	}
	history.SetWorkloads(&described, workloads, nil)
	return described, true
}

// explainLate looks at the events again once the node is gone, since a busy Karpenter sends them late.
func (r *Recorder) explainLate(d departure, stored record.Record, now time.Time) (record.Record, bool) {
	if !d.isGone() || !history.IsUnexplained(&stored) {
		return stored, true
	}
	events, areKnown := r.leaving.EndsOf(d.first)
	history.Explain(&stored, d.first, events)
	return stored, areKnown || now.Sub(d.goneTime).Abs() >= eventTimeout
}

func (r *Recorder) withEnd(name string, whole record.Record) record.Record {
	r.update(name, func(d *departure) {
		if d.isEndSeen {
			whole.EndTime = snapshot.Stamp(d.goneTime)
		}
		if d.claim.InstanceTerminating {
			whole.DrainedTime = snapshot.Stamp(d.claim.TerminationStepTime)
		}
		whole.HeldBy = r.heldBy(d.claim.Name)
		history.SetWorkloads(&whole, whole.Workloads, lo.Values(d.forced))
	})
	return whole
}
