package plugin

import (
	"errors"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/disruptionstatus/disruption-status/pkg/internal/report/plan"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
	"github.com/disruptionstatus/disruption-status/pkg/internal/view"
)

func (a *app) plan() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan [POOL...] -f FILE",
		Short: "Show what applying manifests would do to the nodes",
		Long: `Compare manifests of NodePools and NodeClasses with the live ones, and change
nothing. For each pool, show which fields cause drift, how many nodes would be
replaced and when, what would hold them, which workloads would go down, the
budgets before and after, and lint's findings.

The files are read as kubectl reads them, and get their defaults and their
validation from the schemas that the cluster serves. Of a NodeClass, only images
and versions are shown. A changed selector that only the cloud can resolve reads
"may replace". No plan can tell whether new nodes launch, or whether pods fit.

Exits 0 if no node would be replaced that is not outdated already, 1 if some
would or may, and 2 on an error, such as a manifest that is only a patch, that
the cluster would refuse, or whose kind you may not list.`,
		Example: `  # What would this edit of a NodeClass do?
  kubectl karpenter-budgets plan -f nodeclass.yaml

  # The same for a chart
  helm template ./chart | kubectl karpenter-budgets plan -f -`,
	}
	s := a.reporting(cmd)
	s.addFileFlags(cmd)
	var perNode *time.Duration
	addPerNodeFlag(cmd, &perNode, "the pool's measured pace, or "+words.Span(plan.AssumedPerNode))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !s.Files.AreGiven() {
			return errors.New("name the manifests with -f or -k")
		}
		proposal := plan.Proposal{Sizing: s.Sizing, PerNode: lo.FromPtr(perNode)}
		loaded, err := s.Load(cmd.Context(), view.Needs{
			Scope: view.ProposedPools, Nodes: view.Required, NodeClasses: view.Optional,
			Pods: view.HasNodes, Events: true, Records: view.LacksPace(proposal.PerNode),
		})
		if err != nil {
			return err
		}
		proposal.Manifests, proposal.NodeClasses = loaded.Manifests, loaded.NodeClasses
		plans := proposal.Plan(loaded.View)
		render(a.out, s.output, plans, plan.Print)
		if plans.ReplacesNodes() {
			return errFindings
		}
		return nil
	}
	return cmd
}
