package plugin

import (
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/disruptionstatus/disruption-status/pkg/internal/report/window"
)

func (a *app) freeze() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "freeze [POOL] --from DATE --to DATE",
		Short: "Write budgets that allow no disruption between two dates",
		Long: `Write a complete list of budgets that allows no disruption between two dates,
both included. Cron has no year, so the freeze comes back each year until you
remove it.

The output is a merge patch, which replaces all the budgets of a pool. Name a
pool, or give its file, to keep the budgets that it has. Otherwise the list has
Karpenter's default of 10% beside the freeze. Nothing is changed.`,
		Example: `  # Leave web alone over the holidays
  kubectl karpenter-budgets freeze web --from 2026-12-23 --to 2027-01-03 \
    --timezone Europe/Berlin > freeze.yaml
  kubectl patch nodepool web --type merge --patch-file freeze.yaml`,
	}
	c := a.addCalendarFlags(cmd, "the `reasons` to freeze (default: all)")
	from := cmd.Flags().String("from", "", "the first `date` of the freeze, such as 2026-12-23, or a time such as \"2026-12-23 18:00\"")
	to := cmd.Flags().String("to", "", "its last `date`, which is frozen until midnight, or the time at which it ends")
	lo.Must0(cmd.MarkFlagRequired("from"))
	lo.Must0(cmd.MarkFlagRequired("to"))
	refuseRepeats(cmd, "from", "to")

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		freeze := window.Freeze{Zone: c.zone}
		if freeze.From, freeze.To, err = parseSpan(*from, *to, c.zone); err != nil {
			return err
		}
		if freeze.Reasons, err = c.namedReasons(); err != nil {
			return err
		}
		if freeze.Pool, err = c.pool(cmd.Context()); err != nil {
			return err
		}
		plan, err := freeze.Plan(time.Now())
		if err == nil {
			c.print(plan)
		}
		return err
	}
	return cmd
}

// parseSpan covers all that the zone's clocks show between two times, also where they skip or repeat an hour.
func parseSpan(fromText, toText string, zone *time.Location) (from, to time.Time, err error) {
	if fromText == "" || toText == "" {
		return from, to, fmt.Errorf("--from or --to: %w", errEmptyValue)
	}
	if from, err = parseTime("from", fromText, zone); err != nil {
		return from, to, err
	}
	if to, err = parseTime("to", toText, zone); err != nil {
		return from, to, err
	}
	if wall, isWall := parseLayouts(fromText, time.UTC, wallLayouts); isWall {
		from = window.FirstReading(wall, zone)
	}
	if wall, isWall := parseLayouts(toText, time.UTC, wallLayouts); isWall {
		if isDate := !strings.Contains(toText, ":"); isDate {
			wall = wall.AddDate(0, 0, 1)
		}
		to = window.LastReading(wall, zone)
	}
	return from, to, nil
}
