package plugin

import (
	"github.com/spf13/cobra"

	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/explanation"
	"github.com/disruptionstatus/disruption-status/pkg/internal/print/explain"
)

func (a *app) explain() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [POOL...]",
		Short: "Say what the budgets allow now, and what else holds nodes",
		Long: `Say, for each disruption reason, what is allowed, by which budget and until
when, and who is using the budget. Then name the PodDisruptionBudgets and
do-not-disrupt annotations that hold nodes, and group Karpenter's own events.`,
		Example: `  # Why is the rollout of this pool not moving?
  kubectl karpenter-budgets explain web

  # What would this file allow with 20 nodes, on a Monday morning?
  kubectl karpenter-budgets explain -f pool.yaml --nodes 20 \
    --at 2026-03-02T09:00:00Z`,
	}
	s := a.reporting(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		l, err := s.load(cmd.Context())
		if err != nil {
			return err
		}
		around := &explanation.Surroundings{}
		if l.config != nil {
			around = gather(cmd.Context(), l.config, l.pools, l.uncounted)
		}
		render(a.out, s.output, explanation.New(l.pools, around, l.at), explain.Print)
		return nil
	}
	return cmd
}
