package plugin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/status"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/view"
)

func (a *app) status() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [POOL...]",
		Short: "List the pools and their rollouts, the most urgent first",
		Long: `Print one line for each pool, the most urgent first: the state and progress of
its rollout, how many more drifted nodes the budgets allow now, when the rollout
ends or its window opens, and what holds it.

With -w, follow them until Ctrl-C: in a table with progress bars on a terminal,
and elsewhere with a line for each change.`,
		Example: `  # Which pools need attention?
  kubectl karpenter-budgets status

  # Follow a rollout
  kubectl karpenter-budgets status -w

  # Fail a scheduled job if one of the team's pools needs attention
  kubectl karpenter-budgets status -l team=web --check`,
	}
	s := a.reporting(cmd)
	s.addSnapshotFlag(cmd)
	check := cmd.Flags().Bool("check", false, "exit 1 if a pool is Stalled, has an invalid budget or a stuck node, or has nodes and is not Ready")
	watch := cmd.Flags().BoolP("watch", "w", false, "keep watching; with -o, print the whole report at each change")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case *watch && *check:
			return errors.New("--watch never ends, so it cannot --check; to gate on a rollout, use wait --for=rolled-out --fail-on-stall")
		case *watch && !meansNow(s.at):
			return errors.New("--watch follows the present, so leave out --at")
		case *watch && s.Snapshot != "":
			return errors.New("--watch follows the cluster, so leave out --snapshot")
		case *watch:
			return s.watch(cmd.Context())
		}
		// Without the Lease, RolledOut is trusted as far as the NodeClaims agree, which needs no note.
		loaded, err := s.Load(cmd.Context(), view.Needs{
			Nodes: view.Expected, NodeClasses: view.Optional, Leases: view.Optional, GonePools: true,
			Pods: view.MayBeHeld, Churn: view.MayChurn,
		})
		if err != nil {
			return err
		}
		report := status.New(loaded.View, loaded.Assess())
		render(a.out, s.output, report, status.Print)
		fleet.PrintTurnover(a.log, report.Lines(), report.At)
		report.PrintGaps(a.log)
		fleet.PrintStale(a.log, report.Lines())
		if *check {
			return checkPools(report.Items)
		}
		return nil
	}
	return cmd
}

// watch takes Ctrl-C for its normal end.
func (s *source) watch(ctx context.Context) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	feed := &status.Feed{Out: s.out, Log: s.log}
	if s.output != "" {
		feed.PrintData = func(report *status.Report) {
			if s.output == "yaml" {
				s.out.Line(terminal.Plain, "---")
			}
			render(s.out, s.output, report, status.Print)
		}
	} else if screen := terminal.NewScreen(s.out); screen != nil {
		defer screen.Close()
		return s.Watch(ctx, &status.Board{Screen: screen}, s.out)
	}
	return s.Watch(ctx, feed, s.out)
}

// checkPools does not let a pool pass that could not be assessed.
func checkPools(items []status.Item) error {
	if slices.ContainsFunc(items, status.Item.IsFailing) {
		return errFindings
	}
	for _, item := range items {
		if item.State == fleet.StateUnknown {
			return fmt.Errorf("cannot check NodePool %q: its nodes could not be read, and it has no current stored status to trust", item.Name)
		}
	}
	return nil
}
