package nodepool

import (
	"context"
	"errors"
	"time"

	"github.com/go-logr/logr"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/metrics"
)

// notYet puts off a write for so long.
type notYet time.Duration

func (notYet) Error() string { return "the write is not due yet" }

// errBehind puts one off until the watches have caught up.
const errBehind = notYet(passSpacing)

// write steps the pool again, since it may have waited in the queue, and stores any difference by one locked patch.
func (r *Reconciler) write(ctx context.Context, name string, isRetry bool) error {
	turn, count := r.states.turn(name), r.metrics.Counter(metrics.TargetStatus)
	turn.Lock()
	defer turn.Unlock()
	if !r.cache.IsCurrent() {
		return errBehind
	}
	if isRetry || r.mayHideField(name) {
		if err := r.cache.Reread(ctx, name); err != nil {
			count(err)
			return err
		}
	}
	pool := r.cache.Pools.Get(name)
	if pool == nil {
		return nil
	}
	if r.cache.NodeClasses.IsPending(pool) {
		return errBehind
	}
	now := r.options.Clock.Now()
	update := r.step(turn, pool, r.crd.Served(), now)
	if !update.IsNeeded {
		return nil
	}
	if wait := r.options.Interval - time.Since(turn.lastWrite); wait > 0 && !update.IsUrgent(now) && !r.writers.isAltered(name) {
		return notYet(wait)
	}
	written, err := r.cache.UpdateFromResponse(r.client.PatchStatus(ctx, pool, update.Ops(r.options.Clock)))
	if count(err); err != nil {
		return err
	}
	turn.lastWrite = time.Now()
	r.states.put(name, update.State.PublishedAs(written))
	r.events.Send(ctx, written, update.Transitions(written))
	logr.FromContextOrDiscard(ctx).V(1).Info("wrote the status", "nodePool", name, "message", update.State.Budgets().Condition.Message)

	if err = update.Verify(written); err == nil {
		return nil
	}
	if errors.Is(err, ErrFieldAltered) {
		r.crd.RequestSchemaRefresh()
	}
	return &alteredError{error: err, sent: verdictsOf(update.State)}
}

// mayHideField reports whether the view lacks a field that may well be stored. For some seconds after
// the CRD has gained it, an older watch still prunes it, and a write from that view could change
// nothing or miss a transition.
func (r *Reconciler) mayHideField(name string) bool {
	pool, served := r.cache.Pools.Get(name), r.crd.Served()
	if pool == nil || pool.Status.Condition(v1.ConditionTypeDisruptionBlocked) == nil || served.Presence != extension.Ours {
		return false
	}
	return pool.Status.Disruption == nil || served.IsWhole() && pool.Status.Disruption.Rollout == nil
}
