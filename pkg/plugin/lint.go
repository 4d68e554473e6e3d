package plugin

import (
	"github.com/spf13/cobra"

	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/lint"
	printlint "github.com/disruptionstatus/disruption-status/pkg/internal/print/lint"
)

func (a *app) lint() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lint [POOL...]",
		Short: "Find budgets that will not do what they seem to",
		Long: `Find budgets that will not do what they seem to. Each finding says what will
happen and when, and gives a fix. Findings hold at every pool size.

To accept a finding, list its code in the pool's annotation
` + lint.IgnoreAnnotation + `.

Exits 0 when clean, 1 for findings, and 2 when it could not check.`,
		Example: `  # Check every pool of the cluster
  kubectl karpenter-budgets lint

  # Check a chart in CI
  helm template ./chart | kubectl karpenter-budgets lint -f -`,
	}
	s := a.reporting(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s.skipNodes()
		l, err := s.load(cmd.Context())
		if err != nil {
			return err
		}
		report := lint.Check(l.pools, l.at, s.zone)
		for _, warning := range report.Warnings {
			a.warn(warning)
		}
		render(a.out, s.output, report, printlint.Report)
		if report.Fails(false) {
			return errFindings
		}
		return nil
	}
	return cmd
}
