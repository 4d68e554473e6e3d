package plugin

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest/admission"
	"github.com/disruptionstatus/disruption-status/pkg/internal/view"
)

// source holds the flags that say which pools to look at, from where and at what time.
type source struct {
	*app
	view.Loader
	at     string
	zone   *time.Location
	output format
}

// selecting adds the flags that pick pools of the cluster.
func (a *app) selecting(cmd *cobra.Command) *source {
	s := &source{app: a, zone: time.UTC}
	s.Loader = view.Loader{
		Connection: a.connection, Log: a.log, Times: s.times,
		Files: admission.Files{Stdin: a.streams.In}, Selection: view.Selection{Selector: labels.Everything()},
	}
	parseSelector := func(text string) (labels.Selector, error) { return labels.Parse(text) }
	cmd.Flags().VarP(parsed[labels.Selector]{&s.Selection.Selector, parseSelector, "selector", ""}, "selector", "l",
		"select NodePools by label, such as team=web")
	refuseRepeats(cmd, "selector")
	cmd.Flags().BoolVar(&s.Sizing.BudgetedRepair, "budgeted-repair", false,
		"node repair obeys budgets (Karpenter 1.15 and later), so include the reason Unhealthy")
	cmd.PreRunE = func(_ *cobra.Command, args []string) error {
		s.Selection.Names = lo.Map(args, poolName)
		_, err := parseTime("at", s.at, s.zone)
		return err
	}
	cmd.ValidArgsFunction = s.completePools
	return s
}

// reporting adds the flags that say for what time and in which form to report, too.
func (a *app) reporting(cmd *cobra.Command, extra ...format) *source {
	s := a.selecting(cmd)
	cmd.Flags().StringVar(&s.at, "at", "", "look at this `time`, such as 2026-03-02T09:00:00Z or +2h (default: now)")
	s.addZoneFlag(cmd, "the time zone in which to show and read times, such as Europe/Berlin or Local")
	s.output.addFlag(cmd, extra...)
	return s
}

// reportingOnFiles adds the flags of the commands that can do without a cluster, too.
func (a *app) reportingOnFiles(cmd *cobra.Command, extra ...format) *source {
	s := a.reporting(cmd, extra...)
	s.addFileFlags(cmd)
	cmd.Flags().Var(parsed[*int32]{&s.Sizing.Nodes, between(0, sizing.MaxNodes), "count", ""}, "nodes",
		"assume that each NodePool has this many Ready nodes (default: counted; for a file, spec.replicas or 100)")
	return s
}

func (s *source) addZoneFlag(cmd *cobra.Command, usage string) {
	cmd.Flags().Var(parsed[*time.Location]{&s.zone, parseZone, "zone", "UTC"}, "timezone", usage)
}

func (s *source) addFileFlags(cmd *cobra.Command) {
	files, flags := &s.Files, cmd.Flags()
	flags.FuncP("filename", "f",
		"read manifests from this `path`: a file, a directory, or - for standard input", list(&files.Paths))
	flags.BoolVarP(&files.Recursive, "recursive", "R", false, "read the subdirectories of a directory too")
	flags.FuncP("kustomize", "k",
		"read the NodePools that the kustomization in this `directory` renders", list(&files.Kustomizations))
	exclude := func(text string) error {
		globs, err := splitLines(text)
		for _, glob := range globs {
			err = errors.Join(err, files.Exclude.Add(glob))
		}
		return err
	}
	flags.Func("exclude",
		"leave out the files and directories that match this `glob`, such as charts or '*.tf'", exclude)
	lo.Must0(cmd.MarkFlagFilename("filename", "yaml", "yml", "json"))
	lo.Must0(cmd.MarkFlagDirname("kustomize"))
}

// times returns the time to look at, and the present. The flag must have been checked.
func (s *source) times() (at, now time.Time) {
	now = lo.CoalesceOrEmpty(s.SnapshotTime(), time.Now()).Truncate(time.Second).In(s.zone)
	at, _ = parseTimeFrom(now, "at", s.at)
	return at, now
}

// poolName also takes what `kubectl get -o name` prints.
func poolName(arg string, _ int) string {
	if kind, name, found := strings.Cut(arg, "/"); found && strings.HasPrefix(strings.ToLower(kind), "nodepool") {
		return name
	}
	return arg
}

func (s *source) completePools(cmd *cobra.Command, given []string, prefix string) ([]string, cobra.ShellCompDirective) {
	if s.Files.HaveStdin() || s.Snapshot != "" {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), 5*time.Second)
	defer cancel()
	loaded, _ := s.Load(ctx, view.Needs{})
	return lo.Uniq(lo.FilterMap(loaded.Pools, func(sized sizing.Sized, _ int) (string, bool) {
		name := sized.Pool.Name
		isValid := len(validation.IsDNS1123Subdomain(name)) == 0
		return name, isValid && strings.HasPrefix(name, prefix) && !slices.Contains(given, name)
	})), cobra.ShellCompDirectiveNoFileComp
}
