package main

import (
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

// idle counts requests while kubelets report, at three times the rate of 5,000 real ones.
func (b *bench) idle(r running) {
	since, heartbeats := time.Now(), 0
	_, passes := r.meanPass(func() {
		b.rewriteNodeClasses()
		for ticks := time.Tick(20 * time.Millisecond); time.Since(since) < 2*interval+time.Second; heartbeats++ {
			<-ticks
			b.SetNodeReady(nodeName(heartbeats%b.nodes), corev1.ConditionTrue, since)
		}
	})
	requests := lo.CountBy(b.requestsSince(r, since), func(request cluster.Request) bool { return request.Verb != "watch" })
	report("requests while idle", "0", requests == 0, "%d in %d passes, %d updates of Nodes and %d of NodeClasses", requests, passes, heartbeats, 2*b.pools)
}

// rollout drifts every tenth node and replaces them, in five waves that each touch every pool.
func (b *bench) rollout(r running) {
	const waves = nodesPerPool / 10
	eachPool := func(wave int, do func(pool, node string)) {
		inParallel(0, b.pools, func(i int) { do(poolName(i), nodeName(i*nodesPerPool+wave)) })
	}
	started := time.Now()
	var ended time.Time
	_, passes := r.meanPass(func() {
		for wave := range waves {
			eachPool(wave, func(_, node string) {
				b.SetClaimCondition(node, karpv1.ConditionTypeDrifted, "NodePoolDrifted", started)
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
		ended = time.Now()
		b.awaitAll(func(p fixtures.Pool) bool {
			return p.Disruption().Nodes == nodesPerPool && p.Disruption().Drifted == 0 && p.Disruption().Disrupting == 0
		})
	})

	writes := b.statusWritesSince(r, started)
	last := lo.LatestBy(writes, func(write cluster.Request) time.Time { return write.Finished }).Finished
	most := lo.Max(lo.Values(lo.CountValuesBy(writes, func(write cluster.Request) string { return write.ObjectRef.Name })))
	intervals := int(last.Sub(started)/interval) + 1
	report("writes while 10% of nodes are replaced", "one a pool an interval", most <= intervals,
		"%d in all, at most %d to a pool in %d intervals (%d passes)", len(writes), most, intervals, passes)
	report("every pool right after that", "two intervals", last.Sub(ended) <= 2*interval, "%s", short(last.Sub(ended)))
}
