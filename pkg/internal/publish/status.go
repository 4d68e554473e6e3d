// Package publish stores the model's results on NodePools, and announces their transitions as events.
// It imports the API types, evaluate, observe, addition and patch.
package publish

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/crd/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube/patch"
	"github.com/disruptionstatus/disruption-status/pkg/internal/observe"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// ErrPruned means that the server took the write but dropped the field, as it does for a moment
// after the CRD has gained it.
var ErrPruned = errors.New("the API server pruned status.disruption although the NodePool CRD has its schema")

// Update is a result on its way to one version of a pool.
type Update struct {
	Pool       *snapshot.Pool
	Assessment *evaluate.Assessment
	Presence   extension.Presence
}

// IsNeeded reports whether what is stored differs from the result.
func (u Update) IsNeeded() bool {
	for _, wanted := range u.Assessment.Conditions {
		stored := u.Pool.Status.Condition(wanted.Type)
		if stored == nil {
			return true
		}
		if wanted.LastTransitionTime = stored.LastTransitionTime; wanted != *stored {
			return true
		}
	}
	return u.Presence == extension.Ours && !equality.Semantic.DeepEqual(u.Pool.Status.Disruption, &u.Assessment.Status)
}

// IsUrgent reports whether the pool lacks what it should have, or has it from an older spec.
func (u Update) IsUrgent() bool {
	for _, wanted := range u.Assessment.Conditions {
		if stored := u.Pool.Status.Condition(wanted.Type); stored == nil || stored.ObservedGeneration != u.Pool.Generation {
			return true
		}
	}
	return u.Presence == extension.Ours && u.Pool.Status.Disruption == nil
}

// storedField is our status.disruption as last seen, or nil. One can linger after its schema has gone.
func (u Update) storedField() *v1.DisruptionStatus {
	return lo.Ternary(u.Presence == extension.Ours || u.Presence == extension.Absent, u.Pool.Status.Disruption, nil)
}

// Writer writes updates.
type Writer struct {
	Cluster *observe.Cluster
	Events  *Events
	Clock   clock.Clock
}

// Write stores an update by one optimistically locked patch, and then sends its events.
func (w Writer) Write(ctx context.Context, update Update) error {
	stored, err := w.Cluster.Absorb(w.Cluster.PoolClient().Patch(types.JSONPatchType).
		Resource("nodepools").Name(update.Pool.Name).SubResource("status").Param("fieldManager", v1.Reporter).
		Body(patch.Locked(update.Pool.ResourceVersion, w.steps(update)...)).Do(ctx))
	if err != nil {
		return err
	}
	// A write that changed nothing moved nothing, whatever our view of the pool suggested.
	if stored.ResourceVersion != update.Pool.ResourceVersion {
		w.Events.send(ctx, stored, transitions(update))
	}
	if update.Presence == extension.Ours && !equality.Semantic.DeepEqual(stored.Status.Disruption, &update.Assessment.Status) {
		return ErrPruned
	}
	return nil
}

// steps replace whole values, so that they need no knowledge of what the server prunes or still holds.
func (w Writer) steps(update Update) []patch.Op {
	pool := update.Pool
	conditions := slices.Clone(pool.Status.RawConditions)
	for _, wanted := range update.Assessment.Conditions {
		ours := json.RawMessage(lo.Must(json.Marshal(dated(wanted, pool, w.Clock))))
		if i := pool.Status.ConditionIndex(wanted.Type); i >= 0 {
			conditions[i] = ours
		} else {
			conditions = append(conditions, ours)
		}
	}

	var ops []patch.Op
	if !pool.Status.Exists {
		ops = append(ops, patch.Add("/status", struct{}{}))
	}
	ops = append(ops, patch.Add("/status/conditions", conditions))
	// A field that lingers is either pruned by this write or kept in step with the condition.
	if update.Presence == extension.Ours || update.storedField() != nil {
		ops = append(ops, patch.Add("/status/"+extension.Field, update.Assessment.Status))
	}
	return ops
}
