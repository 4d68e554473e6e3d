package plugin

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/history"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/past"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

var causes = []v1.Cause{
	v1.Cause(v1.ReasonDrifted), v1.Cause(v1.ReasonEmpty), v1.Cause(v1.ReasonUnderutilized), v1.Cause(v1.ReasonUnhealthy),
	v1.CauseExpired, v1.CauseInterrupted, v1.CauseFailedToStart, v1.CauseDeleted,
}

func (a *app) history() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history [POOL...]",
		Short: "List the nodes that have gone, why, and what they moved",
		Long: `List the nodes that have gone, the newest first, with the cause and the
workloads that were evicted or forced, and sum them up for each pool. With -n,
list only those that moved pods of that namespace.

It reads the controller's DisruptionRecords. Where there are none, it falls back
on Karpenter's events, which last about an hour.`,
		Example: `  # What moved my pods last night, and was any forced?
  kubectl karpenter-budgets history -n shop

  # How often has the cloud taken nodes back this week?
  kubectl karpenter-budgets history web --since 7d --cause Interrupted`,
	}
	s := a.selecting(cmd)
	s.addAtFlag(cmd)
	s.addZoneFlag(cmd)
	s.output.addFlag(cmd)
	var question history.Question
	since := new(24 * time.Hour)
	cmd.Flags().Var(parsed[*time.Duration]{&since, parseSince, "duration", "24h"}, "since", "how far to look back, such as 90m or 7d")
	cmd.Flags().Var(parsed[v1.Cause]{&question.Cause, oneOf(causes...), "cause", ""}, "cause", "list only the nodes that went for this cause, such as Drifted")
	suggest(cmd, "cause", causes...)
	refuseRepeats(cmd, "cause")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		var l loaded
		if _, err = parseTime("at", s.at, s.zone); err != nil {
			return err
		}
		if l.config, l.cluster, err = s.connect(); err != nil {
			return err
		}
		view := fleet.View{}
		if err := a.addPast(cmd.Context(), l, &view, true); err != nil {
			return err
		}
		if question.Pools, err = s.poolsOfPast(cmd.Context(), l, view.Past); err != nil {
			return err
		}
		now, _ := s.times()
		question.Since, question.Namespace = now.Add(-*since), lo.FromPtr(a.connection.Namespace)
		report := question.Answer(view.Past, now)
		report.Unread = view.Unread
		render(a.out, s.output, report, history.Print)
		return nil
	}
	return cmd
}

// parseSince also takes days.
func parseSince(text string) (*time.Duration, error) {
	if days, err := strconv.ParseUint(strings.TrimSuffix(strings.ToLower(text), "d"), 10, 16); err == nil && strings.ContainsAny(text, "dD") {
		text = fmt.Sprint(24*days, "h")
	}
	return atLeast(time.Second)(text)
}

// poolsOfPast returns the selected names, or nil for all. A pool that is gone can be named while it has records.
func (s *source) poolsOfPast(ctx context.Context, l loaded, known past.Past) ([]string, error) {
	isRecorded := func(name string) bool { return len(known.OfPool(name)) > 0 }
	if s.selection.selector.Empty() && lo.EveryBy(s.selection.names, isRecorded) {
		return s.selection.names, nil
	}
	if err := loadPools(ctx, l.cluster); err != nil {
		return nil, err
	}
	gone := lo.FilterMap(s.selection.names, func(name string, _ int) (*snapshot.Pool, bool) {
		return &snapshot.Pool{Name: name}, isRecorded(name) && l.cluster.Pools.Get(name) == nil
	})
	pools, err := s.selection.choose(append(sortedPools(l.cluster), gone...), "the cluster or its records")
	return lo.Map(pools, func(pool *snapshot.Pool, _ int) string { return pool.Name }), err
}
