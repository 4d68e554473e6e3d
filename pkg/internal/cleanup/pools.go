package cleanup

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/crd/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube/patch"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// cleanPools goes on past a pool that fails.
func (c *cleaner) cleanPools(ctx context.Context, presence extension.Presence) error {
	pools, err := c.markedPools(ctx, presence)
	if err != nil {
		return err
	}
	var failures []error
	for _, pool := range pools {
		if err := c.cleanPool(ctx, pool.Name, presence); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", pool.Name, err))
		}
	}
	if cleaned := len(pools) - len(failures); cleaned > 0 {
		c.Report(fmt.Sprintf("Removed our status from %d %s.", cleaned, lo.Ternary(cleaned == 1, "NodePool", "NodePools")))
		c.removed = true
	}
	if len(failures) > 0 {
		return fmt.Errorf("cannot clean %d of %d NodePools, such as %w", len(failures), len(pools), failures[0])
	}
	return nil
}

// markedPools reads the pools that carry something of ours.
func (c *cleaner) markedPools(ctx context.Context, presence extension.Presence) ([]*snapshot.Pool, error) {
	if err := c.cluster.LoadPools(ctx); err != nil {
		return nil, fmt.Errorf("cannot list the NodePools: %w", err)
	}
	return lo.Filter(c.cluster.Pools.List(), func(pool *snapshot.Pool, _ int) bool { return len(poolSteps(pool, presence)) > 0 }), nil
}

func (c *cleaner) cleanPool(ctx context.Context, name string, presence extension.Presence) error {
	// The server applies a patch before it checks the lock, so a stale one can also fail as invalid.
	isStale := func(err error) bool {
		return apierrors.IsConflict(err) || apierrors.IsInvalid(err) || apierrors.IsNotFound(err)
	}
	return retry.OnError(onConflict, isStale, func() error {
		pool := c.cluster.Pools.Get(name)
		if pool == nil || len(poolSteps(pool, presence)) == 0 {
			return nil
		}
		err := c.cluster.PoolClient().Patch(types.JSONPatchType).Resource("nodepools").Name(name).SubResource("status").
			Param("fieldManager", v1.Reporter).Body(patch.Locked(pool.ResourceVersion, poolSteps(pool, presence)...)).Do(ctx).Error()
		if isStale(err) {
			return errors.Join(err, c.cluster.Reread(ctx, name))
		}
		return err
	})
}

func poolSteps(pool *snapshot.Pool, presence extension.Presence) []patch.Op {
	var steps []patch.Op
	for i, condition := range slices.Backward(pool.Status.Conditions) {
		if condition.Type == v1.ConditionTypeDisruptionBlocked || condition.Type == v1.ConditionTypeRolledOut {
			steps = append(steps, patch.Remove(fmt.Sprint("/status/conditions/", i)))
		}
	}
	if len(steps) > 0 && len(steps) == len(pool.Status.Conditions) {
		steps = []patch.Op{patch.Remove("/status/conditions")}
	}
	if presence == extension.Ours && pool.Status.Disruption != nil {
		steps = append(steps, patch.Remove("/status/"+extension.Field))
	}
	return steps
}
