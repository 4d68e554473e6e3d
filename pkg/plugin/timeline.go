package plugin

import (
	"github.com/spf13/cobra"

	"github.com/disruptionstatus/disruption-status/pkg/internal/report/timeline"
	"github.com/disruptionstatus/disruption-status/pkg/internal/view"
)

func (a *app) timeline() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "timeline [POOL...]",
		Short: "Show when each reason is frozen, limited or unlimited",
		Long: `Show the coming week as a grid of half hours: when each reason is frozen,
limited or unlimited. The exact edges are listed under it. Percentages are
taken of the pool's present size.`,
		Example: `  # The coming week of every pool, in local time
  kubectl karpenter-budgets timeline --timezone Europe/Berlin

  # Preview a change over the holidays, before applying it
  kubectl karpenter-budgets timeline -f pool.yaml --nodes 20 \
    --from 2026-12-21 --days 14`,
	}
	s := a.reportingOnFiles(cmd)
	var from string
	days := new(int32(7))
	cmd.Flags().StringVar(&from, "from", "", "the `time` at which to begin, such as 2026-03-02; the same as --at (default: now)")
	cmd.Flags().Var(parsed[*int32]{&days, between(1, 366), "count", "7"}, "days", "how many days to show")
	cmd.MarkFlagsMutuallyExclusive("from", "at")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if from != "" {
			if _, err := parseTime("from", from, s.zone); err != nil {
				return err
			}
			s.at = from
		}
		loaded, err := s.Load(cmd.Context(), view.Needs{Nodes: view.Expected})
		if err != nil {
			return err
		}
		if loaded.NodesErr != nil {
			s.Warn("nodes could not be counted: " + loaded.NodesErr.Error())
		}
		report := timeline.New(loaded.Pools, loaded.At, int(*days))
		switch s.output {
		case "json":
			return timeline.JSON(a.streams.Out, report)
		case "yaml":
			return timeline.YAML(a.streams.Out, report)
		}
		timeline.Text(a.out, report)
		return nil
	}
	return cmd
}
