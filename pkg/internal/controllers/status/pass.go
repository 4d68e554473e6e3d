package status

import (
	"context"
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"

	"github.com/awslabs/operatorpkg/reconciler"
	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/crd/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/publish"
)

// earlySpacing is the least time between two early passes.
const earlySpacing = time.Second

// Reconcile runs one pass, regular or early, and says when the next is due. It never returns an error,
// since operatorpkg would then drop the delay and back off for up to 1,000 seconds.
//
// Passes are paced by the machine's monotonic time. The injected clock only says what time it is.
func (r *Reconciler) Reconcile(ctx context.Context) (reconciler.Result, error) {
	select {
	case <-r.keeper.Known():
	case <-ctx.Done():
		return reconciler.Result{}, nil
	}
	r.pulse.beat(r.options.Interval)
	// A status from data that is known to be stale would only look fresh.
	if !r.cluster.IsCurrent() {
		return after(earlySpacing), nil
	}

	started := time.Now()
	regular := !started.Before(r.nextRegular)
	switch {
	case regular:
		r.nextRegular = started.Add(r.options.Interval)
	case started.Before(r.nextEarly):
		return after(min(time.Until(r.nextEarly), time.Until(r.nextRegular))), nil
	default:
		r.nextEarly = started.Add(earlySpacing)
	}
	nextEdge := r.pass(regular, r.keeper.Presence())
	r.metrics.PassDuration.Observe(time.Since(started).Seconds())

	delay := time.Until(r.nextRegular)
	if !nextEdge.IsZero() {
		delay = min(delay, nextEdge.Sub(r.options.Clock.Now()))
	}
	return after(delay), nil
}

// pass evaluates all pools, hands those that are due to the writers, and returns the next schedule edge.
func (r *Reconciler) pass(regular bool, presence extension.Presence) (nextEdge time.Time) {
	now := r.options.Clock.Now()
	for _, pool := range r.cluster.Pools.List() {
		assessment := r.assess(pool, now)
		update := publish.Update{Pool: pool, Assessment: assessment, Presence: presence}
		promised := nextChange(assessment.Previous)
		edgeHasCome := !promised.IsZero() && !now.Before(promised)
		switch {
		case !update.IsNeeded():
			r.assessments.MarkWritten(pool, assessment)
			r.writers.succeeded(pool.Name)
		case regular || edgeHasCome || update.IsUrgent():
			r.writers.enqueue(pool.Name)
		case !promised.IsZero():
			nextEdge = budget.Earliest(nextEdge, promised)
		}
		nextEdge = budget.Earliest(nextEdge, nextChange(&assessment.Status))
	}
	r.forgetDeletedPools()

	r.metrics.FieldAvailable.Set(lo.Ternary(presence == extension.Ours, 1.0, 0.0))
	if !r.writers.anyFailing() {
		r.metrics.LastSuccessfulPass.Set(float64(now.Unix()))
	}
	return nextEdge
}

func nextChange(status *v1.DisruptionStatus) time.Time {
	if status == nil || status.NextChangeTime == nil {
		return time.Time{}
	}
	return status.NextChangeTime.Time
}

// after never asks for a delay of zero, which would mean no further pass.
func after(delay time.Duration) reconciler.Result {
	return reconciler.Result{RequeueAfter: max(delay, time.Millisecond)}
}
