package status

import (
	"time"

	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

func (r *Reconciler) assess(pool *snapshot.Pool, now time.Time) *evaluate.Assessment {
	return r.assessments.Assess(r.cluster.Inventory.Snapshot(pool), now)
}

func (r *Reconciler) forgetDeletedPools() {
	for _, name := range r.assessments.Retain(func(name string) bool { return r.cluster.Pools.Get(name) != nil }) {
		r.cluster.Inventory.Forget(name)
	}
}
