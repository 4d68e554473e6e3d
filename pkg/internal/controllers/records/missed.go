package records

import (
	"context"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/wait"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/disruption"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// catchUpTimeout bounds the wait for the stored records.
const catchUpTimeout = 5 * time.Minute

// MayHaveMissed reports whether nodes may have gone while no controller was looking. Only the stored status tells, so it
// must be asked before the first pass.
func (r *Recorder) MayHaveMissed() bool {
	return r.options.Retention > 0 && slices.ContainsFunc(r.cache.Pools.List(), func(pool *snapshot.Pool) bool {
		stored, members := pool.Status.Disruption, r.cache.Inventory.Members(pool.Name)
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
		return r.store.records.IsListed(), r.store.whyUnavailable()
	})
	if err != nil {
		return
	}
	events, err := r.cache.ListEvents(ctx)
	if err != nil {
		logr.FromContextOrDiscard(ctx).Info("not recording the nodes that went before this start, since their events cannot be read", "cause", err.Error())
		return
	}
	oldest := r.options.Clock.Now().Add(-r.options.Retention)
	for _, missed := range disruption.FromEvents(events, r.cache.Pools.List(), r.cache.Inventory.HasClaim) {
		if r.store.records.Get(missed.Name) == nil && !r.isLeaving(missed.Name) && missed.Start().After(oldest) {
			// The store has reported a failure, and the next start tries again.
			_ = r.store.create(ctx, missed.Name, missed.Record)
		}
	}
}
