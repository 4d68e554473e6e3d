package cleanup

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/cluster"
	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube/patch"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// cleanPools goes on past a pool that fails.
func (c *cleaner) cleanPools(ctx context.Context, served extension.Served) error {
	pools, err := c.markedPools(ctx, served)
	if err != nil {
		return err
	}
	c.reportForeignConditions()
	var failures []error
	for _, pool := range pools {
		if err := c.cleanPool(ctx, pool.Name, served); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", pool.Name, err))
		}
	}
	if cleaned := len(pools) - len(failures); cleaned > 0 {
		c.Report(fmt.Sprintf("Removed our status from %s.", words.Count(cleaned, "NodePool")))
		c.removed = true
	}
	if len(failures) > 0 {
		return fmt.Errorf("cannot clean %d of %d NodePools, such as %w", len(failures), len(pools), failures[0])
	}
	return nil
}

func (c *cleaner) reportForeignConditions() {
	types := lo.FlatMap(c.cache.Pools.List(), func(pool *snapshot.Pool, _ int) []string { return pool.Status.Foreign })
	for _, conditionType := range slices.Sorted(slices.Values(lo.Uniq(types))) {
		c.Report(fmt.Sprintf("Left the condition %s on %s, since another program writes it.",
			conditionType, words.Count(lo.Count(types, conditionType), "NodePool")))
	}
}

// markedPools reads the pools that carry something of ours.
func (c *cleaner) markedPools(ctx context.Context, served extension.Served) ([]*snapshot.Pool, error) {
	if err := c.cache.Load(ctx, cluster.Needs{Pools: true}); err != nil {
		return nil, fmt.Errorf("cannot list the NodePools: %w", err)
	}
	isMarked := func(pool *snapshot.Pool, _ int) bool { return len(poolOps(pool, served)) > 0 }
	return lo.Filter(c.cache.Pools.List(), isMarked), nil
}

func (c *cleaner) cleanPool(ctx context.Context, name string, served extension.Served) error {
	// The server applies a patch before it checks the lock, so a stale one can also fail as invalid.
	isStale := func(err error) bool {
		return apierrors.IsConflict(err) || apierrors.IsInvalid(err) || apierrors.IsNotFound(err)
	}
	return retry.OnError(onConflict, isStale, func() error {
		pool := c.cache.Pools.Get(name)
		if pool == nil || len(poolOps(pool, served)) == 0 {
			return nil
		}
		err := c.pools.PatchStatus(ctx, pool, poolOps(pool, served)).Error()
		if isStale(err) {
			return errors.Join(err, c.cache.Reread(ctx, name))
		}
		return err
	})
}

func poolOps(pool *snapshot.Pool, served extension.Served) []patch.Op {
	var ops []patch.Op
	for i, condition := range slices.Backward(pool.Status.Conditions) {
		if condition.Type == v1.ConditionTypeRolledOut || condition.Type == v1.ConditionTypeDisruptionBlocked {
			ops = append(ops, patch.Remove(fmt.Sprint("/status/conditions/", i)))
		}
	}
	if len(ops) > 0 && len(ops) == len(pool.Status.Conditions) {
		ops = []patch.Op{patch.Remove("/status/conditions")}
	}
	if served.Owned(pool.Status.Disruption) != nil {
		ops = append(ops, patch.Remove("/status/"+extension.Field))
	}
	return ops
}
