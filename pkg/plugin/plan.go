package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/cobra"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest/nodepool"
	"github.com/disruptionstatus/disruption-status/pkg/internal/observe"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/plan"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

func (a *app) plan() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan [POOL...] -f FILE",
		Short: "Show what applying manifests would do to the nodes",
		Long: `Compare manifests of NodePools and NodeClasses with the live ones, and change
nothing. For each pool, show which fields cause drift, how many nodes would be
replaced and when, what would hold them, the budgets before and after, and
lint's findings.

A manifest's spec, with the CRD's defaults, is taken to be the whole spec. Of a
NodeClass, only images and versions are shown. A changed selector that only the
cloud can resolve reads "may replace".

Exits 0 if no node would be replaced that is not outdated already, 1 if some
would or may, and 2 on an error.`,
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
		if !s.files.given() {
			return errors.New("name the manifests with -f or -k")
		}
		contents := s.files.read(cmd.Context())
		manifests, err := s.wholeManifests(contents)
		if err != nil {
			return err
		}
		l, err := s.loadAllPools(cmd.Context())
		if err != nil {
			return err
		}
		proposal, view := plan.Proposal{Sizing: s.sizing, PerNode: lo.FromPtr(perNode)}, l.view()
		if proposal.Manifests, err = s.withUsersOf(contents.NodeClasses, manifests, l); err != nil {
			return err
		}
		proposal.NodeClasses, view.Unread = l.withLive(cmd.Context(), contents.NodeClasses)
		if err := s.addWorkloads(cmd.Context(), l.config, &view, observe.WorkloadQuery{SkipPods: !l.hasNodes()}); err != nil {
			return err
		}
		addRecordsForPace(cmd.Context(), l, &view, proposal.PerNode)
		plans := proposal.Plan(view)
		render(a.out, s.output, plans, plan.Print)
		if plans.ReplacesNodes() {
			return errFindings
		}
		return nil
	}
	return cmd
}

// wholeManifests returns the selected pools of the files, if each could be applied as it is.
func (s *source) wholeManifests(contents nodepool.Contents) ([]*snapshot.Pool, error) {
	manifests, err := s.files.pools(contents)
	if err != nil {
		return nil, err
	}
	// With NodeClasses, a name can also be that of a live pool.
	if len(contents.NodeClasses) == 0 {
		if _, err = s.selection.choose(manifests, s.files.place()); err != nil {
			return nil, err
		}
	}
	manifests = s.selection.filter(manifests)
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

// withUsersOf adds the selected live pools that use one of the NodeClasses, and that the files lack.
func (s *source) withUsersOf(classes []snapshot.NodeClassFile, manifests []*snapshot.Pool, l loaded) ([]*snapshot.Pool, error) {
	refs := sets.New(lo.Map(classes, func(class snapshot.NodeClassFile, _ int) snapshot.NodeClassRef { return class.NodeClassRef })...)
	users := lo.Filter(sortedPools(l.cluster), func(pool *snapshot.Pool, _ int) bool { return refs.Has(pool.Spec.Template.NodeClassRef()) })
	all := lo.UniqBy(slices.Concat(manifests, users), func(pool *snapshot.Pool) string { return pool.Name })
	if len(s.selection.names) == 0 && s.selection.selector.Empty() {
		return all, nil
	}
	return s.selection.choose(all, s.files.place()+", or among the users of its NodeClasses")
}

// withLive gives each manifest what the cluster has of it, and says what could not be read.
func (l loaded) withLive(ctx context.Context, files []snapshot.NodeClassFile) (classes []plan.NodeClass, gaps []snapshot.Unread) {
	schemas := map[string]apiextensionsv1.JSONSchemaProps{}
	for _, file := range files {
		class, kind := plan.NodeClass{NodeClassFile: file}, file.Kind+"."+file.Group
		class.Live, class.Gap = l.cluster.NodeClasses.Get(file.NodeClassRef)
		gaps = append(gaps, unreadNodeClasses(l.cluster, []snapshot.NodeClassRef{file.NodeClassRef})...)
		if class.Live != nil && !lo.HasKey(schemas, kind) {
			found, err := observe.NodeClassSchema(ctx, l.config, file.NodeClassRef)
			if err == nil {
				schemas[kind] = found
			} else {
				class.Live, class.Gap, gaps = nil, snapshot.GapFailing, append(gaps, unread(snapshot.SourceNodeClasses, err)...)
			}
		}
		class.Schema = schemas[kind]
		classes = append(classes, class)
	}
	return classes, lo.Uniq(gaps)
}

// loadAllPools accepts a cluster without pools, for which every manifest is new.
func (s *source) loadAllPools(ctx context.Context) (l loaded, err error) {
	if _, err = parseTime("at", s.at, s.zone); err != nil {
		return l, err
	}
	if l.config, l.cluster, err = s.connect(); err != nil {
		return l, err
	}
	if err := loadPools(ctx, l.cluster); err != nil {
		return l, err
	}
	if err := l.cluster.LoadInventory(ctx); err != nil {
		return l, err
	}
	l.cluster.NodeClasses.Load(ctx, l.cluster.Pools.List())
	for _, pool := range sortedPools(l.cluster) {
		l.pools = append(l.pools, s.sizing.Count(l.cluster.Snapshot(pool)))
	}
	l.at, l.readTime = s.times()
	return l, nil
}
