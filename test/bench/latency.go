package main

import (
	"fmt"
	"sync"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

// latency runs with an interval of an hour, so that no regular pass helps. Each edit follows the last answer at
// once, which is the worst case for a pass a second.
func (b *bench) latency() {
	r := b.startController("--interval=1h")
	defer r.Stop()
	budgeted, templated, frozen := poolName(0), poolName(1), poolName(2)
	defer b.SetBudgets(budgeted, usualBudgets())
	defer b.EditPool(templated, "{template: {spec: {requirements: []}}}")
	defer b.SetBudgets(frozen, usualBudgets())

	// A schedule has its edges at whole minutes. The edits fill the wait, and pause for the edge.
	budgets, edge := freezeAfter(5 * time.Second)
	b.SetBudgets(frozen, budgets)
	b.awaitPool(frozen, fixtures.Pool.IsCurrent)
	edgeLatency := sync.OnceValue(func() time.Duration {
		time.Sleep(time.Until(edge))
		b.awaitPool(frozen, func(p fixtures.Pool) bool { return p.Condition().Reason == string(v1.StateZeroBudget) })
		return time.Since(edge)
	})
	timeEdit := func(edit func()) time.Duration {
		if time.Until(edge) < 4*time.Second {
			edgeLatency()
		}
		return lo.Duration(edit)
	}

	const target = "under a quarter of the default interval"
	delay := p95(lo.Times(scaled(20, 3), func(i int) time.Duration {
		return timeEdit(func() {
			b.SetBudgets(budgeted, fmt.Sprintf(`[{nodes: "%d"}]`, i%2))
			b.awaitPool(budgeted, fixtures.Pool.IsCurrent)
		})
	}))
	b.judge("from an edit of the budgets to `DisruptionBlocked`, p95", target, delay < interval/4, "%s", short(delay))

	delay = p95(lo.Times(scaled(20, 3), func(i int) time.Duration {
		return timeEdit(func() {
			const patch = "{template: {spec: {requirements: [{key: revision, operator: In, values: [r%d]}]}}}"
			b.EditPool(templated, fmt.Sprintf(patch, i))
			b.awaitPool(templated, func(p fixtures.Pool) bool { return p.RolledOut().Status == metav1.ConditionFalse })
		})
	}))
	b.judge("from an edit of the template to `RolledOut=False`, p95", target, delay < interval/4, "%s", short(delay))

	delay = edgeLatency()
	b.judge("from the edge of a schedule to `DisruptionBlocked`", "3s", delay <= 3*time.Second, "%s", short(delay))
}

// awaitPool returns as soon as the pool is current and passes the check.
func (b *bench) awaitPool(name string, check func(fixtures.Pool) bool) {
	Eventually(b.Pool).WithArguments(name).WithTimeout(time.Minute).WithPolling(10 * time.Millisecond).
		Should(And(Satisfy(fixtures.Pool.IsCurrent), Satisfy(check)))
}
