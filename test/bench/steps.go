package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
)

// step is a measurement, or its part at one size.
type step struct {
	measurement string
	needs       size
	run         func(*bench)
}

// steps share one cluster, which only grows. Each but the last leaves it fit for the next.
var steps = []step{
	{"passes", noCluster, (*bench).largePasses},
	{"selectors", noCluster, (*bench).selectors},
	{"files", noCluster, (*bench).pluginOnFiles},
	{"size", noCluster, (*bench).sizes},
	{"latency", fewPools, (*bench).latency},
	{"growth", fewPools, (*bench).firstFootprint},
	{"growth", allPools, (*bench).growthInPools},
	{"growth", allNodes, (*bench).growthInNodes},
	{"startup", allNodes, (*bench).startupWithNoPods},
	{"rollout", allNodes, (*bench).lifeWithNoPods},
	{"explain", allNodes, (*bench).explain},
	{"nodeclasses", allNodes, (*bench).editNodeClasses},
	{"freeze", allNodes, (*bench).commonFreeze},
	{"history", allNodes, (*bench).fullHistory},
	{"startup", allPods, (*bench).startupWithPods},
	{"pods", allPods, (*bench).busyPods},
	{"departures", allPods, (*bench).departures},
	{"stall", allHeld, (*bench).stall},
	{"workloads", allHeld, (*bench).moveWorkloads},
}

// chooseSteps returns the steps of the named measurements, or all.
func chooseSteps(commaSeparated string) ([]step, error) {
	if commaSeparated == "" {
		return steps, nil
	}
	names := strings.Split(commaSeparated, ",")
	known := lo.Uniq(lo.Map(steps, func(s step, _ int) string { return s.measurement }))
	if unknown := lo.Without(names, known...); len(unknown) > 0 {
		return nil, fmt.Errorf("there is no measurement %q; choose from %s", unknown[0], strings.Join(known, ", "))
	}
	return lo.Filter(steps, func(s step, _ int) bool { return slices.Contains(names, s.measurement) }), nil
}

func splitSteps(all []step) (inProcess, onCluster []step) {
	return lo.FilterReject(all, func(s step, _ int) bool { return s.needs == noCluster })
}

// runSteps goes on after a step that fails, since a run is long. It gives up only if the cluster cannot be loaded.
func (b *bench) runSteps(chosen []step) error {
	ended := make(chan error, 1)
	go func() {
		for _, s := range chosen {
			if err := errors.Join(ctx.Err(), attempt(func() { b.growTo(s.needs) })); err != nil {
				ended <- fmt.Errorf("loading the cluster: %w", err)
				return
			}
			b.begin(s.measurement)
			if err := attempt(func() { s.run(b) }); err != nil && ctx.Err() == nil {
				b.fail(err)
			}
		}
		ended <- ctx.Err()
	}()
	select {
	case <-ctx.Done():
		return errors.New("interrupted")
	case err := <-ended:
		return err
	}
}
