package nodepool

import (
	"context"
	"time"

	"github.com/awslabs/operatorpkg/reconciler"
	"github.com/go-logr/logr"
	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/metrics"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// passSpacing is the least time between two passes, however often the controller is woken.
const passSpacing = time.Second

// Reconcile runs one pass, and says when the next is due. It never returns an error, since operatorpkg would then drop
// the delay and back off for up to 1,000 seconds.
//
// Passes are paced by the machine's monotonic time. The injected clock only says what time it is.
func (r *Reconciler) Reconcile(ctx context.Context) (reconciler.Result, error) {
	select {
	case <-r.crd.Known():
	case <-ctx.Done():
		return reconciler.Result{}, nil
	}
	r.heartbeat.expectNextWithin(r.options.Interval)
	// A status from data that is known to be stale would only look fresh.
	if !r.cache.IsCurrent() {
		return after(passSpacing), nil
	}
	if wait := passSpacing - time.Since(r.lastPass); wait > 0 {
		return after(wait), nil
	}
	if r.lastPass.IsZero() {
		_ = kube.Recover(ctx, func() error { r.findNeighbors(r.options.Clock.Now()); return nil })
	}
	r.lastPass = time.Now()
	nextEdge := r.pass(ctx, r.crd.Served())
	r.metrics.PassDuration.Observe(time.Since(r.lastPass).Seconds())

	delay := r.options.Interval - time.Since(r.lastPass)
	if !nextEdge.IsZero() {
		delay = min(delay, nextEdge.Sub(r.options.Clock.Now()))
	}
	return after(delay), nil
}

// pass steps all pools, hands those that need a write to the writers, and returns the next edge of a schedule.
func (r *Reconciler) pass(ctx context.Context, served extension.Served) (nextEdge time.Time) {
	isComplete := true
	for _, pool := range r.cache.Pools.List() {
		r.noteForeignConditions(ctx, pool)
		// A panic over one pool must not keep the status from the others.
		err := kube.Recover(ctx, func() error {
			nextEdge = budget.Earliest(nextEdge, r.visit(pool.Name, served))
			return nil
		})
		isComplete = isComplete && err == nil
	}
	r.forgetDeletedPools()

	r.metrics.FieldAvailable.Set(metrics.Bool(served.Presence == extension.Ours))
	if isComplete && !r.writers.anyFailing() {
		r.metrics.LastSuccessfulPass.Set(float64(r.options.Clock.Now().Unix()))
	}
	return nextEdge
}

// noteForeignConditions logs each type once, since a Karpenter that writes one does so on every pool.
func (r *Reconciler) noteForeignConditions(ctx context.Context, pool *snapshot.Pool) {
	for _, conditionType := range lo.Without(pool.Status.Foreign, r.loggedForeign...) {
		r.loggedForeign = append(r.loggedForeign, conditionType)
		logr.FromContextOrDiscard(ctx).Info("leaving alone a condition that another program writes, and sending "+
			"none of its events, on this NodePool and any other that has it",
			"condition", conditionType, "nodePool", pool.Name)
	}
}

func (r *Reconciler) visit(name string, served extension.Served) (nextEdge time.Time) {
	turn := r.states.turn(name)
	if !turn.TryLock() {
		// The write under way may be from before what has caused this pass.
		state, _ := r.states.get(name)
		r.writers.enqueue(name, verdictsOf(state))
		return lo.FromPtr(state.Status.NextChangeTime).Time
	}
	defer turn.Unlock()
	pool, now := r.cache.Pools.Get(name), r.options.Clock.Now()
	if pool == nil || r.cache.NodeClasses.IsPending(pool) {
		return time.Time{}
	}
	update := r.step(turn, pool, served, now)
	nextEdge = lo.FromPtr(update.State.Status.NextChangeTime).Time
	if !update.IsNeeded {
		r.writers.forget(name)
		return nextEdge
	}
	// A write that fails is tried about once an interval besides its back-off, however often the controller is woken.
	isRested := time.Since(turn.lastEnqueue) > r.options.Interval-passSpacing
	if isRested || update.IsUrgent(now) || !r.writers.isRetrying(name) {
		turn.lastEnqueue = time.Now()
		r.writers.enqueue(name, verdictsOf(update.State))
	}
	if shown := lo.FromPtr(update.State.Published.NextChangeTime).Time; shown.After(now) {
		return budget.Earliest(nextEdge, shown)
	}
	return nextEdge
}

// after never asks for a delay of zero, which would mean no further pass.
func after(delay time.Duration) reconciler.Result {
	return reconciler.Result{RequeueAfter: max(delay, time.Millisecond)}
}
