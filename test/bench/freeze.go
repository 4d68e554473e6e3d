package main

import (
	"fmt"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

// commonFreeze takes 1,000 pools across one edge of a schedule.
func (b *bench) commonFreeze() {
	const extraPrefix = "extra-"
	usual, pools := b.loaded.pools, 10*b.loaded.pools
	setBudgets := func(budgets string) { inParallel(0, usual, func(i int) { b.SetBudgets(poolName(i), budgets) }) }
	defer setBudgets(usualBudgets())
	defer b.erase(poolsFolder + extraPrefix)

	// Every pool must be reported first.
	budgets, edge := freezeAfter(scaled(4*interval, interval+2*time.Second))
	b.progress("loading %d pools that freeze in %s", pools, time.Until(edge).Round(time.Second))
	setBudgets(budgets)
	original := untypedPool(poolName(0))
	Expect(b.Client.Get(ctx, client.ObjectKeyFromObject(original), original)).To(Succeed())
	unstructured.RemoveNestedField(original.Object, "status")
	store(b, poolsFolder, lo.Times(pools-usual, func(i int) *unstructured.Unstructured {
		return copyAs(original, fmt.Sprint(extraPrefix, i))
	}))
	// The copies share resource versions, so a watch that was resumed among them would miss some.
	r := b.startController()
	defer r.Stop()
	// Looking at the pools would take processor time from the writes.
	b.awaitWritten(r, r.started, pools)
	b.awaitAll(func(fixtures.Pool) bool { return true })
	Expect(time.Now()).To(BeTemporally("<", edge), "the machine was too busy to be ready for the edge")

	time.Sleep(time.Until(edge))
	writes := b.awaitWritten(r, edge, pools)
	b.awaitAll(func(p fixtures.Pool) bool { return p.Disruption().BlockedSummary == "All" })
	r.awaitQuiet()
	events := 0
	within(interval, func() bool {
		events = b.freezeEventsSince(edge)
		return events >= pools
	})
	took := lastFinished(writes).Sub(edge)
	b.judge("1,000 pools enter a freeze at once", "all written in two intervals, and no event lost",
		took <= 2*interval && events == pools,
		"%s, %d at a time, with %d events", short(took), mostAtOnce(writes), events)
	b.note("peak memory with those pools", "%s", r.peak())
}

// awaitWritten waits until so many pools have been written, and returns the first write to each.
func (b *bench) awaitWritten(r running, since time.Time, pools int) (writes []cluster.Request) {
	Eventually(func() int {
		writes = lo.UniqBy(b.statusWritesSince(r, since), nameOf)
		return len(writes)
	}).WithPolling(2*time.Second).Should(Equal(pools), "not every pool was written")
	return writes
}

func (b *bench) freezeEventsSince(edge time.Time) int {
	var events corev1.EventList
	Expect(b.Client.List(ctx, &events, client.MatchingFields{"reason": v1.EventZeroDisruptionsAllowed})).To(Succeed())
	return lo.CountBy(events.Items, func(event corev1.Event) bool { return !event.CreationTimestamp.Time.Before(edge) })
}

func mostAtOnce(requests []cluster.Request) int {
	return lo.Max(lo.Map(requests, func(request cluster.Request, _ int) int {
		return lo.CountBy(requests, func(other cluster.Request) bool {
			return !other.Received.After(request.Received) && other.Finished.After(request.Received)
		})
	}))
}

// within waits for something whose absence is a missed target, and no failure of the measurement.
func within(limit time.Duration, isDone func() bool) {
	for started := time.Now(); !isDone() && time.Since(started) < limit; {
		time.Sleep(time.Second)
	}
}
