package plugin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/disruptionstatus/disruption-status/pkg/internal/observe"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/plan"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

func (a *app) plan() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan [POOL...] -f FILE",
		Short: "Show what applying manifests would do to the nodes",
		Long: `Compare NodePool manifests with the live pools, and change nothing. For each
pool, show which fields cause drift, how many nodes would be replaced and when,
what would hold them, the budgets before and after, and lint's findings.

A manifest's spec, with the CRD's defaults, is taken to be the whole spec. Drift
from a change to a NodeClass cannot be foreseen.

Exits 0 if no node would be replaced that is not outdated already, 1 if some
would, and 2 on an error.`,
		Example: `  # What would this edit do?
  kubectl karpenter-budgets plan -f nodepool.yaml

  # The same for a chart
  helm template ./chart | kubectl karpenter-budgets plan -f -`,
	}
	s := a.selecting(cmd)
	s.files = a.addFileFlags(cmd)
	s.addAtFlag(cmd)
	s.addZoneFlag(cmd)
	s.output.addFlag(cmd)
	var perNode *time.Duration
	addPerNodeFlag(cmd, &perNode, "the pool's measured pace, or "+words.Span(plan.AssumedPerNode))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		manifests, err := s.wholeManifests(cmd.Context())
		if err != nil {
			return err
		}
		view, err := s.viewOfAllPools(cmd.Context())
		if err != nil {
			return err
		}
		plans := plan.Proposal{Manifests: manifests, Sizing: s.sizing, PerNode: lo.FromPtr(perNode)}.Plan(view)
		render(a.out, s.output, plans, plan.Print)
		if plans.ReplacesNodes() {
			return errFindings
		}
		return nil
	}
	return cmd
}

// wholeManifests returns the selected pools of the files, if each could be applied as it is.
func (s *source) wholeManifests(ctx context.Context) ([]*snapshot.Pool, error) {
	if !s.files.given() {
		return nil, errors.New("name the manifests with -f or -k")
	}
	manifests, err := s.files.pools(ctx)
	if err != nil {
		return nil, err
	}
	if manifests, err = s.selection.choose(manifests, s.files.place()); err != nil {
		return nil, err
	}
	var faults []error
	origins := map[string]string{}
	for _, manifest := range manifests {
		err := plan.CheckManifest(manifest)
		if first, isRepeated := origins[manifest.Name]; isRepeated && err == nil {
			err = fmt.Errorf("%s has it too; plan one version at a time", first)
		}
		if origins[manifest.Name] = manifest.Origin; err != nil {
			faults = append(faults, fmt.Errorf("%s: NodePool %q: %w", manifest.Origin, manifest.Name, err))
		}
	}
	return manifests, errors.Join(faults...)
}

// viewOfAllPools accepts a cluster without pools, for which every manifest is new.
func (s *source) viewOfAllPools(ctx context.Context) (fleet.View, error) {
	var l loaded
	var err error
	if _, err = parseTime("at", s.at, s.zone); err != nil {
		return fleet.View{}, err
	}
	if l.config, l.cluster, err = s.connect(); err != nil {
		return fleet.View{}, err
	}
	if err := loadPools(ctx, l.cluster); err != nil {
		return fleet.View{}, err
	}
	if err := l.cluster.LoadInventory(ctx); err != nil {
		return fleet.View{}, err
	}
	for _, pool := range sortedPools(l.cluster) {
		l.pools = append(l.pools, s.sizing.Count(l.cluster.Inventory.Snapshot(pool)))
	}
	l.at, l.readTime = s.times()
	view := l.view()
	err = s.addWorkloads(ctx, l.config, &view, observe.WorkloadQuery{SkipPods: !l.hasNodes()})
	return view, err
}
