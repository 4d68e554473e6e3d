package nodepool

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube/patch"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

var (
	// ErrFieldAltered is routine for a moment after a change of the CRD, while the server prunes by the old schema.
	ErrFieldAltered = errors.New("the API server did not store status.disruption as it was sent")
	// ErrConditionAltered is never routine.
	ErrConditionAltered = errors.New("the API server did not store our conditions as they were sent")
)

// Update is a state on its way to one version of a pool, which gets as much of it as the schema can hold.
type Update struct {
	Pool   *snapshot.Pool
	State  evaluate.State
	Served extension.Served
	// IsNeeded says that Verify fails on Pool.
	IsNeeded bool
}

// updateKey is equal for updates that say the same to the same version of a pool. To verify each again would take a
// quarter of a steady pass.
type updateKey struct {
	pool      *snapshot.Pool
	served    extension.Served
	budgets   *budget.Result
	rollout   *v1.RolloutStatus
	rolledOut metav1.Condition
}

func (u Update) key() updateKey {
	return updateKey{u.Pool, u.Served, u.State.Budgets(), u.State.Status.Rollout, u.State.RolledOut}
}

// conditions leaves out those that another program writes.
func (u Update) conditions() []metav1.Condition {
	return slices.DeleteFunc(u.State.Conditions(), func(wanted metav1.Condition) bool {
		return slices.Contains(u.Pool.Status.Foreign, wanted.Type)
	})
}

// Verify returns an error unless the given version of the pool shows the update.
func (u Update) Verify(pool *snapshot.Pool) error {
	for _, wanted := range u.conditions() {
		stored := lo.FromPtr(pool.Status.Condition(wanted.Type))
		if wanted.LastTransitionTime = stored.LastTransitionTime; wanted != stored {
			return ErrConditionAltered
		}
	}
	if wanted := u.Served.Prune(&u.State.Status); wanted != nil && !equality.Semantic.DeepEqual(pool.Status.Disruption, wanted) {
		return ErrFieldAltered
	}
	return nil
}

// IsUrgent reports whether the update cannot wait for the end of an interval: the pool lacks what it should have, has it
// from an older spec or window, or lets a gate pass that should not.
func (u Update) IsUrgent(now time.Time) bool {
	isMissing := func(wanted metav1.Condition) bool {
		stored := u.Pool.Status.Condition(wanted.Type)
		return stored == nil || stored.ObservedGeneration != u.Pool.Generation
	}
	stored, edge := u.Pool.Status.Disruption, u.State.Published.NextChangeTime
	lacksField := u.Served.Presence == extension.Ours && (stored == nil || u.Served.IsWhole() && stored.Rollout == nil)
	takesBackRolledOut := u.Pool.ShowsRolledOut() && u.State.RolledOut.Status != metav1.ConditionTrue
	return slices.ContainsFunc(u.conditions(), isMissing) || lacksField || edge != nil && !now.Before(edge.Time) || takesBackRolledOut
}

// Ops replace whole values, so that they need no knowledge of what the server prunes or still holds.
func (u Update) Ops(c clock.Clock) []patch.Op {
	conditions := slices.Clone(u.Pool.Status.RawConditions)
	for _, wanted := range u.conditions() {
		ours := json.RawMessage(lo.Must(json.Marshal(withTransitionTime(wanted, u.Pool, c))))
		if i := u.Pool.Status.ConditionIndex(wanted.Type); i >= 0 {
			conditions[i] = ours
		} else {
			conditions = append(conditions, ours)
		}
	}

	var ops []patch.Op
	if !u.Pool.Status.Exists {
		ops = append(ops, patch.Add("/status", struct{}{}))
	}
	ops = append(ops, patch.Add("/status/conditions", conditions))
	// A value that lingers after its schema has gone is either pruned by this write or kept in step with the conditions.
	if u.Served.Presence == extension.Ours || u.Served.Owned(u.Pool.Status.Disruption) != nil {
		ops = append(ops, patch.Add("/status/"+extension.Field, u.State.Status))
	}
	return ops
}
