package status

import (
	"cmp"
	"time"

	"github.com/disruptionstatus/disruption-status/pkg/internal/crd/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/publish"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// assess takes a snapshot of a pool and assesses it. Passes and writers both do, and each assessment builds on the
// one before, so they take turns and use the newest version of the pool.
func (r *Reconciler) assess(pool *snapshot.Pool, served extension.Served, now time.Time) publish.Update {
	r.assessing.Lock()
	defer r.assessing.Unlock()
	s := r.cluster.Snapshot(cmp.Or(r.cluster.Pools.Get(pool.Name), pool))
	s.Workloads = r.workloads.Workloads(pool.Name, s.Members)
	s.PartialSchema = !served.IsWhole() || r.writers.isAltered(pool.Name)
	assessment := r.damper.Damp(pool.Name, r.assessments.Assess(s, now), now)
	r.workloads.SetNeeded(pool.Name, assessment.NeedsWorkloads)
	r.recorder.NoteHolds(assessment.Held.Listed, now)
	r.metrics.Totals.Observe(s, assessment, now)
	return publish.Update{Pool: s.Pool, Assessment: assessment, Served: served}
}

func (r *Reconciler) forgetDeletedPools() {
	r.assessing.Lock()
	defer r.assessing.Unlock()
	for _, name := range r.assessments.Retain(func(name string) bool { return r.cluster.Pools.Get(name) != nil }) {
		r.cluster.Inventory.Forget(name)
		r.workloads.SetNeeded(name, false)
		r.metrics.Totals.Forget(name)
		r.metrics.History.Forget(name)
		r.writers.forget(name)
		r.damper.Forget(name)
		delete(r.settled, name)
	}
}
