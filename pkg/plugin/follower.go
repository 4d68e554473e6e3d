package plugin

import (
	"context"
	"sync"
	"time"

	"github.com/samber/lo"
	"k8s.io/utils/clock"

	"github.com/disruptionstatus/disruption-status/pkg/internal/observe"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	// lookInterval is how often the caches are looked at, which makes no request.
	lookInterval    = 200 * time.Millisecond
	maxLookInterval = 2 * time.Second
	// workloadsTimeout is how long progress and a time-out are put off for the pods to be read, so that they can name a hold.
	workloadsTimeout = 10 * time.Second
	// allPools is the one name under which the workloads are needed.
	allPools = ""
)

// follower keeps a view of the cluster current, for the commands that watch it.
type follower struct {
	*source
	cluster   *observe.Cluster
	workloads *observe.WorkloadWatcher
	leases    *observe.Leases
	// neededSince is since when the workloads have been needed, or zero.
	neededSince time.Time
}

func (s *source) newFollower() (*follower, error) {
	config, cluster, err := s.connect()
	if err != nil {
		return nil, err
	}
	cluster.Pools.Clock = clock.RealClock{}
	f := &follower{source: s, cluster: cluster}
	if f.workloads, err = observe.NewWorkloadWatcher(config); err != nil {
		return nil, err
	}
	f.leases, err = observe.NewLeases(config)
	return f, err
}

// start opens the watches, which end with the context.
func (f *follower) start(ctx context.Context, watches *sync.WaitGroup, needsLeases bool) error {
	// A watch would retry for ever, where a wrong name or address should fail at once.
	if _, err := f.selection.list(ctx, f.cluster); err != nil {
		return err
	}
	// A user who may not read the Lease trusts RolledOut as far as the NodeClaims agree.
	if needsLeases && f.leases.Load(ctx) == nil {
		watches.Go(func() { f.leases.Follow(ctx) })
	}
	watches.Go(func() { f.cluster.Follow(ctx) })
	watches.Go(func() { f.workloads.Run(ctx) })
	return nil
}

func (f *follower) view(pools []*snapshot.Pool, now time.Time) fleet.View {
	view := fleet.View{At: now, ReadTime: now, Leases: f.leases.List()}
	var members []snapshot.Member
	for _, pool := range pools {
		s := f.cluster.Snapshot(pool)
		view.Pools, members = append(view.Pools, f.sizing.Count(s)), append(members, s.Members...)
	}
	view.Others = otherPools(f.cluster, view.Pools)
	for _, other := range view.Others {
		members = append(members, other.Members...)
	}
	view.Workloads = f.workloads.Workloads(allPools, members)
	return view
}

// needWorkloads has them watched for as long as they are needed, and tells whether to wait for a view that has them.
func (f *follower) needWorkloads(isNeeded bool, view fleet.View) (isAwaited bool) {
	f.workloads.SetNeeded(allPools, isNeeded)
	if !isNeeded {
		f.neededSince = time.Time{}
	} else if f.neededSince.IsZero() {
		f.neededSince = view.At
	}
	return view.Workloads == nil && view.At.Sub(f.neededSince) < workloadsTimeout
}

// pauseAfter keeps hours of looks at thousands of held nodes, which take a while, from keeping a core busy.
func pauseAfter(lookStarted time.Time) time.Duration {
	return lo.Clamp(10*time.Since(lookStarted), lookInterval, maxLookInterval)
}
