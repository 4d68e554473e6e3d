package plugin

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest/admission"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/estimate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/view"
)

func (a *app) estimate() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "estimate [POOL...]",
		Short: "Work out when a rollout would end at best",
		Long: `Work out when the drifted nodes would be replaced at best, under the pool's
schedules: with the budgets as they are, and with each value tried. If no node
is drifted, estimate the replacement of all. A rollout that would be blocked
until somebody acts is given no end.`,
		Example: `  # Compare three budgets, at the pace that the controller has measured
  kubectl karpenter-budgets estimate web --try 5%,10%,3

  # Estimate a pool that exists only as a file, for nodes that take 8 minutes
  kubectl karpenter-budgets estimate -f pool.yaml --nodes 200 --per-node 8m`,
	}
	s := a.reportingOnFiles(cmd)
	s.addSnapshotFlag(cmd)
	var question estimate.Question
	var perNode *time.Duration
	addPerNodeFlag(cmd, &perNode, "the pool's measured pace")
	cmd.Flags().Func("try", "`budgets` to try in place of the pool's own, such as 5%,10%,3", list(&question.Try))
	cmd.Flags().BoolVar(&question.All, "all-nodes", false, "replace every node, even if only some are drifted")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		question.PerNode = lo.FromPtr(perNode)
		for i, value := range question.Try {
			question.Try[i] = strings.TrimSpace(value)
			if err := admission.CheckNodes(question.Try[i]); err != nil {
				return fmt.Errorf("--try: %w", err)
			}
		}
		loaded, err := s.Load(cmd.Context(), view.Needs{
			Nodes: view.Required, NodeClasses: view.Optional, Records: view.LacksPace(question.PerNode),
			Pods: func(r *view.Result) bool { return view.HasNodes(r) && question.HasPace(r.View) },
		})
		switch {
		case loaded.NodesErr != nil:
			return fmt.Errorf("nodes could not be counted, so give the size with --nodes: %w", loaded.NodesErr)
		case err != nil:
			return err
		case !question.HasPace(loaded.View):
			return errors.New(`flag "per-node" not set, and no pace has been measured; ` +
				"the controller measures one in a pool's first rollout")
		}
		render(a.out, s.output, question.Answer(loaded.View), estimate.Print)
		return nil
	}
	return cmd
}

func addPerNodeFlag(cmd *cobra.Command, target **time.Duration, byDefault string) {
	cmd.Flags().Var(parsed[*time.Duration]{target, atLeast(time.Second), "duration", ""}, "per-node",
		"how long one node takes, from being picked until it is drained (default: "+byDefault+")")
}
