package plugin

import (
	"errors"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest/admission"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/window"
)

func (a *app) window() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "window [POOL] --start HH:MM --end HH:MM",
		Short: "Write budgets that allow disruption only in weekly windows",
		Long: `Write a complete list of budgets that allows disruption only in weekly windows.
A schedule alone does not do that: outside it there is no limit at all. So these
budgets freeze the rest of the week. Repeat --days, --start and --end for each
window.

Karpenter's schedules are UTC. Where the clocks change, a window is narrowed so
that nothing is allowed outside it in summer or in winter.

The output is a merge patch, which replaces all the budgets of a pool. Name a
pool, or give its file, to keep the budgets that it has. Otherwise the reasons
that are not named get Karpenter's default of 10%. Nothing is changed.`,
		Example: `  # Replace the drifted nodes of web only early on Saturdays
  kubectl karpenter-budgets window web --days sat --start 02:00 --end 06:00 \
    --timezone Europe/Berlin > window.yaml
  kubectl patch nodepool web --type merge --patch-file window.yaml

  # Preview two windows
  kubectl karpenter-budgets window --days tue --start 10:00 --end 12:00 \
    --days sat --start 02:00 --end 06:00 |
    kubectl karpenter-budgets timeline -f -`,
	}
	c, flags := a.addCalendarFlags(cmd, "the `reasons` to confine to the windows (default: Drifted)"), cmd.Flags()
	var request window.Request
	var windows windowFlags
	windows.add(cmd)
	flags.Var(parsed[string]{&request.Nodes, parseBudget, "budget", ""}, "nodes",
		"how many nodes at a time in the windows, such as 3 or 10% (default: the pool's limit, or 10%)")
	flags.BoolVar(&request.Widen, "widen", false, "keep the whole window in every season, by allowing some time outside it")
	flags.BoolVar(&request.Replace, "replace", false, "take the reasons out of the pool's weekly freezes and, with --nodes, out of its limits")
	refuseRepeats(cmd, "nodes")

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if request.Windows, err = windows.windows(len(c.reasons)); err != nil {
			return err
		}
		named, err := c.namedReasons()
		if err != nil {
			return err
		}
		if request.Pool, err = c.pool(cmd.Context()); err != nil {
			return err
		}
		if request.Pool == nil && request.Replace {
			return errors.New("--replace changes the budgets of a pool; name one, or give its file with -f")
		}
		request.Reasons = lo.CoalesceSliceOrEmpty(named, []v1.Reason{v1.ReasonDrifted})
		request.Zone = c.zone
		request.BudgetedRepair = c.Sizing.BudgetedRepair || request.Pool != nil && sizing.ReportsUnhealthy(request.Pool)
		plan, err := request.Plan(time.Now())
		if err == nil {
			c.print(plan)
		}
		return err
	}
	return cmd
}

func parseBudget(text string) (string, error) {
	return text, admission.CheckNodes(text)
}
