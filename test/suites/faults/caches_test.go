package faults_test

import (
	"net/http"

	. "github.com/onsi/gomega"

	"github.com/disruptionstatus/disruption-status/test/internal/faults"
)

var watched = []string{faults.NodePools, faults.NodeClaims, faults.Nodes}

func cacheFaults() []fault {
	all := []fault{
		{"a server without streaming lists", plainLists},
		{"watches that are cut, throttled and refused", midway(failingWatches)},
		{"a watch that opens and fails at once", midway(interruptedWatch)},
		{"a server that forbids everything while it starts", startingServer},
		{"a retry that falls into a gap between watches", midway(retryInGap)},
		{"a proxy that drops the closing bookmark of streaming lists", droppedBookmarks},
	}
	for _, resource := range watched {
		all = append(all,
			fault{"a slow first list of " + resource, func(t *trial) { slowFirstList(t, resource) }},
			fault{"a lagging cache of " + resource, midway(func(t *trial) { laggingCache(t, resource) })},
			fault{"an expired watch of " + resource, midway(func(t *trial) { expiredWatch(t, resource) })},
		)
	}
	return all
}

func slowFirstList(t *trial, resource string) {
	lag := t.Lag(resource)
	lag.HoldLists()
	t.start()
	t.Eventually(lag.Held).Should(BeNumerically(">", 0))
	t.Consistently(t.Writes, aPass).WithArguments(t.web).Should(BeEmpty(), "a write came before the caches had synced")
	lag.End()
	t.settle()
	t.applyAll()
}

// missRest applies the remaining rounds, and keeps what they do to a resource from the controller.
func (t *trial) missRest(resource string) *faults.Lag {
	lag := t.Lag(resource)
	t.applyAll()
	t.Eventually(lag.Held).ShouldNot(BeZero())
	return lag
}

func laggingCache(t *trial, resource string) {
	lag := t.missRest(resource)
	t.Eventually(t.Quiet).Should(BeNumerically(">", 2*aPass), "the writes do not come to rest")
	lag.End()
}

// expire ends a lagging watch for good, and returns once the next list is under way, and held back too.
func (t *trial) expire(resource string, lag *faults.Lag) {
	lag.HoldLists()
	t.Inject(faults.Resumption(resource), faults.Expire)
	before := lag.Held()
	t.Cut(resource)
	t.Eventually(lag.Held).Should(BeNumerically(">", before))
}

func (t *trial) expectNoNewGeneration(pool string) {
	t.touch(pool)
	t.Consistently(func() int64 { return t.written(pool).Generation }, aPass).
		Should(BeNumerically("<", t.generations[pool]), "a status from a cache that is known to be stale")
}

func expiredWatch(t *trial, resource string) {
	lag := t.missRest(resource)
	t.expire(resource, lag)
	t.expectNoNewGeneration(t.web)
	lag.End()
}

func retryInGap(t *trial) {
	gate := make(chan struct{})
	lag := t.missRest(faults.Nodes)
	write := t.Inject(faults.StatusWriteOf(t.web), faults.Hold(gate))
	t.touch(t.web)
	t.await(write)
	t.expire(faults.Nodes, lag)
	t.touch(t.web)
	close(gate)
	t.expectNoNewGeneration(t.web)
	lag.End()
}

func interruptedWatch(t *trial) {
	lag := t.missRest(faults.Nodes)
	rule := t.InjectAlways(faults.Resumption(faults.Nodes), faults.Interrupt)
	t.Cut(faults.Nodes)
	lag.End()
	t.Eventually(rule.Hits).Should(BeNumerically(">", 1))
	t.expectNoNewGeneration(t.web)
	rule.Lift()
}

// startingServer must cost neither the first event nor the watch of the CRD.
func startingServer(t *trial) {
	forbid := faults.Refuse(http.StatusForbidden)
	event := t.Inject(faults.EventWrite, faults.Refuse(http.StatusServiceUnavailable), forbid, forbid)
	t.start()
	t.await(event)
	t.Inject(faults.StatusWrite, forbid, forbid)
	t.play(2)
	for _, resource := range append(watched, faults.CRDs) {
		t.Inject(faults.Read(resource), forbid, forbid, forbid, (*faults.Call).Forward)
		t.Cut(resource)
	}
	t.playAll()
	t.Expect(t.logged("RBAC")+t.logged("cannot write")).To(BeZero(), "a passing 403 was believed")
}

// blackHole leaves a watch open that will never deliver anything, as happens over HTTP/1.1.
var blackHole = fault{"a connection that is black-holed", func(t *trial) {
	t.start()
	t.settle()
	lag := t.missRest(faults.Nodes)
	lag.HoldLists()
	t.Eventually(t.logged).WithArguments("the API server does not answer").Should(Equal(1))
	t.expectNoNewGeneration(t.web)
	lag.End()
}}

func droppedBookmarks(t *trial) {
	for _, resource := range append(watched, faults.CRDs) {
		t.InjectAlways(faults.StreamingList(resource), faults.DropBookmarks)
	}
	t.start()
}

// throttledWatch must start first, since a process exports only its first controller's metrics.
var throttledWatch = fault{"a watch that keeps ending with a 429, which it logs once and shows in a gauge", func(t *trial) {
	isUp := func(resource string) float64 { return metric("watch_up", resource).GetGauge().GetValue() }
	t.start()
	t.settle()
	t.Expect(isUp(faults.Nodes)).To(Equal(1.0))
	rule := t.InjectAlways(faults.Read(faults.Nodes), faults.Interrupt)
	t.Cut(faults.Nodes)
	t.applyAll()
	t.Eventually(isUp).WithArguments(faults.Nodes).Should(BeZero())
	t.Expect(isUp(faults.NodePools)).To(Equal(1.0))
	t.Eventually(rule.Hits).Should(BeNumerically(">", rule.Hits()))
	rule.Lift()
	t.Eventually(isUp).WithArguments(faults.Nodes).Should(Equal(1.0))
	t.Expect(t.logged("cannot watch, so")).To(Equal(1))
}}

func plainLists(t *trial) {
	for _, resource := range append(watched, faults.CRDs) {
		t.InjectAlways(faults.StreamingList(resource), faults.Refuse(http.StatusUnprocessableEntity))
	}
	t.start()
	t.play(2)
	lag := t.missRest(faults.Nodes)
	t.Inject(faults.Resumption(faults.Nodes), faults.Expire)
	t.Cut(faults.Nodes)
	t.settle()
	lag.End()
}

func failingWatches(t *trial) {
	t.Inject(faults.Resumption(faults.NodePools), faults.Throttle)
	t.Inject(faults.Resumption(faults.NodeClaims), faults.Refuse(http.StatusTooManyRequests))
	t.Inject(faults.Resumption(faults.Nodes), faults.Refuse(http.StatusInternalServerError))
	for _, resource := range watched {
		t.Cut(resource)
	}
}
