package plugin

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"github.com/disruptionstatus/disruption-status/pkg/internal/observe"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// source holds the flags that say which pools to look at, from where and at what time.
type source struct {
	*app
	selection selection
	sizing    sizing.Options
	files     *fileFlags
	at        string
	zone      *time.Location
	output    format
}

// selecting adds the flags that pick pools of the cluster.
func (a *app) selecting(cmd *cobra.Command) *source {
	s, flags := &source{app: a, selection: selection{selector: labels.Everything()}, files: &fileFlags{app: a}, zone: time.UTC}, cmd.Flags()
	parseSelector := func(text string) (labels.Selector, error) { return labels.Parse(text) }
	flags.VarP(parsed[labels.Selector]{&s.selection.selector, parseSelector, "selector", ""}, "selector", "l",
		"select NodePools by label, such as team=web")
	flags.BoolVar(&s.sizing.BudgetedRepair, "budgeted-repair", false,
		"node repair obeys budgets (Karpenter 1.15 and later), so include the reason Unhealthy")
	cmd.PreRun = func(_ *cobra.Command, args []string) { s.selection.names = lo.Map(args, poolName) }
	cmd.ValidArgsFunction = s.completePools
	return s
}

// reporting adds the flags of the commands that report on files or on the cluster.
func (a *app) reporting(cmd *cobra.Command, extra ...format) *source {
	s := a.selecting(cmd)
	s.files = a.addFileFlags(cmd)
	cmd.Flags().Var(parsed[*int32]{&s.sizing.Nodes, between(0, sizing.MaxNodes), "count", ""}, "nodes",
		"assume that each NodePool has this many Ready nodes (default: counted; for a file, spec.replicas or 100)")
	s.addAtFlag(cmd)
	s.addZoneFlag(cmd)
	s.output.addFlag(cmd, extra...)
	return s
}

func (s *source) addAtFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.at, "at", "", "look at this `time`, such as 2026-03-02T09:00:00Z or +2h (default: now)")
}

func (s *source) addZoneFlag(cmd *cobra.Command) {
	cmd.Flags().Var(parsed[*time.Location]{&s.zone, parseZone, "zone", "UTC"}, "timezone",
		"the time zone in which to show and read times, such as Europe/Berlin or Local")
}

// loaded is what a source gives.
type loaded struct {
	pools []sizing.Sized
	// at is readTime, unless the user has chosen a time.
	at, readTime time.Time
	// config and cluster are nil for files.
	config  *rest.Config
	cluster *observe.Cluster
	// uncounted is why the cluster's nodes could not be read, or nil.
	uncounted error
}

func (s *source) load(ctx context.Context) (l loaded, err error) {
	if _, err = parseTime("at", s.at, s.zone); err != nil {
		return l, err
	}
	if i := slices.IndexFunc(s.selection.names, isPath); i >= 0 && !s.files.given() {
		return l, fmt.Errorf("%q is a path, not a NodePool; put -f before it", s.selection.names[i])
	}
	if s.files.given() {
		l, err = s.fromFiles(ctx)
	} else {
		l, err = s.fromCluster(ctx)
	}
	// "Now" is after the reading, so that nothing which was read lies in the future.
	l.at, l.readTime = s.times()
	return l, err
}

// times returns the time to look at, and the present. The flag must have been checked.
func (s *source) times() (at, now time.Time) {
	now = time.Now().Truncate(time.Second).In(s.zone)
	if meansNow(s.at) {
		return now, now
	}
	at, _ = parseTime("at", s.at, s.zone)
	return at, now
}

func (s *source) fromFiles(ctx context.Context) (loaded, error) {
	pools, err := s.files.pools(s.files.readPools(ctx))
	if err != nil {
		return loaded{}, err
	}
	pools, err = s.selection.choose(s.files.withoutPatches(pools), s.files.place())
	return loaded{pools: lo.Map(pools, func(pool *snapshot.Pool, _ int) sizing.Sized { return s.sizing.Assume(pool) })}, err
}

// fromCluster reads the pools and, unless their size is given, their nodes.
func (s *source) fromCluster(ctx context.Context) (l loaded, err error) {
	if l.config, l.cluster, err = s.connect(); err != nil {
		return l, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	counted := lo.Async(func() error {
		if s.sizing.Nodes != nil {
			return nil
		}
		return l.cluster.LoadInventory(ctx)
	})
	pools, err := s.selection.list(ctx, l.cluster)
	if err != nil {
		return l, err
	}
	if s.sizing.Nodes == nil {
		l.cluster.NodeClasses.Load(ctx, pools)
	}
	l.uncounted = <-counted
	for _, pool := range pools {
		switch {
		case s.sizing.Nodes != nil:
			l.pools = append(l.pools, s.sizing.Assume(pool))
		case l.uncounted != nil:
			l.pools = append(l.pools, s.sizing.FromStoredStatus(pool))
		default:
			l.pools = append(l.pools, s.sizing.Count(l.cluster.Snapshot(pool)))
		}
	}
	return l, ctx.Err()
}

func (s *source) completePools(cmd *cobra.Command, given []string, prefix string) ([]string, cobra.ShellCompDirective) {
	if s.files.readsStdin() {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), 5*time.Second)
	defer cancel()
	s.skipNodes()
	l, _ := s.load(ctx)
	return lo.Uniq(lo.FilterMap(l.pools, func(sized sizing.Sized, _ int) (string, bool) {
		name := sized.Pool.Name
		return name, strings.HasPrefix(name, prefix) && !slices.Contains(given, name) && len(validation.IsDNS1123Subdomain(name)) == 0
	})), cobra.ShellCompDirectiveNoFileComp
}

// skipNodes keeps a command that does not depend on the pools' sizes from reading nodes.
func (s *source) skipNodes() {
	s.sizing.Nodes = new(int32(sizing.AssumedNodes))
}
