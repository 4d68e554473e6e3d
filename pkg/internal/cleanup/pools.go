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
	"github.com/disruptionstatus/disruption-status/pkg/internal/crd/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube/patch"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

// cleanPools goes on past a pool that fails.
func (c *cleaner) cleanPools(ctx context.Context, served extension.Served) error {
	pools, err := c.markedPools(ctx, served)
	if err != nil {
		return err
	}
	var failures []error
	for _, pool := range pools {
		if err := c.cleanPool(ctx, pool.Name, served); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", pool.Name, err))
		}
	}
	if cleaned := len(pools) - len(failures); cleaned > 0 {
		what := "our status"
		if c.RolloutOnly {
			what = "RolledOut, the rollout and the holds"
		}
		c.Report(fmt.Sprintf("Removed %s from %s.", what, words.Count(cleaned, "NodePool")))
		c.removed = true
	}
	if len(failures) > 0 {
		return fmt.Errorf("cannot clean %d of %d NodePools, such as %w", len(failures), len(pools), failures[0])
	}
	return nil
}

// markedPools reads the pools that carry something of ours.
func (c *cleaner) markedPools(ctx context.Context, served extension.Served) ([]*snapshot.Pool, error) {
	if err := c.cluster.LoadPools(ctx); err != nil {
		return nil, fmt.Errorf("cannot list the NodePools: %w", err)
	}
	return lo.Filter(c.cluster.Pools.List(), func(pool *snapshot.Pool, _ int) bool { return len(c.poolOps(pool, served)) > 0 }), nil
}

func (c *cleaner) cleanPool(ctx context.Context, name string, served extension.Served) error {
	// The server applies a patch before it checks the lock, so a stale one can also fail as invalid.
	isStale := func(err error) bool {
		return apierrors.IsConflict(err) || apierrors.IsInvalid(err) || apierrors.IsNotFound(err)
	}
	return retry.OnError(onConflict, isStale, func() error {
		pool := c.cluster.Pools.Get(name)
		if pool == nil || len(c.poolOps(pool, served)) == 0 {
			return nil
		}
		err := c.pools.PatchStatus(ctx, pool, c.poolOps(pool, served)).Error()
		if isStale(err) {
			return errors.Join(err, c.cluster.Reread(ctx, name))
		}
		return err
	})
}

func (c *cleaner) poolOps(pool *snapshot.Pool, served extension.Served) []patch.Op {
	var ops []patch.Op
	for i, condition := range slices.Backward(pool.Status.Conditions) {
		if condition.Type == v1.ConditionTypeRolledOut || condition.Type == v1.ConditionTypeDisruptionBlocked && !c.RolloutOnly {
			ops = append(ops, patch.Remove(fmt.Sprint("/status/conditions/", i)))
		}
	}
	if len(ops) > 0 && len(ops) == len(pool.Status.Conditions) {
		ops = []patch.Op{patch.Remove("/status/conditions")}
	}
	const path = "/status/" + extension.Field
	field := served.Owned(pool.Status.Disruption)
	if field == nil {
		return ops
	}
	if !c.RolloutOnly {
		return append(ops, patch.Remove(path))
	}
	if field.Rollout != nil {
		ops = append(ops, patch.Remove(path+"/rollout"))
	}
	if field.Holds != nil {
		ops = append(ops, patch.Remove(path+"/holds"))
	}
	return ops
}
