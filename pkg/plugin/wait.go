package plugin

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/print/await"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

// defaultSettle outlasts the time that Karpenter takes to mark drift after an edit.
const defaultSettle = time.Minute

func (a *app) wait() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wait [POOL...] --for=GOAL",
		Short: "Wait until pools are frozen, allowed or rolled out",
		Long: `Wait until all the pools have reached a goal, and report progress meanwhile.

  frozen[=REASON]   that reason, or every enabled one, has a budget of 0,
                    and nothing is disrupting
  allowed[=REASON]  that reason, or every enabled one, is not blocked
  rolled-out        no node has been drifted or disrupting for --settle

Exits 0 at the goal, 1 on --timeout, and 2 when it could not look.`,
		Example: `  # After changing the image, wait until every node is replaced
  kubectl karpenter-budgets wait web --for=rolled-out --timeout 2h

  # Before a migration, wait until a freeze has taken hold
  kubectl karpenter-budgets wait -l team=data --for=frozen --timeout 30m`,
	}
	s := a.selecting(cmd)
	var goal await.Goal
	var timeout, settle *time.Duration
	cmd.Flags().Var(parsed[await.Goal]{&goal, parseGoal, "goal", ""}, "for", "frozen[=REASON], allowed[=REASON] or rolled-out")
	cmd.Flags().Var(parsed[*time.Duration]{&timeout, atLeast(0), "duration", ""}, "timeout", "give up after so long; 0 looks once (default: never)")
	cmd.Flags().Var(parsed[*time.Duration]{&settle, atLeast(0), "duration", ""}, "settle", "how long the goal must hold (default: 1m for rolled-out, else 0)")
	s.output.addFlag(cmd)
	lo.Must0(cmd.MarkFlagRequired("for"))
	suggest(cmd, "for", goals()...)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		goal.Settle = lo.FromPtrOr(settle, lo.Ternary(goal.Kind == await.RolledOut, defaultSettle, 0))
		if timeout != nil && goal.Settle > 0 && *timeout <= goal.Settle {
			a.warn(fmt.Sprintf("this will time out, since the goal must hold for %s; lower --settle or raise --timeout.", words.Span(goal.Settle)))
		}
		s.query.BudgetedRepair = s.query.BudgetedRepair || goal.Reason == v1.ReasonUnhealthy
		_, cluster, err := a.connect()
		if err != nil {
			return err
		}
		waiter := &await.Waiter{Goal: goal, Query: s.query, Timeout: timeout, Cluster: cluster, Progress: a.log}
		report, err := waiter.Wait(cmd.Context())
		if err == nil {
			s.output.print(a.out, report)
		}
		return err
	}
	return cmd
}

func parseGoal(text string) (goal await.Goal, err error) {
	kind, reason, hasReason := strings.Cut(text, "=")
	if goal.Kind, err = oneOf(await.Kinds...)(kind); err != nil || !hasReason {
		return goal, err
	}
	if goal.Kind == await.RolledOut {
		return goal, errors.New("rolled-out takes no reason")
	}
	goal.Reason, err = oneOf(reasons...)(reason)
	return goal, err
}

func goals() []string {
	all := []string{string(await.RolledOut)}
	for _, kind := range []await.Kind{await.Frozen, await.Allowed} {
		for _, reason := range append([]v1.Reason{""}, reasons...) {
			all = append(all, await.Goal{Kind: kind, Reason: reason}.String())
		}
	}
	return all
}
