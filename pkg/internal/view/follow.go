package view

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/disruptionstatus/disruption-status/pkg/internal/cluster"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	// lookInterval is how often the caches are looked at, which makes no request.
	lookInterval    = 200 * time.Millisecond
	maxLookInterval = 2 * time.Second
	// workloadsTimeout is how long a verdict is put off for the workloads that bear on it.
	workloadsTimeout = 10 * time.Second
)

// follower keeps a view of the cluster current. It is the one loop of the commands that watch.
type follower struct {
	*reading
	now func() time.Time
	// needsWorkloads tells whether they bear on what is asked of a pool.
	needsWorkloads func(fleet.Pool) bool
	// nodeClassesTimeout is for how long, from the first reading, a verdict is put off while an edit may be missed.
	nodeClassesTimeout time.Duration

	watches sync.WaitGroup
	states  fleet.States
	// currentSince is when the cluster had first been read, and workloadsSince when they were first needed.
	currentSince, workloadsSince time.Time
}

// look is what one turn of the loop has found.
type look struct {
	// outage is why the cluster cannot be watched, once that has lasted.
	outage error
	// isCurrent is false while the watches catch up, since an old view must not release a pipeline.
	isCurrent bool
	// all and selected are the pools, which may come and go. They are there if the look is current.
	all, selected []*snapshot.Pool
	// view is nil until all that bears on the verdicts has been read. assessed has the verdicts, even before that.
	view     *fleet.View
	assessed []fleet.Pool
}

func (l *Loader) newFollower(leases Need) *follower {
	r := &reading{Loader: l, Result: &Result{}, needs: Needs{Leases: leases}}
	return &follower{reading: r, states: fleet.States{}}
}

// follow hands each look to the function, until that is done or the context ends.
func (f *follower) follow(ctx context.Context, take func(look) (isDone bool, err error)) error {
	defer f.watches.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if err := f.start(ctx); err != nil {
		return err
	}
	for pause := lookInterval; ; {
		select {
		case <-ctx.Done():
			return errors.Join(context.Cause(ctx), f.cache.Trouble())
		case <-time.After(pause):
		}
		started := time.Now()
		found := f.look(ctx)
		if apierrors.IsForbidden(found.outage) {
			return found.outage
		}
		if isDone, err := take(found); isDone || err != nil {
			return err
		}
		// Hours of looks at thousands of held nodes, which take a while, must not keep a core busy.
		pause = lo.Clamp(10*time.Since(started), lookInterval, maxLookInterval)
	}
}

func (f *follower) start(ctx context.Context) error {
	// A watch would retry for ever, where a wrong name or address should fail at once.
	if err := f.readSelectedPools(ctx); err != nil {
		return err
	}
	needs := cluster.Needs{Pools: true, Nodes: true, NodeClasses: true}
	// A user who may not read the Lease trusts RolledOut as far as the NodeClaims agree.
	needs.Leases = f.needs.Leases != NotNeeded && f.readLeases(ctx) == nil
	if f.needs.Leases != NotNeeded {
		f.readMoves(ctx)
	}
	f.watches.Go(func() { f.cache.Follow(ctx, needs) })
	return nil
}

func (f *follower) look(ctx context.Context) look {
	if err := f.cache.Err(); err != nil || !f.cache.IsCurrent() {
		return look{outage: err}
	}
	f.currentSince = cmp.Or(f.currentSince, time.Now())
	found := look{isCurrent: true, all: f.withGonePools(f.sortedPools())}
	found.selected = f.Selection.filter(found.all)
	mayMissEdit := slices.ContainsFunc(existing(found.selected), f.cache.NodeClasses.MayMissEdit)
	if mayMissEdit && time.Since(f.currentSince) < f.nodeClassesTimeout {
		return found
	}
	view := f.view(found.all, found.selected)
	found.assessed = view.Assess()
	if slices.ContainsFunc(found.assessed, f.needsWorkloads) && view.Workloads.IsLoading() {
		f.followWorkloads(ctx)
		if time.Since(f.workloadsSince) < workloadsTimeout {
			return found
		}
	}
	found.view = &view
	return found
}

func (f *follower) view(all, selected []*snapshot.Pool) (view fleet.View) {
	view.Pools, view.Others = f.split(all, selected, f.counted)
	view.Leases, _ = f.cache.Leases()
	view.Workloads = f.cache.Workloads()
	view.Unread = failed(view.Workloads)
	view.At = f.now()
	view.ReadTime, view.States, view.Recorded = view.At, f.states, f.Recorded
	return view
}

// followWorkloads starts their watches the first time. Until then, a large cluster is spared the list of all its pods.
func (f *follower) followWorkloads(ctx context.Context) {
	if f.workloadsSince.IsZero() {
		f.workloadsSince = time.Now()
		f.watches.Go(func() { f.cache.Follow(ctx, cluster.Needs{Pods: true, Events: true}) })
	}
}
