package main

import (
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

const updatesPerSecond = 200

// busyPods has the controller and the baseline watch the same updates, side by side. No node is outdated.
func (b *bench) busyPods() {
	r := b.startController("--leader-elect", "--leader-election-namespace=default")
	defer r.Stop()
	b.awaitAll(isRolledOut)
	b.awaitEndOfJudging()
	cache, figures := b.startBaseline()
	defer cache.Kill()
	b.baselineWithPods = figures
	cache.awaitQuiet()

	// Go collects a large, slowly changing heap every two minutes. A shorter time would hit or miss that by chance.
	length := scaled(2*time.Minute, 2*interval)
	b.progress("updating %d pods a second for %s", updatesPerSecond, length)
	since, ourStart, theirStart := time.Now(), r.cpu(), cache.cpu()
	var took, pass time.Duration
	together(func() {
		b.updatePods(length)
		took = time.Since(since)
	}, func() {
		pass = r.medianPass(int(length/interval), interval)
	})
	ours, theirs := r.cpu()-ourStart, cache.cpu()-theirStart

	// A machine that cannot keep up the rate does not show that the target is met.
	rate := updatesPerSecond * ratio(length, took)
	b.judge("CPU time while 200 pods a second get a status update", "no more than the baseline's; the aim is half",
		ours <= theirs && rate >= 0.95*updatesPerSecond, "%.1f%% of a core, %.2f times %.1f%%, at %.0f a second",
		100*ratio(ours, took), ratio(ours, theirs), 100*ratio(theirs, took), rate)
	extra := b.extraRequestsSince(r, since)
	b.showSome(extra)
	b.judge("writes and other requests in that time", "none but the watches and the Lease", len(extra) == 0,
		"%d", len(extra))
	judgeShare(b.report, "a pass with no outdated node", 10, pass, theBaseline, figures.pass)
	judgeShare(b.report, "peak memory with 50,000 pods and no outdated node", podsMemoryParts, r.peak(),
		theBaselineWithAim, figures.peak)
}

// awaitEndOfJudging lets the five minutes pass in which the pods of an earlier measurement's rollout are still followed.
func (b *bench) awaitEndOfJudging() {
	var until time.Time
	b.awaitAll(func(p fixtures.Pool) bool {
		until = lo.Latest(until, lo.FromPtr(lo.FromPtr(p.Rollout().Workloads).JudgeUntilTime).Time)
		return true
	})
	if left := time.Until(until.Add(interval)); left > 0 {
		b.progress("waiting %s for the end of the last rollout's checks", short(left))
		time.Sleep(left)
	}
}

// updatePods has pods all over the cluster turn unready, and ready again a second later.
func (b *bench) updatePods(length time.Duration) {
	pools := b.loaded.pools
	atRate(updatesPerSecond*int(length.Seconds()), length, func(i int) {
		second := i / updatesPerSecond
		n := second/2*updatesPerSecond + i%updatesPerSecond
		pod := b.replica(n%pools, n/pools%appsPerPool, n/pools/appsPerPool%nodesPerPool)
		setReady(pod, second%2 == 1)
		b.transact(put(podsFolder, pod))
	})
}
