package main

import (
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

// flipping names a pool of one node, and the PodDisruptionBudget that alone holds it.
const flipping = "flipping"

// stall has PodDisruptionBudgets hold every node.
func (b *bench) stall() {
	if b.baselineWithPods.peak == 0 {
		b.baselineWithPods = b.runBaseline()
	}
	pdb := b.addFlippingPool()
	relay := lo.Must(b.AddRelay(b.newUser()))
	r := b.startControllerAs(relay.User)
	defer r.Stop()

	// The controller's part is three minutes of counting requests, which leaves the machine to the plugin.
	together(b.pluginOnStall, func() {
		b.awaitAll(isStalled)
		b.whileStalled(r, pdb)
	})
	b.judgeLength("length of `explain` for a pool with 500 held pods", 100, b.runPlugin("explain", poolName(0)))
	b.note("a pass with every node held", "%s", r.medianPass(1, interval+time.Second))
	judgeShare(b.report, "peak memory with every node held", podsMemoryParts, r.peak(),
		theBaselineWithAim, b.baselineWithPods.peak)

	b.judgeOutage(r, "a broken connection", relay.Break)
	b.judgeOutage(r, "a restart of the API server", b.restartAPIServer)
	b.note("peak memory after those two", "%s", r.peak())
}

func isStalled(p fixtures.Pool) bool {
	return p.Rollout().State == v1.RolloutStalled && p.Rollout().LastStallCause == string(v1.HoldPodDisruptionBudget)
}

func (b *bench) addFlippingPool() *policyv1.PodDisruptionBudget {
	b.CreatePool(flipping, usualBudgets(), onNodeClass(poolName(0)))
	machine := cloudMachine(flipping, flipping)
	machine.Claim.Spec.NodeClassRef.Name = poolName(0)
	b.CreateMachine(machine)
	b.SetClaimCondition(flipping, karpv1.ConditionTypeDrifted, "NodePoolDrifted", time.Now())
	b.addPod(corev1.NamespaceDefault, flipping, flipping)
	pdb := b.addBlockingPDB(corev1.NamespaceDefault, flipping)
	b.setAllowed(pdb, 1, 0)
	return pdb
}

// whileStalled watches for two minutes, in which one PodDisruptionBudget flips and nothing else changes.
func (b *bench) whileStalled(r running, pdb *policyv1.PodDisruptionBudget) {
	// The events of the last writes may still be on their way.
	r.awaitQuiet()
	since, length := time.Now(), scaled(2*time.Minute, interval+2*time.Second)
	for flip, ticks := 1, time.Tick(3*time.Second); time.Since(since) < length; flip++ {
		b.setAllowed(pdb, 1, flip%2)
		<-ticks
	}
	ofFlipping, ofOthers := lo.FilterReject(b.statusWritesSince(r, since), func(write cluster.Request, _ int) bool {
		return nameOf(write) == flipping
	})
	b.showSome(ofOthers)
	perSecond := float64(len(b.requestsSince(r, since))) / time.Since(since).Seconds()
	b.judge("requests during a stall, once it is reported", "no write to a stalled pool, and one request a second",
		len(ofOthers) == 0 && perSecond <= 1, "%d writes, and %.2f a second with the watches", len(ofOthers), perSecond)
	b.judge("writes for a PodDisruptionBudget that flips every 3s for two minutes", "3", len(ofFlipping) <= 3,
		"%d", len(ofFlipping))
}

func (b *bench) judgeOutage(r running, outage string, cause func()) {
	since := time.Now()
	cause()
	var resumedFrom string
	Eventually(func() bool {
		requests := b.requestsSince(r, since)
		resumedFrom = lo.CoalesceOrEmpty(lo.Map(requests, func(request cluster.Request, _ int) string {
			return request.ResumedFrom("pods")
		})...)
		return resumedFrom != "" || countLists(requests, "pods") > 0
	}).WithPolling(time.Second).Should(BeTrue(), "the pods were not watched again")

	isTooOld := false
	if resumedFrom != "" {
		// A server that has just started may refuse to answer until its cache is filled.
		Eventually(func() (err error) {
			isTooOld, err = b.IsTooOldForPods(resumedFrom)
			return err
		}).Should(Succeed())
	}
	if isTooOld {
		b.awaitLists(r, since, "pods")
	}
	// A list that is not called for would come within the first steps of the back-off.
	time.Sleep(3 * time.Second)
	r.awaitQuiet()
	lists := countLists(b.requestsSince(r, since), "pods")
	b.judge("lists of all pods after "+outage, "none, or one if the resource version is too old",
		lists <= lo.Ternary(isTooOld, 1, 0), "%d, and it was %s", lists, lo.Ternary(isTooOld, "too old", "not too old"))
}
