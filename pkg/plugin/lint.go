package plugin

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/disruptionstatus/disruption-status/pkg/internal/report/lint"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/view"
)

const formatGitHub format = "github"

func (a *app) lint() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lint [POOL...]",
		Short: "Find budgets that will not do what they seem to",
		Long: `Find budgets that will not do what they seem to. Each finding says what will
happen and when, and gives a fix. Findings hold at every pool size.

A pool in Helm values, Terraform, a template or an inline patch is reported as
not checked, with the command that would check it. To accept a finding, list
its code in the pool's annotation ` + snapshot.AnnotationLintIgnore + `.

Exits 0 when clean, 1 for errors and warnings, and 2 when something was refused
or nothing was checked.`,
		Example: `  # Check every pool of the cluster
  kubectl karpenter-budgets lint

  # Check a repository and an overlay, and annotate the pull request
  kubectl karpenter-budgets lint -R -f . -k overlays/prod -o github

  # Check a chart
  helm template ./chart | kubectl karpenter-budgets lint -f -`,
	}
	s := a.reportingOnFiles(cmd, formatGitHub)
	strict := cmd.Flags().Bool("strict", false, "exit 1 for notes too, and for anything that was not checked")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		loaded, err := s.Load(cmd.Context(), view.Needs{Scope: view.ReadablePools})
		if err != nil {
			loaded.Errors = append(loaded.Errors, snapshot.Problem{Message: err.Error()})
		}
		report := lint.Check(loaded.Pools, loaded.At, s.zone)
		report.AddProblems(loaded.Errors, loaded.Skipped)
		for _, warning := range report.Warnings {
			s.Warn(warning)
		}
		if s.output == formatGitHub {
			lint.GitHub(a.out, report)
		} else if s.output != "" || len(loaded.Pools) > 0 {
			render(a.out, s.output, report, lint.Print)
		}
		switch {
		case len(loaded.Pools) == 0:
			return view.JoinProblems(slices.Concat(loaded.Skipped, loaded.Errors))
		case len(loaded.Errors) > 0:
			return view.JoinProblems(loaded.Errors)
		case report.Fails(*strict):
			return errFindings
		}
		return nil
	}
	return cmd
}
