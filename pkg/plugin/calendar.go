package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/window"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
	"github.com/disruptionstatus/disruption-status/pkg/internal/view"
)

// calendarFlags are what window and freeze share.
type calendarFlags struct {
	*source
	cmd *cobra.Command
	// reasons has an entry for each time that the flag is given.
	reasons []string
}

func (a *app) addCalendarFlags(cmd *cobra.Command, reasonsUsage string) *calendarFlags {
	c := &calendarFlags{source: a.selecting(cmd), cmd: cmd}
	c.addFileFlags(cmd)
	cmd.Flags().StringArrayVar(&c.reasons, "reasons", nil, reasonsUsage)
	c.addZoneFlag(cmd, "the zone of the days and times, such as Europe/Berlin")
	c.output.addFlag(cmd)
	suggest(cmd, "reasons", reasons...)
	refuseRepeats(cmd, "timezone")
	return c
}

// namedReasons is nil if none are given.
func (c *calendarFlags) namedReasons() (named []v1.Reason, err error) {
	if c.reasons == nil {
		return nil, nil
	}
	for text := range strings.SplitSeq(strings.Join(c.reasons, ","), ",") {
		reason, err := oneOf(reasons...)(text)
		if err != nil {
			return nil, fmt.Errorf("--reasons: %w", err)
		}
		named = append(named, reason)
	}
	slices.Sort(named)
	return slices.Compact(named), nil
}

// pool returns the one whose budgets are to be kept, or nil if the command line names none.
func (c *calendarFlags) pool(ctx context.Context) (*snapshot.Pool, error) {
	if len(c.Selection.Names) == 0 && !c.Files.AreGiven() && !c.cmd.Flags().Changed("selector") {
		return nil, nil
	}
	loaded, err := c.Load(ctx, view.Needs{})
	if err != nil {
		return nil, err
	}
	if len(loaded.Pools) > 1 {
		names := lo.Map(loaded.Pools, func(sized sizing.Sized, _ int) string { return sized.Pool.Name })
		return nil, errors.New("the output is for one NodePool, so name one of " + words.Some(names))
	}
	return loaded.Pools[0].Pool, nil
}

// print keeps the notes out of data, which must stay a patch that kubectl accepts.
func (c *calendarFlags) print(plan *window.Plan) {
	if c.output != "" {
		for _, note := range plan.Notes {
			c.log.Prose("", note)
		}
	}
	render(c.out, c.output, plan, window.Print)
}
