package main

import (
	"fmt"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

func (b *bench) editNodeClasses() {
	const shared = "shared"
	prefixCount := func(n int) string { return fmt.Sprintf("{ipPrefixCount: %d}", n) }
	isNotRolledOut := func(p fixtures.Pool) bool { return !isRolledOut(p) }
	useNodeClass := func(nameOf func(pool int) string) {
		inParallel(0, b.loaded.pools, func(i int) { b.EditPool(poolName(i), onNodeClass(nameOf(i))) })
	}
	b.addNodeClass(shared)
	r := b.startController()
	defer r.Stop()
	b.awaitAll(isRolledOut)

	// Each edit follows the last answer at once, which is the worst case for a pass a second.
	generations := make([]int64, scaled(20, 3))
	delay := p95(lo.Times(len(generations), func(i int) time.Duration {
		return lo.Duration(func() {
			generations[i] = b.EditEC2NodeClass(poolName(i), prefixCount(1))
			b.awaitPool(poolName(i), isNotRolledOut)
		})
	}))
	b.judge("from an edit of a NodeClass to `RolledOut` leaving True, p95", "1.5s", delay <= 1500*time.Millisecond,
		"%s", short(delay))
	for i, generation := range generations {
		b.resolve(poolName(i), generation, 0)
	}

	useNodeClass(func(int) string { return shared })
	defer useNodeClass(poolName)
	b.awaitAll(isRolledOut)
	b.judgeWrites("writes after edits of a NodeClass that all pools share", r, func() {
		// Each edit, and the provider's answer to it, invites another write within the interval.
		for edit := range 4 {
			generation := b.EditEC2NodeClass(shared, prefixCount(1+edit))
			time.Sleep(interval / 6)
			b.resolve(shared, generation, 0)
			time.Sleep(interval / 6)
		}
		b.awaitAll(isNotRolledOut)
	})
}
