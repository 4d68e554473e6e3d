// Package publish stores assessments on NodePools, and announces their transitions as events. It imports
// the API types, snapshot, evaluate, crd/extension and kube.
package publish

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	"github.com/disruptionstatus/disruption-status/pkg/internal/crd/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube/patch"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

var (
	// ErrFieldAltered is routine for a moment after a change of the CRD, while the server prunes by the old schema.
	ErrFieldAltered = errors.New("the API server did not store status.disruption as it was sent")
	// ErrConditionAltered is never routine.
	ErrConditionAltered = errors.New("the API server did not store our conditions as they were sent")
)

// Update is an assessment on its way to one version of a pool.
type Update struct {
	Pool       *snapshot.Pool
	Assessment *evaluate.Assessment
	Served     extension.Served
}

// IsNeeded reports whether what is stored differs from as much of the assessment as the schema can hold.
func (u Update) IsNeeded() bool { return u.Verify(u.Pool) != nil }

// Verify returns an error unless the given version of the pool shows the update.
func (u Update) Verify(pool *snapshot.Pool) error {
	for _, wanted := range u.Assessment.Conditions {
		stored := lo.FromPtr(pool.Status.Condition(wanted.Type))
		if wanted.LastTransitionTime = stored.LastTransitionTime; wanted != stored {
			return ErrConditionAltered
		}
	}
	if wanted := u.Served.Prune(&u.Assessment.Status); wanted != nil && !equality.Semantic.DeepEqual(pool.Status.Disruption, wanted) {
		return ErrFieldAltered
	}
	return nil
}

// IsUrgent reports whether the pool lacks what it should have, or has it from an older spec.
func (u Update) IsUrgent() bool {
	isMissing := func(wanted metav1.Condition) bool {
		stored := u.Pool.Status.Condition(wanted.Type)
		return stored == nil || stored.ObservedGeneration != u.Pool.Generation
	}
	stored := u.Pool.Status.Disruption
	return slices.ContainsFunc(u.Assessment.Conditions, isMissing) ||
		u.Served.Presence == extension.Ours && (stored == nil || u.Served.IsWhole() && stored.Rollout == nil)
}

// TakesBackRolledOut reports whether a gate would pass that should not.
func (u Update) TakesBackRolledOut() bool {
	return u.Pool.ShowsRolledOut() && u.Assessment.RolledOut().Status != metav1.ConditionTrue
}

// Ops replace whole values, so that they need no knowledge of what the server prunes or still holds.
func (u Update) Ops(c clock.Clock) []patch.Op {
	conditions := slices.Clone(u.Pool.Status.RawConditions)
	for _, wanted := range u.Assessment.Conditions {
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
		ops = append(ops, patch.Add("/status/"+extension.Field, u.Assessment.Status))
	}
	return ops
}
