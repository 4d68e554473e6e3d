package recorder

import (
	"context"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/wait"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/history"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// catchUpTimeout bounds the wait for the stored records.
const catchUpTimeout = 5 * time.Minute

// MayHaveMissed reports whether nodes may have gone while no controller was looking. Only the stored status tells, so it
// must be asked before the first pass.
func (r *Recorder) MayHaveMissed() bool {
	return r.options.Retention > 0 && slices.ContainsFunc(r.cluster.Pools.List(), func(pool *snapshot.Pool) bool {
		stored, members := pool.Status.Disruption, r.cluster.Inventory.Members(pool.Name)
		if stored == nil {
			return pool.Status.Condition(v1.ConditionTypeRolledOut) != nil
		}
		counted := lo.CountBy(members, func(m snapshot.Member) bool {
			return m.Counted && m.Claim.InitializedTime.Before(pool.StatusTime.Add(time.Second))
		})
		return int32(counted) < stored.Nodes || stored.Disrupting > 0 || lo.FromPtr(stored.Rollout).Outdated > 0
	})
}

// CatchUp records, with one list of events, the nodes that are gone and have no record.
func (r *Recorder) CatchUp(ctx context.Context) {
	err := wait.PollUntilContextTimeout(ctx, time.Second, catchUpTimeout, true, func(context.Context) (bool, error) {
		_, isListed := r.store.lives.Get("")
		return isListed, r.store.whyUnavailable()
	})
	if err != nil {
		return
	}
	events, err := r.leaving.ListEvents(ctx)
	if err != nil {
		logr.FromContextOrDiscard(ctx).Info("not recording the nodes that went before this start, since their events cannot be read", "cause", err.Error())
		return
	}
	oldest := r.options.Clock.Now().Add(-r.options.Retention)
	for _, told := range history.FromEvents(events, r.cluster.Pools.List(), r.cluster.Inventory.HasClaim) {
		if life, _ := r.store.lives.Get(told.Name); life == nil && !r.isLeaving(told.Name) && told.Start().After(oldest) {
			// The store has reported a failure, and the next start tries again.
			_ = r.store.create(ctx, told.Name, told.Record)
		}
	}
}
