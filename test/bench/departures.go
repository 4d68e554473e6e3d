package main

import (
	"time"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

const (
	departuresPerPool = nodesPerPool / 10
	// A short interval shows a delay that the default would hide.
	departuresInterval = 2 * time.Second
)

// departures has a tenth of the nodes go, first without recording and then with it.
func (b *bench) departures() {
	gone := b.loaded.pools * departuresPerPool
	b.erase(recordsFolder)
	var without time.Duration
	b.loseNodes("--history-retention=0", func(_ running, _ time.Time, late time.Duration) { without = late })

	b.loseNodes("--history-retention=1h", func(r running, since time.Time, with time.Duration) {
		var records []fixtures.Record
		within(3*interval, func() bool {
			records = b.Records("")
			return lo.CountBy(records, func(record fixtures.Record) bool { return record.EndTime != nil }) >= gone
		})
		r.awaitQuiet()
		recorded := lo.CountBy(records, func(record fixtures.Record) bool { return len(record.Workloads) > 0 })
		// A pass falls anywhere in its interval.
		b.judge("500 nodes go within a minute", "all recorded with their pods, and the status no later for it",
			recorded == gone && len(records) == gone && with <= without+departuresInterval,
			"%d recorded; the status is right after %s, and after %s without records", recorded, with, without)

		writes, reads := lo.FilterReject(b.extraRequestsSince(r, since), func(request cluster.Request, _ int) bool {
			return request.IsWrite()
		})
		// A write that meets a conflict may read its object again.
		reads = lo.Reject(reads, func(request cluster.Request, _ int) bool { return request.Verb == "get" })
		b.showSome(reads)
		ofRecords := lo.CountBy(writes, func(write cluster.Request) bool {
			return write.ObjectRef.Resource == "disruptionrecords"
		})
		b.judge("requests for a node that goes", "no list or watch of its own, and two writes",
			len(reads) == 0 && ofRecords <= 2*gone,
			"%d lists or watches in all, and %.1f writes for each", len(reads), float64(ofRecords)/float64(gone))
	})
}

// loseNodes deletes nodes under a new controller, and says how long after the last of them the status was right.
// Then it brings the nodes back.
func (b *bench) loseNodes(flag string, measure func(r running, since time.Time, late time.Duration)) {
	const first = nodesPerPool - departuresPerPool
	pools := b.loaded.pools
	eachNode := func(do func(node string)) {
		inParallel(0, pools*departuresPerPool, func(i int) { do(nodeName(i%pools, first+i/pools)) })
	}
	r := b.startController(flag, "--interval="+departuresInterval.String())
	defer inParallel(0, pools, func(pool int) { b.copyMachines(pool, first, nodesPerPool) })
	defer r.Stop()
	b.awaitAll(func(p fixtures.Pool) bool { return p.Disruption().Nodes == nodesPerPool })

	since := time.Now()
	eachNode(func(node string) {
		b.SetClaimCondition(node, karpv1.ConditionTypeDisruptionReason, "Underutilized", time.Now())
	})
	eachNode(b.DeleteMachine)
	ended := time.Now()
	b.progress("%d nodes went in %s", pools*departuresPerPool, short(ended.Sub(since)))
	b.awaitAll(func(p fixtures.Pool) bool { return p.Disruption().Nodes == first && p.Disruption().Disrupting == 0 })
	measure(r, since, short(lastFinished(b.statusWritesSince(r, since)).Sub(ended)))
}
