package plugin

import (
	"context"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/disruptionstatus/disruption-status/pkg/internal/observe"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/explain"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

func (a *app) explain() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [POOL... | node/NAME | pod/NAME]",
		Short: "Say why a pool, a node or a pod is where it is, and what to do",
		Long: `Give one verdict on a pool and the next step. Then give the evidence: what holds
its nodes, why they drifted or do not consolidate, and what the budgets allow.

For a node or a pod, say when it will be replaced, and whether it is what holds
things up, or would be if the node drifted. For a pod, it is enough to be
allowed to list the pods and PodDisruptionBudgets of its namespace.`,
		Example: `  # Why is the rollout of this pool not moving?
  kubectl karpenter-budgets explain web

  # Is my pod in the way?
  kubectl karpenter-budgets explain pod/checkout-5d8f-x2x7k -n shop

  # What would this file allow with 20 nodes, on a Monday morning?
  kubectl karpenter-budgets explain -f pool.yaml --nodes 20 \
    --at 2026-03-02T09:00:00Z`,
	}
	s := a.reporting(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		subject, err := s.takeSubject(args)
		if err != nil {
			return err
		}
		l, err := s.load(cmd.Context())
		if refusal := l.refusal(err); refusal != nil && subject != nil && subject.isPod {
			return s.explainPodAlone(cmd.Context(), subject.name, l, refusal)
		}
		if err != nil {
			return err
		}
		view, err := a.viewToExplain(cmd.Context(), l)
		if err != nil {
			return err
		}
		var report *explain.Report
		if subject == nil {
			report = explain.New(view)
		} else {
			report, err = a.explainSubject(cmd.Context(), *subject, l, view)
		}
		if err != nil {
			return err
		}
		render(a.out, s.output, report, explain.Print)
		return nil
	}
	return cmd
}

// viewToExplain reads pods for any pool that has nodes, since they also decide what consolidates.
func (a *app) viewToExplain(ctx context.Context, l loaded) (fleet.View, error) {
	view := l.view()
	if l.cluster == nil {
		return view, nil
	}
	if err := a.addWorkloads(ctx, l.config, &view, observe.WorkloadQuery{SkipPods: !l.hasNodes()}); err != nil {
		return view, err
	}
	refs := lo.Map(l.pools, func(p sizing.Sized, _ int) snapshot.NodeClassRef { return p.Pool.Spec.Template.NodeClassRef() })
	view.Unread = append(view.Unread, unreadNodeClasses(l.cluster, refs)...)
	leases, err := observe.ListLeases(ctx, l.config)
	view.Leases, view.Unread = leases, append(view.Unread, unread(snapshot.SourceLease, err)...)
	err = a.addPastForChurn(ctx, l, &view)
	return view, err
}
