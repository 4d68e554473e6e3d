package plugin

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/wait"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
	"github.com/disruptionstatus/disruption-status/pkg/internal/view"
)

// defaultSettle outlasts the time that Karpenter takes to mark the drift of a NodeClass, where that cannot be read.
const defaultSettle = time.Minute

func (a *app) wait() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wait [POOL...] --for=GOAL",
		Short: "Wait until a rollout is done, or pools are frozen or open",
		Long: `Wait until all the pools have reached a goal, and print a line whenever the
progress or the cause changes.

  frozen[=REASON]   that reason, or every enabled one, has a budget of 0,
                    and nothing is disrupting
  allowed[=REASON]  that reason, or every enabled one, is not blocked
  rolled-out        no node has been outdated or disrupting for --settle,
                    and the workloads that moved have recovered

You can run --for=rolled-out immediately after editing a pool or its NodeClass.
It will not pass while an old node is left. If it cannot read the NodeClass, it
says so, and relies on Karpenter to mark the nodes within --settle.

Exits 0 at the goal, 1 on --timeout or with --fail-on-stall, and 2 on an error.`,
		Example: `  # After changing the image, wait until every node is replaced
  kubectl karpenter-budgets wait web --for=rolled-out --fail-on-stall

  # The same, but one node that a long job has pinned may stay
  kubectl karpenter-budgets wait batch --for=rolled-out --fail-on-stall --max-held 1

  # Before a migration, wait until a freeze has taken hold
  kubectl karpenter-budgets wait -l team=data --for=frozen --timeout 30m`,
	}
	s := a.selecting(cmd)
	var target wait.Goal
	// It is kept apart, since a later --for would overwrite it in the target.
	var maxHeld words.Share
	var timeout, settle *time.Duration
	cmd.Flags().Var(parsed[wait.Goal]{&target, parseGoal, "goal", ""}, "for", "frozen[=REASON], allowed[=REASON] or rolled-out")
	cmd.Flags().Var(parsed[*time.Duration]{&timeout, atLeast(0), "duration", ""}, "timeout",
		"give up after so long; 0 looks once (default: never)")
	cmd.Flags().Var(parsed[*time.Duration]{&settle, atLeast(0), "duration", ""}, "settle",
		"how long the goal must hold (default: 1m for rolled-out, unless --timeout is 0; else 0)")
	failOnStall := cmd.Flags().Bool("fail-on-stall", false,
		"with --for=rolled-out, exit 1 as soon as a rollout is Stalled or a pool can launch no node")
	cmd.Flags().Var(parsed[words.Share]{&maxHeld, words.ParseShare, "N", ""}, "max-held",
		"with --for=rolled-out, let so many nodes, or such a percentage of a pool, stay outdated if a "+
			"PodDisruptionBudget or do-not-disrupt pins them (default: 0)")
	s.output.addFlag(cmd)
	lo.Must0(cmd.MarkFlagRequired("for"))
	suggest(cmd, "for", goals()...)
	refuseRepeats(cmd, "for")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *failOnStall && target.Kind != wait.RolledOut {
			return errors.New("--fail-on-stall needs --for=rolled-out")
		}
		if target.MaxHeld = maxHeld; cmd.Flags().Changed("max-held") && target.Kind != wait.RolledOut {
			return errors.New("--max-held needs --for=rolled-out")
		}
		looksOnce := timeout != nil && *timeout == 0
		if settle != nil {
			target.Settle = *settle
		} else if target.Kind == wait.RolledOut && !looksOnce {
			target.Settle = defaultSettle
		}
		if timeout != nil && target.Settle > 0 && *timeout <= target.Settle {
			s.Warn(fmt.Sprintf("this will time out, since the goal must hold for %s; "+
				"lower --settle or raise --timeout.", words.Span(target.Settle)))
		}
		s.Sizing.BudgetedRepair = s.Sizing.BudgetedRepair || target.Reason == v1.ReasonUnhealthy
		options := view.WaitOptions{Goal: target, Timeout: timeout, FailOnStall: *failOnStall}
		report, err := s.Wait(cmd.Context(), options)
		if err == nil {
			render(a.out, s.output, report, printReached)
		}
		return err
	}
	return cmd
}

// printReached writes a line for each pool, as `kubectl wait` does.
func printReached(page *terminal.Page, report *wait.Report) {
	for _, item := range report.Items {
		page.Line(terminal.Plain, "nodepool.karpenter.sh/"+item.Name+" "+report.For)
		for _, node := range item.HeldNodes {
			page.Line(terminal.Plain, "  still outdated and held: "+node.String())
		}
	}
}

func parseGoal(text string) (target wait.Goal, err error) {
	kind, reason, hasReason := strings.Cut(text, "=")
	if target.Kind, err = oneOf(wait.Kinds...)(kind); err != nil || !hasReason {
		return target, err
	}
	if target.Kind == wait.RolledOut {
		return target, errors.New("rolled-out takes no reason")
	}
	target.Reason, err = oneOf(reasons...)(reason)
	return target, err
}

func goals() []string {
	all := []string{string(wait.RolledOut)}
	for _, kind := range []wait.Kind{wait.Frozen, wait.Allowed} {
		for _, reason := range append([]v1.Reason{""}, reasons...) {
			all = append(all, wait.Goal{Kind: kind, Reason: reason}.String())
		}
	}
	return all
}
