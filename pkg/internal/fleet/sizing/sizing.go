// Package sizing gives a pool a number of nodes to compute its budgets from, also where none can be counted.
package sizing

import (
	"slices"
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

const (
	// AssumedNodes is the size of a pool whose size is unknown. At this size, percentages read as counts.
	AssumedNodes = 100
	// MaxNodes bounds the size that a pool can be given.
	MaxNodes = 1_000_000
)

// Basis says where a pool's counts come from.
type Basis string

// The bases. Only BasisCluster comes with members.
const (
	BasisCluster      Basis = "Cluster"
	BasisStoredStatus Basis = "StoredStatus"
	BasisGiven        Basis = "Given"
	BasisReplicas     Basis = "Replicas"
	BasisAssumed      Basis = "Assumed"
)

var remarks = map[Basis]string{
	BasisStoredStatus: " (from the stored status)",
	BasisReplicas:     " (spec.replicas)",
	BasisAssumed:      " (assumed; set --nodes)",
}

// Size gives "20 nodes", with the source of that figure unless the nodes were counted or given.
func (b Basis) Size(nodes int32) string {
	return words.Count(nodes, "node") + remarks[b]
}

// Sized is a snapshot with the inputs of the budget model.
type Sized struct {
	snapshot.Snapshot
	Basis  Basis
	Policy *budget.Policy
	Tally  *budget.Tally
}

// AtOnce is how many nodes the budgets let drift take together when they are open, and at least 1.
func (s Sized) AtOnce(now time.Time) int32 {
	return max(1, s.Policy.WidestLimit(v1.ReasonDrifted, s.Tally.Nodes, now))
}

// Options come from the command line.
type Options struct {
	// Nodes, if set, is the size of every pool, with all its nodes Ready and none disrupting.
	Nodes          *int32
	BudgetedRepair bool
}

// Assume gives a pool the size that is known without counting.
func (o Options) Assume(pool *snapshot.Pool) Sized {
	s := Sized{
		Snapshot: snapshot.Snapshot{Pool: pool},
		Basis:    BasisAssumed,
		Policy:   budget.NewPolicy(pool.Spec, pool.Generation, o.BudgetedRepair || ReportsUnhealthy(pool)),
		Tally:    &budget.Tally{Nodes: AssumedNodes},
	}
	if o.Nodes != nil {
		s.Basis, s.Tally.Nodes = BasisGiven, *o.Nodes
	} else if pool.Spec.Replicas != nil {
		s.Basis, s.Tally.Nodes = BasisReplicas, int32(min(*pool.Spec.Replicas, MaxNodes))
	}
	return s
}

// Count counts the members of a pool.
func (o Options) Count(pool snapshot.Snapshot) Sized {
	s := o.Assume(pool.Pool)
	s.Snapshot, s.Basis, s.Tally = pool, BasisCluster, budget.Count(pool.Members)
	return s
}

// FromStoredStatus takes the counts that the controller stored, or else assumes a size.
func (o Options) FromStoredStatus(pool *snapshot.Pool) Sized {
	s := o.Assume(pool)
	if stored := StoredStatus(pool); stored != nil {
		s.Basis = BasisStoredStatus
		s.Tally = &budget.Tally{
			Nodes: stored.Nodes, Disrupting: stored.Disrupting, NotReady: stored.NotReady, Drifted: stored.Drifted, Consumers: stored.NodeClaims,
		}
	}
	return s
}

// StoredStatus is status.disruption if the controller wrote it, as its condition shows, or else nil.
func StoredStatus(pool *snapshot.Pool) *v1.DisruptionStatus {
	stored := pool.Status.Disruption
	if pool.Status.Condition(v1.ConditionTypeDisruptionBlocked) == nil || stored == nil || len(stored.Reasons) == 0 {
		return nil
	}
	return stored
}

// ReportsUnhealthy tells from a pool's stored status whether the controller runs with --budgeted-repair.
func ReportsUnhealthy(pool *snapshot.Pool) bool {
	stored := StoredStatus(pool)
	return stored != nil && slices.ContainsFunc(stored.Reasons, func(r v1.ReasonStatus) bool { return r.Reason == v1.ReasonUnhealthy })
}
