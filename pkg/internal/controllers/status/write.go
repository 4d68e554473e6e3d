package status

import (
	"context"
	"errors"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"

	"github.com/go-logr/logr"

	"github.com/disruptionstatus/disruption-status/pkg/internal/crd/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/publish"
	"github.com/disruptionstatus/disruption-status/pkg/internal/publish/metrics"
)

// errBehind puts off a write until the watches have caught up.
var errBehind = errors.New("the view of the cluster is not current")

// write evaluates the pool again, since it may have waited in the queue, and stores any difference.
func (r *Reconciler) write(ctx context.Context, name string, reread bool) error {
	count := r.metrics.Counter(metrics.TargetStatus)
	if !r.cluster.IsCurrent() {
		return errBehind
	}
	if reread || r.mayHideField(name) {
		if err := r.cluster.Reread(ctx, name); err != nil {
			count(err)
			return err
		}
	}
	pool := r.cluster.Pools.Get(name)
	if pool == nil {
		return nil
	}
	assessment := r.assess(pool, r.options.Clock.Now())
	if update := (publish.Update{Pool: pool, Assessment: assessment, Presence: r.keeper.Presence()}); update.IsNeeded() {
		err := r.writer.Write(ctx, update)
		if errors.Is(err, publish.ErrPruned) {
			count(nil)
			r.keeper.Doubt()
			return err
		}
		if count(err); err != nil {
			return err
		}
		logr.FromContextOrDiscard(ctx).V(1).Info("wrote the status", "nodePool", name, "message", assessment.Budgets.Condition.Message)
	}
	r.assessments.MarkWritten(pool, assessment)
	return nil
}

// mayHideField reports whether the view lacks a field that may well be stored. For some seconds after
// the CRD has gained it, an older watch still prunes it, and a write from that view could change
// nothing or miss a transition.
func (r *Reconciler) mayHideField(name string) bool {
	pool := r.cluster.Pools.Get(name)
	return pool != nil && pool.Status.Condition(v1.ConditionTypeDisruptionBlocked) != nil && pool.Status.Disruption == nil && r.keeper.Presence() == extension.Ours
}
