package status

import (
	"context"
	"time"

	"github.com/awslabs/operatorpkg/reconciler"

	"github.com/disruptionstatus/disruption-status/pkg/internal/crd/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/publish"
	"github.com/disruptionstatus/disruption-status/pkg/internal/publish/metrics"
)

// Reconcile runs one pass, regular or early, and says when the next is due. It never returns an error,
// since operatorpkg would then drop the delay and back off for up to 1,000 seconds.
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
	if !r.cluster.IsCurrent() {
		return after(earlySpacing), nil
	}
	started := time.Now()
	isRegular, wait := r.pacer.start(started)
	if wait > 0 {
		return after(wait), nil
	}
	nextEdge := r.pass(ctx, isRegular, r.crd.Served())
	r.metrics.PassDuration.Observe(time.Since(started).Seconds())

	delay := time.Until(r.pacer.nextRegular)
	if !nextEdge.IsZero() {
		delay = min(delay, nextEdge.Sub(r.options.Clock.Now()))
	}
	return after(delay), nil
}

// pass assesses all pools, hands those that are due to the writers, and returns the next schedule edge.
func (r *Reconciler) pass(ctx context.Context, isRegular bool, served extension.Served) (nextEdge time.Time) {
	now, isComplete := r.options.Clock.Now(), true
	for _, pool := range r.cluster.Pools.List() {
		if r.cluster.NodeClasses.IsPending(pool) {
			continue
		}
		// A panic over one pool must not keep the status from the others.
		err := kube.Recover(ctx, func() error {
			nextEdge = budget.Earliest(nextEdge, r.schedule(r.assess(pool, served, now), isRegular, now))
			return nil
		})
		isComplete = isComplete && err == nil
	}
	r.forgetDeletedPools()
	r.pacer.end(isRegular)

	r.metrics.FieldAvailable.Set(metrics.Bool(served.Presence == extension.Ours))
	if isComplete && !r.writers.anyFailing() {
		r.metrics.LastSuccessfulPass.Set(float64(now.Unix()))
	}
	return nextEdge
}

// schedule queues the update if it is due, and returns the pool's next schedule edge.
func (r *Reconciler) schedule(update publish.Update, isRegular bool, now time.Time) time.Time {
	nextEdge := nextChange(&update.Assessment.Status)
	switch {
	case !r.settled.IsNeeded(update):
		r.assessments.MarkWritten(update.Pool, update.Assessment)
		r.writers.forget(update.Pool.Name)
	case update.TakesBackRolledOut():
		r.pacer.advance(update.Pool.Name, isRegular)
		r.writers.enqueue(update.Pool.Name, verdictsOf(update))
	case isRegular && !r.pacer.wasAdvanced(update.Pool.Name) || isDueEarly(update, now):
		r.writers.enqueue(update.Pool.Name, verdictsOf(update))
	default:
		nextEdge = budget.Earliest(nextEdge, nextChange(update.Assessment.Previous))
	}
	return nextEdge
}

// after never asks for a delay of zero, which would mean no further pass.
func after(delay time.Duration) reconciler.Result {
	return reconciler.Result{RequeueAfter: max(delay, time.Millisecond)}
}
