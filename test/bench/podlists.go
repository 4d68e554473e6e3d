package main

import (
	"fmt"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

func (b *bench) podListsSince(r running, since time.Time) int {
	return lo.CountBy(b.requestsSince(r, since), func(request cluster.Request) bool { return request.ListsAll("pods") })
}

// driftOneByOne has a node drift every 100 seconds while other work goes on, and at least twice. So it takes
// no time of its own in a whole run. pkg/internal/observe goes beyond ten minutes, on a simulated clock.
func (b *bench) driftOneByOne(work func()) {
	const period = 100 * time.Second
	r := b.startController("--interval=2s")
	defer r.Stop()
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	started, ticks := time.Now(), time.Tick(period)
	b.driftBriefly(r)
	drifts := 1
	for isDone := false; !isDone || drifts < 2; {
		select {
		case <-done:
			isDone, done = true, nil
		case <-ticks:
			b.driftBriefly(r)
			drifts++
		}
	}
	lists := b.podListsSince(r, started)
	report("lists of all pods, one node drifts every 100s", "at most 1 in ten minutes", lists == 1, "%d for %d drifts in %s", lists, drifts, time.Since(started).Round(time.Second))
}

// driftBriefly marks a node Drifted until the controller has seen that. The node must stay, for its pods.
func (b *bench) driftBriefly(r running) {
	// The first of each pool's nodes have been replaced by now.
	pool, claim := poolName(0), fixtures.NewMachine("", nodeName(nodesPerPool-1)).Claim
	outdated := func() int32 { return b.Pool(pool).Rollout().Outdated }
	Expect(b.Client.Get(ctx, client.ObjectKeyFromObject(claim), claim)).To(Succeed())
	unmark := client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, `[{"op": "remove", "path": "/status/conditions/%d"}]`, len(claim.Status.Conditions)))
	b.SetClaimCondition(claim.Name, karpv1.ConditionTypeDrifted, "NodePoolDrifted", time.Now())
	Eventually(outdated).Should(BeEquivalentTo(1))
	Eventually(b.podListsSince).WithArguments(r, time.Time{}).WithPolling(time.Second).ShouldNot(BeZero())
	Expect(b.Client.Status().Patch(ctx, claim, unmark)).To(Succeed())
	Eventually(outdated).Should(BeZero())
}

// outagesInStall counts the lists of all pods after a broken connection, and after a restart of the API server.
func (b *bench) outagesInStall(r running) {
	const target = "0, unless the resource version is too old"
	for _, outage := range []struct {
		name  string
		cause func()
	}{
		{"a broken connection", r.relay.Break},
		{"a restart of the API server", func() {
			Expect(b.StopAPIServer()).To(Succeed())
			Expect(b.StartAPIServer()).To(Succeed())
		}},
	} {
		since := time.Now()
		outage.cause()
		var resumedFrom string
		Eventually(func() bool {
			requests := b.requestsSince(r, since)
			resumedFrom = lo.CoalesceOrEmpty(lo.Map(requests, func(request cluster.Request, _ int) string { return request.ResumedFrom("pods") })...)
			return resumedFrom != "" || b.podListsSince(r, since) > 0
		}).WithPolling(time.Second).Should(BeTrue())
		isTooOld := resumedFrom != "" && lo.Must(b.IsTooOldForPods(resumedFrom))
		if isTooOld {
			Eventually(b.podListsSince).WithArguments(r, since).WithPolling(time.Second).ShouldNot(BeZero())
		}
		// A list that is not called for would come within the first steps of the back-off.
		time.Sleep(5 * time.Second)
		lists := b.podListsSince(r, since)
		report("lists of all pods after "+outage.name, target, lists <= lo.Ternary(isTooOld, 1, 0), "%d, and the version was %s", lists, lo.Ternary(isTooOld, "too old", "not too old"))
	}
}
