package input

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/observe"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Specs reads the cluster's pools, by name, and none of their nodes.
func (q Query) Specs(ctx context.Context, cluster *observe.Cluster) ([]*Pool, error) {
	switch err := cluster.LoadPools(ctx); {
	case apierrors.IsNotFound(err):
		return nil, errors.New("the cluster serves no karpenter.sh/v1 NodePools; is Karpenter 1.x installed?")
	case err != nil:
		return nil, err
	}
	return q.Choose(cluster.Pools.List())
}

// Choose picks among pools that have been read.
func (q Query) Choose(stored []*snapshot.Pool) ([]*Pool, error) {
	pools := lo.Map(stored, func(p *snapshot.Pool, _ int) *Pool {
		pool := &Pool{
			Name: p.Name, Labels: p.Labels, Annotations: p.Annotations, ExpireAfter: p.Spec.Template.ExpireAfter, Stored: p,
			Policy: budget.NewPolicy(p.Spec, p.Generation, q.BudgetedRepair || listsUnhealthy(OurStatus(p))),
		}
		q.assumeSize(pool)
		return pool
	})
	slices.SortFunc(pools, func(a, b *Pool) int { return cmp.Compare(a.Name, b.Name) })
	return q.choose(pools, "the cluster")
}

// FromCluster reads the pools and, unless the query gives their size, their nodes. If only the nodes
// cannot be read, uncounted says why, and the counts are the stored ones or assumed.
func (q Query) FromCluster(ctx context.Context, cluster *observe.Cluster) (pools []*Pool, uncounted, err error) {
	if q.Nodes != nil {
		pools, err = q.Specs(ctx, cluster)
		return pools, nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	loaded := lo.Async(func() error { return cluster.LoadInventory(ctx) })
	if pools, err = q.Specs(ctx, cluster); err != nil {
		return nil, nil, err
	}
	uncounted = <-loaded
	for _, pool := range pools {
		if uncounted == nil {
			pool.Members = lo.Filter(cluster.Inventory.Snapshot(pool.Stored).Members, func(m snapshot.Member, _ int) bool { return m.Counted })
			pool.Basis, pool.Tally = BasisCluster, budget.Count(pool.Members)
		} else if s := OurStatus(pool.Stored); s != nil {
			pool.Basis = BasisStoredStatus
			pool.Tally = &budget.Tally{Nodes: s.Nodes, Disrupting: s.Disrupting, NotReady: s.NotReady, Drifted: s.Drifted, Consumers: s.NodeClaims}
		}
	}
	return pools, uncounted, ctx.Err()
}

// OurStatus is the stored status.disruption if the controller wrote it, as its condition shows, or nil.
func OurStatus(pool *snapshot.Pool) *v1.DisruptionStatus {
	if pool.Status.Condition(v1.ConditionTypeDisruptionBlocked) == nil || pool.Status.Disruption == nil || len(pool.Status.Disruption.Reasons) == 0 {
		return nil
	}
	return pool.Status.Disruption
}

// listsUnhealthy tells whether the controller runs with --budgeted-repair.
func listsUnhealthy(status *v1.DisruptionStatus) bool {
	return status != nil && slices.ContainsFunc(status.Reasons, func(r v1.ReasonStatus) bool { return r.Reason == v1.ReasonUnhealthy })
}
