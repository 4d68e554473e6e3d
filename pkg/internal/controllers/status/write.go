package status

import (
	"context"
	"errors"

	"github.com/go-logr/logr"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/crd/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/publish"
	"github.com/disruptionstatus/disruption-status/pkg/internal/publish/metrics"
)

// errBehind puts off a write until the watches have caught up.
var errBehind = errors.New("the view of the cluster is not current")

// write assesses the pool again, since it may have waited in the queue, and stores any difference by one locked patch.
func (r *Reconciler) write(ctx context.Context, name string, isRetry bool) error {
	count := r.metrics.Counter(metrics.TargetStatus)
	if !r.cluster.IsCurrent() {
		return errBehind
	}
	if isRetry || r.mayHideField(name) {
		if err := r.cluster.Reread(ctx, name); err != nil {
			count(err)
			return err
		}
	}
	pool := r.cluster.Pools.Get(name)
	if pool == nil {
		return nil
	}
	if r.cluster.NodeClasses.IsPending(pool) {
		return errBehind
	}
	update := r.assess(pool, r.crd.Served(), r.options.Clock.Now())
	if !update.IsNeeded() {
		r.assessments.MarkWritten(update.Pool, update.Assessment)
		return nil
	}
	written, err := r.cluster.UpdateFromResponse(r.client.PatchStatus(ctx, update.Pool, update.Ops(r.options.Clock)))
	if count(err); err != nil {
		return err
	}
	r.assessments.MarkWritten(update.Pool, update.Assessment)
	r.events.Send(ctx, written, update.Transitions(written))
	logr.FromContextOrDiscard(ctx).V(1).Info("wrote the status", "nodePool", name, "message", update.Assessment.Budgets.Condition.Message)

	if err = update.Verify(written); err == nil {
		return nil
	}
	if errors.Is(err, publish.ErrFieldAltered) {
		r.crd.RequestSchemaRefresh()
	}
	return &alteredError{error: err, sent: verdictsOf(update)}
}

// mayHideField reports whether the view lacks a field that may well be stored. For some seconds after
// the CRD has gained it, an older watch still prunes it, and a write from that view could change
// nothing or miss a transition.
func (r *Reconciler) mayHideField(name string) bool {
	pool, served := r.cluster.Pools.Get(name), r.crd.Served()
	if pool == nil || pool.Status.Condition(v1.ConditionTypeDisruptionBlocked) == nil || served.Presence != extension.Ours {
		return false
	}
	return pool.Status.Disruption == nil || served.IsWhole() && pool.Status.Disruption.Rollout == nil
}
