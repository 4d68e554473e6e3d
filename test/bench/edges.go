package main

import (
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

// freezeAfter returns budgets that freeze at the first whole minute after the given delay.
func freezeAfter(delay time.Duration) (budgets string, edge time.Time) {
	edge = time.Now().UTC().Add(delay + time.Minute).Truncate(time.Minute)
	return fmt.Sprintf(`[{nodes: "20%%"}, {nodes: "0", schedule: "%d %d * * *", duration: 1h}]`, edge.Minute(), edge.Hour()), edge
}

// latency runs with an interval of an hour, so that no regular pass helps.
func (b *bench) latency() {
	r := b.startController("--interval=1h")
	defer r.Stop()
	pool := poolName(0)
	read := func() fixtures.Pool { return b.Pool(pool) }

	// Each edit follows the last answer at once, which is the worst case for a pass a second.
	p95 := func(edit func(i int), answer func(fixtures.Pool) bool) time.Duration {
		delays := lo.Times(20, func(i int) time.Duration {
			return lo.Duration(func() {
				edit(i)
				Eventually(read).WithPolling(10 * time.Millisecond).Should(And(Satisfy(fixtures.Pool.IsCurrent), Satisfy(answer)))
			})
		})
		slices.Sort(delays)
		return delays[len(delays)*95/100-1]
	}
	toBlocked := p95(func(i int) { b.SetBudgets(pool, fmt.Sprintf(`[{nodes: "%d"}]`, i%2)) }, fixtures.Pool.IsCurrent)
	report("from an edit to the condition, p95", "under a quarter of the default interval", toBlocked < interval/4, "%s", short(toBlocked))
	toRolledOut := p95(
		func(i int) {
			b.EditPool(pool, fmt.Sprintf("{template: {spec: {requirements: [{key: revision, operator: In, values: [r%d]}]}}}", i))
		},
		func(p fixtures.Pool) bool { return p.RolledOut().Status == metav1.ConditionFalse },
	)
	report("from a template edit to RolledOut=False, p95", "under a quarter of the default interval", toRolledOut < interval/4, "%s", short(toRolledOut))
	b.EditPool(pool, "{template: {spec: {requirements: []}}}")

	budgets, edge := freezeAfter(3 * time.Second)
	b.SetBudgets(pool, budgets)
	time.Sleep(time.Until(edge))
	Eventually(read).WithPolling(10 * time.Millisecond).Should(HaveField("Condition().Reason", string(v1.StateZeroBudget)))
	late := time.Since(edge)
	report("from a schedule edge to the condition", "3s", late <= 3*time.Second, "%s", short(late))
}

// commonEdge takes 1,000 pools across one schedule edge.
func (b *bench) commonEdge(r running) {
	const pools = 1000
	// Every pool must be created and reported first.
	budgets, edge := freezeAfter(interval + 4*pools*b.poolCost)
	progress("loading %d pools that freeze in %s", pools, time.Until(edge).Round(time.Second))
	inParallel(0, b.pools, func(i int) { b.SetBudgets(poolName(i), budgets) })
	inParallel(b.pools, pools, func(i int) { b.CreatePool(poolName(i), budgets, onNodeClass(poolName(0))) })
	b.pools = pools
	b.awaitAll(func(fixtures.Pool) bool { return true })
	Expect(time.Now()).To(BeTemporally("<", edge), "the machine was too busy to be ready for the edge")

	// Looking earlier would take processor time from the writes.
	time.Sleep(time.Until(edge.Add(2 * interval)))
	b.awaitAll(func(p fixtures.Pool) bool { return p.Disruption().BlockedSummary == "All" })
	peak := peakMiB(r.PID())
	r.Stop()

	writes := b.statusWritesSince(r, edge)
	last := lo.LatestBy(writes, func(write cluster.Request) time.Time { return write.Finished }).Finished.Sub(edge)
	atOnce := lo.Max(lo.Map(writes, func(write cluster.Request, _ int) int {
		return lo.CountBy(writes, func(other cluster.Request) bool {
			return !other.Received.After(write.Received) && other.Finished.After(write.Received)
		})
	}))
	events := lo.CountBy(b.requestsSince(r, edge), func(request cluster.Request) bool {
		return request.ObjectRef.Resource == "events" && request.Status.Code == 201
	})
	report("1,000 pools cross one edge", "two intervals, no event lost", last <= 2*interval && events == pools,
		"%d writes in %s, at most %d at once in the server's log, %d events", len(writes), short(last), atOnce, events)
	progress("%d pools, %d nodes: %.1f MiB", b.pools, b.nodes, peak)

	b.pools = b.nodes / nodesPerPool
	inParallel(b.pools, pools, func(i int) { b.DeletePool(poolName(i)) })
	inParallel(0, b.pools, func(i int) { b.SetBudgets(poolName(i), usualBudgets()) })
}
