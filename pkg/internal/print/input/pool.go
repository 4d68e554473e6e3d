// Package input gathers the pools that a command reports on, from files or from the cluster, as
// inputs of the budget model. It imports manifest, observe and evaluate.
package input

import (
	"fmt"
	"slices"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest/spelling"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	// AssumedNodes is the size of a pool whose size nothing tells. At it, percentages read as counts.
	AssumedNodes = 100
	// MaxNodes bounds the size that a pool can be given.
	MaxNodes = 1_000_000
)

// Basis says where a pool's counts come from.
type Basis string

// The bases. Only Cluster comes with members.
const (
	BasisCluster      Basis = "Cluster"
	BasisStoredStatus Basis = "StoredStatus"
	BasisGiven        Basis = "Given"
	BasisReplicas     Basis = "Replicas"
	BasisAssumed      Basis = "Assumed"
)

// Pool is one NodePool with its nodes.
type Pool struct {
	Name string
	// Origin is the file and line, or empty for a pool of the cluster.
	Origin              string
	Labels, Annotations map[string]string
	Policy              *budget.Policy
	ExpireAfter         string
	// Stored is the cluster's copy, or nil for a pool from a file.
	Stored *snapshot.Pool

	Tally   *budget.Tally
	Basis   Basis
	Members []snapshot.Member
}

// Size gives "20 nodes", with the source of that figure unless the nodes were counted.
func (b Basis) Size(nodes int32) string {
	return fmt.Sprintf("%d %s%s", nodes, lo.Ternary(nodes == 1, "node", "nodes"), map[Basis]string{
		BasisStoredStatus: " (from the stored status)",
		BasisReplicas:     " (spec.replicas)",
		BasisAssumed:      " (assumed; set --nodes)",
	}[b])
}

// Query says which pools to gather, and what to assume of them.
type Query struct {
	Names    []string
	Selector labels.Selector
	// Nodes, if set, is the size of every pool, with all its nodes Ready and none disrupting.
	Nodes          *int32
	BudgetedRepair bool
}

// assumeSize gives a pool the size that is known without counting.
func (q Query) assumeSize(pool *Pool) {
	nodes := int32(AssumedNodes)
	switch replicas := pool.Policy.Spec.Replicas; {
	case q.Nodes != nil:
		nodes, pool.Basis = *q.Nodes, BasisGiven
	case replicas != nil:
		nodes, pool.Basis = int32(min(*replicas, MaxNodes)), BasisReplicas
	default:
		pool.Basis = BasisAssumed
	}
	pool.Tally = &budget.Tally{Nodes: nodes}
}

// choose never returns an empty list, since "nothing found" must not pass for "nothing wrong".
func (q Query) choose(pools []*Pool, place string) ([]*Pool, error) {
	if len(pools) == 0 {
		return nil, fmt.Errorf("found no NodePool in %s", place)
	}
	known := lo.Map(pools, func(pool *Pool, _ int) string { return pool.Name })
	if missing := lo.Without(q.Names, known...); len(missing) > 0 {
		name := missing[0]
		if closest := spelling.Closest(name, known); closest != "" {
			return nil, fmt.Errorf("found no NodePool %q in %s; did you mean %q?", name, place, closest)
		}
		return nil, fmt.Errorf("found no NodePool %q in %s", name, place)
	}
	chosen := lo.Filter(pools, func(pool *Pool, _ int) bool {
		return (len(q.Names) == 0 || slices.Contains(q.Names, pool.Name)) && q.Selector.Matches(labels.Set(pool.Labels))
	})
	if len(chosen) == 0 {
		return nil, fmt.Errorf("found no NodePool with the labels %q in %s", q.Selector, place)
	}
	return chosen, nil
}
