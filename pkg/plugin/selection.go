package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/disruptionstatus/disruption-status/pkg/internal/observe"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words/spelling"
)

// selection says which pools a command works on.
type selection struct {
	names    []string
	selector labels.Selector
}

// poolName also takes what `kubectl get -o name` prints.
func poolName(arg string, _ int) string {
	if kind, name, found := strings.Cut(arg, "/"); found && strings.HasPrefix(strings.ToLower(kind), "nodepool") {
		return name
	}
	return arg
}

// list reads the cluster's pools, and none of their nodes.
func (s selection) list(ctx context.Context, cluster *observe.Cluster) ([]*snapshot.Pool, error) {
	if err := loadPools(ctx, cluster); err != nil {
		return nil, err
	}
	return s.chooseFrom(cluster)
}

func loadPools(ctx context.Context, cluster *observe.Cluster) error {
	err := cluster.LoadPools(ctx)
	if apierrors.IsNotFound(err) {
		return errors.New("the cluster serves no karpenter.sh/v1 NodePools; is Karpenter 1.x installed?")
	}
	return err
}

// chooseFrom picks among the pools that have been read, and sorts them by name.
func (s selection) chooseFrom(cluster *observe.Cluster) ([]*snapshot.Pool, error) {
	return s.choose(sortedPools(cluster), "the cluster")
}

func sortedPools(cluster *observe.Cluster) []*snapshot.Pool {
	pools := cluster.Pools.List()
	slices.SortFunc(pools, func(a, b *snapshot.Pool) int { return cmp.Compare(a.Name, b.Name) })
	return pools
}

// choose never returns an empty list, since "nothing found" must not pass for "nothing wrong".
func (s selection) choose(pools []*snapshot.Pool, place string) ([]*snapshot.Pool, error) {
	if len(pools) == 0 {
		return nil, fmt.Errorf("found no NodePool in %s", place)
	}
	known := lo.Map(pools, func(pool *snapshot.Pool, _ int) string { return pool.Name })
	if missing := lo.Without(s.names, known...); len(missing) > 0 {
		name := missing[0]
		if closest := spelling.Closest(name, known); closest != "" {
			return nil, fmt.Errorf("found no NodePool %q in %s; did you mean %q?", name, place, closest)
		}
		if isPath(name) {
			return nil, fmt.Errorf("found no NodePool %q in %s; if that is a path, put -f before it", name, place)
		}
		return nil, fmt.Errorf("found no NodePool %q in %s", name, place)
	}
	chosen := s.filter(pools)
	if len(chosen) == 0 {
		return nil, fmt.Errorf("found no NodePool with the labels %q in %s", s.selector, place)
	}
	return chosen, nil
}

func (s selection) filter(pools []*snapshot.Pool) []*snapshot.Pool {
	return lo.Filter(pools, func(pool *snapshot.Pool, _ int) bool {
		return (len(s.names) == 0 || slices.Contains(s.names, pool.Name)) && s.selector.Matches(labels.Set(pool.Labels))
	})
}
