package view

import (
	"fmt"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/spelling"
)

// Selection says which pools a command works on.
type Selection struct {
	Names    []string
	Selector labels.Selector
}

// IsAll tells whether it leaves out no pool.
func (s Selection) IsAll() bool { return len(s.Names) == 0 && s.Selector.Empty() }

// choose never returns an empty list, since "nothing found" must not pass for "nothing wrong".
func (s Selection) choose(pools []*snapshot.Pool, place string) ([]*snapshot.Pool, error) {
	if len(pools) == 0 {
		return nil, fmt.Errorf("found no NodePool in %s", place)
	}
	known := lo.Map(pools, func(pool *snapshot.Pool, _ int) string { return pool.Name })
	if missing := lo.Without(s.Names, known...); len(missing) > 0 {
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
		return nil, fmt.Errorf("found no NodePool with the labels %q in %s", s.Selector, place)
	}
	return chosen, nil
}

func (s Selection) filter(pools []*snapshot.Pool) []*snapshot.Pool {
	names := lo.Keyify(s.Names)
	return lo.Filter(pools, func(pool *snapshot.Pool, _ int) bool {
		return (len(names) == 0 || lo.HasKey(names, pool.Name)) && s.Selector.Matches(labels.Set(pool.Labels))
	})
}
