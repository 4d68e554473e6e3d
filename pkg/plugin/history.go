package plugin

import (
	"time"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/history"
	"github.com/disruptionstatus/disruption-status/pkg/internal/view"
)

var causes = []v1.Cause{
	v1.Cause(v1.ReasonDrifted), v1.Cause(v1.ReasonEmpty), v1.Cause(v1.ReasonUnderutilized), v1.CauseUnhealthy,
	v1.CauseExpired, v1.CauseInterrupted, v1.CauseInstanceLost, v1.CauseFailedToStart, v1.CauseDeleted,
}

func (a *app) history() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history [POOL...]",
		Short: "List the nodes that have gone, why, and what they moved",
		Long: `List the nodes that have gone, the newest first, with the cause and the
workloads that were evicted or forced, and sum them up for each pool. Name the
edits that outdated them, and say how long each workload was down. With -n, list
only those that moved pods of that namespace.

It reads the controller's DisruptionRecords. For a node that has none, it falls
back on Karpenter's events, which last about an hour.`,
		Example: `  # What moved my pods last night, and was any forced?
  kubectl karpenter-budgets history -n shop

  # How often has the cloud taken nodes back this week?
  kubectl karpenter-budgets history web --since 7d --cause Interrupted`,
	}
	s := a.reporting(cmd)
	s.addSnapshotFlag(cmd)
	var question history.Question
	since := new(24 * time.Hour)
	cmd.Flags().Var(parsed[*time.Duration]{&since, atLeast(time.Second), "duration", "24h"}, "since",
		"how far to look back, such as 90m or 7d")
	cmd.Flags().Var(parsed[v1.Cause]{&question.Cause, oneOf(causes...), "cause", ""}, "cause",
		"list only the nodes that went for this cause, such as Drifted")
	suggest(cmd, "cause", causes...)
	refuseRepeats(cmd, "cause")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		question.Namespace = lo.FromPtr(a.connection.Namespace)
		loaded, err := s.Load(cmd.Context(), view.Needs{
			Scope: view.PastPools, Namespace: question.Namespace, Leases: view.Optional,
		})
		if err != nil {
			return err
		}
		question.Pools, question.Since = loaded.PoolNames, loaded.At.Add(-*since)
		render(a.out, s.output, question.Answer(loaded.View), history.Print)
		return nil
	}
	return cmd
}
