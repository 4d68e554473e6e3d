package fleet

import (
	"k8s.io/apimachinery/pkg/api/equality"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Pool is how one pool stands.
type Pool struct {
	sizing.Sized
	// Budgets is what the budgets allow.
	Budgets *budget.Result
	// Assessment is nil unless the pool's nodes were counted.
	Assessment *evaluate.Assessment
	// Rollout is nil if it is not known.
	Rollout *v1.RolloutStatus
	Holds   []v1.Hold
	// IsStored says that Rollout and Holds are the controller's, which can read more than this user.
	IsStored bool
}

func (v View) newPool(sized sizing.Sized, a *evaluate.Assessment) Pool {
	pool, stored := Pool{Sized: sized, Budgets: sized.Policy.Evaluate(sized.Tally, v.At)}, CurrentStatus(sized.Pool)
	pool.Workloads = v.Workloads
	seesLess := sized.Basis == sizing.BasisStoredStatus
	if sized.Basis == sizing.BasisCluster {
		pool.Assessment, pool.Rollout, pool.Holds = a, a.Status.Rollout, a.Status.Holds
		seesLess = a.NeedsWorkloads && (!v.SeesAllPods() || v.Workloads.Lacks(snapshot.SourceEvents))
	}
	switch {
	case stored == nil:
	case seesLess && !isOutOfDate(stored.Rollout, pool.Rollout):
		pool.Rollout, pool.Holds, pool.IsStored = stored.Rollout, stored.Holds, true
	case pool.Rollout != nil && differsOnlyInTotals(*pool.Rollout, *stored.Rollout):
		pool.Rollout = stored.Rollout
	}
	return pool
}

// isOutOfDate catches the status of a controller that has stopped, or has not seen the nodes drift yet.
func isOutOfDate(stored, live *v1.RolloutStatus) bool {
	return live != nil && (stored.State == v1.RolloutComplete) != (live.State == v1.RolloutComplete)
}

// differsOnlyInTotals passes over the totals that grow by the second, so that scripts see what the NodePool shows.
func differsOnlyInTotals(a, b v1.RolloutStatus) bool {
	a.SecondsAtLimit, a.SecondsWaiting, a.SecondsStalled = b.SecondsAtLimit, b.SecondsWaiting, b.SecondsStalled
	a.LastUpdateTime = b.LastUpdateTime
	return equality.Semantic.DeepEqual(a, b)
}

// Disruption is what status.disruption would be, or nil for a cluster's pool whose size is not known.
func (p Pool) Disruption() *v1.DisruptionStatus {
	if p.Pool.Origin == "" && (p.Basis == sizing.BasisAssumed || p.Basis == sizing.BasisReplicas) {
		return nil
	}
	status := p.Budgets.Status
	status.Rollout, status.Holds = p.Rollout, p.Holds
	return &status
}

// CurrentStatus is the stored status if it has a rollout and is of the pool's present generation, or else nil.
func CurrentStatus(pool *snapshot.Pool) *v1.DisruptionStatus {
	stored := sizing.StoredStatus(pool)
	if stored == nil || stored.Rollout == nil || stored.ObservedGeneration != pool.Generation {
		return nil
	}
	return stored
}
