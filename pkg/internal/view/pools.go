package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/disruptionstatus/disruption-status/pkg/internal/cluster"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

func (r *reading) readSelectedPools(ctx context.Context) error {
	if i := slices.IndexFunc(r.Selection.Names, isPath); i >= 0 {
		return fmt.Errorf("%q is a path, not a NodePool; put -f before it, or --snapshot if it is from a cluster",
			r.Selection.Names[i])
	}
	if err := r.connect(); err != nil {
		return err
	}
	return r.readPools(ctx, func(all []*snapshot.Pool) ([]*snapshot.Pool, error) {
		return r.Selection.choose(all, "the cluster")
	})
}

// readPools reads the pools with their nodes, and sizes those that are chosen.
func (r *reading) readPools(ctx context.Context, choose func([]*snapshot.Pool) ([]*snapshot.Pool, error)) error {
	counts := r.needs.Nodes != NotNeeded && r.Sizing.Nodes == nil
	all, err := r.listPools(ctx, counts)
	if err != nil {
		return err
	}
	all = r.withGonePools(all)
	pools, err := choose(all)
	if err != nil && r.needs.GonePools && r.needs.Nodes == NotNeeded && r.cache.Load(ctx, cluster.Needs{Nodes: true}) == nil {
		// Only its NodeClaims tell of a pool that is gone.
		all = r.withGonePools(r.sortedPools())
		pools, err = choose(all)
	}
	if err != nil {
		return err
	}
	r.warnOfUnknownFields(pools)
	if counts {
		if r.NodesErr = r.cache.Inventory.Err(); r.NodesErr != nil && r.needs.Nodes == Required {
			return r.NodesErr
		}
		r.noteUnread(snapshot.SourceNodes, r.NodesErr)
		r.Node = r.cache.Inventory.Node(r.needs.Node)
		if r.needs.NodeClasses != NotNeeded {
			r.cache.NodeClasses.Load(ctx, existing(pools))
		}
	}
	size := r.counted
	if !counts {
		size = r.Sizing.Assume
	} else if r.NodesErr != nil {
		size = r.Sizing.FromStoredStatus
	}
	r.Pools, r.Others = r.split(all, pools, size)
	// "Now" is after the reading, so that nothing which was read lies in the future.
	r.At, r.ReadTime = r.Times()
	return nil
}

// listPools does not fail for the nodes. The inventory has that error.
func (r *reading) listPools(ctx context.Context, withNodes bool) ([]*snapshot.Pool, error) {
	err := r.cache.Load(ctx, cluster.Needs{Pools: true, Nodes: withNodes})
	return r.sortedPools(), explainMissingCRD(err)
}

func explainMissingCRD(err error) error {
	if apierrors.IsNotFound(err) {
		return errors.New("the cluster serves no karpenter.sh/v1 NodePools; is Karpenter 1.x installed?")
	}
	return err
}

func (r *reading) sortedPools() []*snapshot.Pool {
	pools := r.cache.Pools.List()
	slices.SortFunc(pools, func(a, b *snapshot.Pool) int { return cmp.Compare(a.Name, b.Name) })
	return pools
}

// withGonePools adds them if they are needed.
func (r *reading) withGonePools(pools []*snapshot.Pool) []*snapshot.Pool {
	if !r.needs.GonePools || r.cache.Inventory.Err() != nil {
		return pools
	}
	for _, name := range r.cache.Inventory.PoolNames() {
		if members := r.cache.Inventory.Members(name); len(members) > 0 && r.cache.Pools.Get(name) == nil {
			gone := &snapshot.Pool{Name: name, Deleting: true, IsGone: true}
			gone.Spec.Template.Provider = members[0].Claim.Shape.Value().Provider
			pools = append(pools, gone)
		}
	}
	return pools
}

func existing(pools []*snapshot.Pool) []*snapshot.Pool {
	return lo.Reject(pools, func(pool *snapshot.Pool, _ int) bool { return pool.IsGone })
}

// split sizes the chosen pools, and gives the snapshots of the rest.
func (r *reading) split(
	all, chosen []*snapshot.Pool, size func(*snapshot.Pool) sizing.Sized,
) (sized []sizing.Sized, others []snapshot.Snapshot) {
	for _, pool := range chosen {
		sized = append(sized, size(pool))
	}
	for _, pool := range lo.Without(all, chosen...) {
		others = append(others, r.cache.Snapshot(pool))
	}
	return sized, others
}

func (r *reading) counted(pool *snapshot.Pool) sizing.Sized {
	return r.Sizing.Count(r.cache.Snapshot(pool))
}
