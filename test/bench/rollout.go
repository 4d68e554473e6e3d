package main

import (
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

// lifeWithNoPods takes one controller through start-up, a rest, a rollout and a restart of the API server.
func (b *bench) lifeWithNoPods() {
	r := b.startController()
	defer r.Stop()
	b.awaitAll(isRolledOut)
	b.idle(r)

	var ended time.Time
	b.judgeWrites("writes while 10% of the nodes are replaced", r, func() {
		ended = b.replaceNodes()
		b.awaitAll(func(p fixtures.Pool) bool {
			status := p.Disruption()
			return status.Nodes == nodesPerPool && status.Drifted == 0 && status.Disrupting == 0
		})
	})
	late := lastFinished(b.statusWritesSince(r, r.started)).Sub(ended)
	b.judge("from then until every pool is right", "two intervals", late <= 2*interval, "%s", short(late))

	// The new watch cache is too young for the old watches, so the controller lists again.
	since := time.Now()
	b.restartAPIServer()
	b.awaitLists(r, since, "nodes", "nodeclaims", "nodepools")
	b.awaitAll(isRolledOut)
	// The chart's metrics are part of its memory.
	r.passes()
	peak := r.peak()
	r.Stop()
	// The baseline's peak moves by a tenth with the moments at which Go collects.
	theirs := lo.Times(5, func(int) mebibytes { return b.runBaseline().peak })
	b.progress("five baselines took %v", theirs)
	judgeShare(b.report, "peak memory with no pods", 7.5, peak, theBaseline, median(theirs))
}

// idle counts requests while kubelets report at three times the rate of 5,000 real ones, and the provider
// rewrites the status of every NodeClass twice.
func (b *bench) idle(r running) {
	const length = interval + 2*time.Second
	since, pools := time.Now(), b.loaded.pools
	together(func() {
		atRate(2*pools, length/2, func(i int) { b.resolve(poolName(i%pools), 1, 1+i/pools) })
	}, func() {
		atRate(int(50*length.Seconds()), length, func(i int) {
			b.SetNodeReady(nodeName(i%pools, i/pools%nodesPerPool), corev1.ConditionTrue, since)
		})
	})
	// A write for the last of these would come with the next pass.
	before := r.passes().count
	Eventually(func() int { return r.passes().count }).WithPolling(time.Second).Should(BeNumerically(">", before))
	extra := b.extraRequestsSince(r, since)
	b.showSome(extra)
	b.judge("requests while Nodes and NodeClasses get status updates", "none but the watches", len(extra) == 0,
		"%d", len(extra))
}

// atRate spreads so many calls evenly over a time, and catches up if it falls behind.
func atRate(calls int, length time.Duration, do func(i int)) {
	started := time.Now()
	inParallel(0, calls, func(i int) {
		time.Sleep(time.Until(started.Add(length * time.Duration(i) / time.Duration(calls))))
		do(i)
	})
}

// replaceNodes drifts every tenth node and replaces them, in five waves that each touch every pool.
func (b *bench) replaceNodes() (ended time.Time) {
	const waves = nodesPerPool / 10
	eachPool := func(wave int, do func(pool, node string)) {
		inParallel(0, b.loaded.pools, func(pool int) { do(poolName(pool), nodeName(pool, wave)) })
	}
	for wave := range waves {
		eachPool(wave, func(_, node string) {
			b.SetClaimCondition(node, karpv1.ConditionTypeDrifted, "NodePoolDrifted", time.Now())
		})
	}
	for wave := range waves {
		eachPool(wave, func(pool, node string) {
			b.SetClaimCondition(node, karpv1.ConditionTypeDisruptionReason, "Drifted", time.Now())
			b.CreateMachine(cloudMachine(pool, node+"-next"))
		})
		time.Sleep(interval / 4)
		eachPool(wave, func(_, node string) { b.DeleteMachine(node) })
	}
	return time.Now()
}

func (b *bench) restartAPIServer() {
	b.progress("restarting the API server")
	Expect(b.StopAPIServer()).To(Succeed())
	Expect(b.StartAPIServer()).To(Succeed())
}
