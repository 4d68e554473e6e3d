package plugin

import (
	"context"
	"slices"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest/nodepool"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/lint"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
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
its code in the pool's annotation ` + lint.IgnoreAnnotation + `.

Exits 0 when clean, 1 for errors and warnings, and 2 when something was refused
or nothing was checked.`,
		Example: `  # Check every pool of the cluster
  kubectl karpenter-budgets lint

  # Check a repository and an overlay, and annotate the pull request
  kubectl karpenter-budgets lint -R -f . -k overlays/prod -o github

  # Check a chart
  helm template ./chart | kubectl karpenter-budgets lint -f -`,
	}
	s := a.reporting(cmd, formatGitHub)
	strict := cmd.Flags().Bool("strict", false, "exit 1 for notes too, and for anything that was not checked")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s.skipNodes()
		at, err := parseTime("at", s.at, s.zone)
		if err != nil {
			return err
		}
		pools, contents := s.loadWhatIsReadable(cmd.Context())
		report := lint.Check(pools, at, s.zone)
		report.AddProblems(contents.Errors, contents.Skipped)
		for _, warning := range report.Warnings {
			a.warn(warning)
		}
		if s.output == formatGitHub {
			lint.GitHub(a.out, report)
		} else if s.output != "" || len(pools) > 0 {
			render(a.out, s.output, report, lint.Print)
		}
		switch {
		case len(pools) == 0:
			return joinProblems(slices.Concat(contents.Skipped, contents.Errors))
		case len(contents.Errors) > 0:
			return joinProblems(contents.Errors)
		case report.Fails(*strict):
			return errFindings
		}
		return nil
	}
	return cmd
}

// loadWhatIsReadable goes on past a file that is refused. If it returns no pool, the contents have an error.
func (s *source) loadWhatIsReadable(ctx context.Context) ([]sizing.Sized, nodepool.Contents) {
	if !s.files.given() {
		l, err := s.load(ctx)
		if err != nil {
			return nil, nodepool.Contents{Errors: []snapshot.Problem{{Message: err.Error()}}}
		}
		return l.pools, nodepool.Contents{}
	}
	contents := s.files.read(ctx)
	pools, err := s.selection.choose(contents.Pools, s.files.place())
	switch {
	case len(contents.Pools) == 0 && len(contents.Errors) > 0:
	case len(contents.Pools) == 0 && len(contents.Skipped) > 0:
		contents.Errors = []snapshot.Problem{{Message: "no NodePool was checked"}}
	case err != nil:
		contents.Errors = append(contents.Errors, snapshot.Problem{Message: err.Error()})
	}
	return lo.Map(pools, func(pool *snapshot.Pool, _ int) sizing.Sized { return s.sizing.Assume(pool) }), contents
}
