package holds_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/controller"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

// These causes stop the whole cluster or have thresholds of many minutes, so they take turns.
var _ = Describe("on a clock that jumps, beside the real Karpenter, the status", Ordered, ContinueOnFailure, func() {
	if *isLong {
		return
	}
	var clock *fixtures.Clock
	// await lets the controller's time run ahead, up to a lead over Karpenter's, until the pool matches.
	await := func(pool string, lead time.Duration, matchers ...OmegaMatcher) {
		GinkgoHelper()
		Eventually(func() fixtures.Pool {
			if ahead := time.Until(clock.Now()); ahead < lead {
				clock.Set(time.Now().Add(min(lead, ahead+20*time.Second)))
			}
			return env.Pool(pool)
		}, time.Minute, 400*time.Millisecond).Should(And(matchers...))
	}
	atClock := func() string { return "--at=" + clock.Now().UTC().Format(time.RFC3339) }

	BeforeEach(func() {
		clock = &fixtures.Clock{}
		suite.EmbedController(env.ControllerUser().Config, controller.WithInterval(time.Second), controller.WithClock(clock))
	})
	pools := []string{"no-karpenter", "harmless", "unlaunched", "bad-node"}
	BeforeAll(func() {
		for _, pool := range pools {
			launch(pool, one, "", 1)
		}
	})
	JustBeforeEach(func() {
		for ; len(pools) > 0; pools = pools[1:] {
			awaitNodes(pools[0], 1)
		}
	})

	It("names KarpenterInactive, and keeps the gate shut for the edit that drifts and no other", func() {
		old := claimNames("no-karpenter")
		env.KillKarpenter()
		env.Drift("no-karpenter")
		env.EditPool("harmless", "{weight: 10}")
		kubectl("wait", "nodepool/harmless", "--for=condition=RolledOut", "--timeout=1m")
		Expect(env.Kubectl("wait", "nodepool/no-karpenter", "--for=condition=RolledOut", "--timeout=3s")).Error().To(MatchError(ContainSubstring("timed out")))

		await("no-karpenter", 4*time.Minute, isHeldFirstBy(v1.HoldKarpenterInactive), isStalledOn(string(v1.HoldKarpenterInactive)))
		Expect(env.Pool("harmless").Rollout().State).To(Equal(v1.RolloutComplete))
		expectPluginNames("no-karpenter", atClock())

		Expect(env.StartKarpenter()).To(Succeed())
		expectComplete("no-karpenter", old)
		Expect(rolloutEvents("harmless")).To(BeEmpty())
	})

	It("names NodeClaimNotLaunched for a NodeClaim of another pool", func() {
		old := claimNames("unlaunched")
		apply(`{apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: no-such-type, labels: {karpenter.sh/nodepool: harmless}}, spec: {
			nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: default},
			requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [no-such-type]}]}}`)
		kubectl("wait", "nodeclaim/no-such-type", "--for=condition=Launched=Unknown", "--timeout=1m")
		env.Drift("unlaunched")
		Eventually(env.Poll("unlaunched")).Should(HaveField("Disruption().Drifted", BeEquivalentTo(1)))
		// Karpenter looks for work every ten seconds.
		Consistently(env.Poll("unlaunched"), 12*time.Second).Should(HaveField("Disruption().Disrupting", BeZero()))

		await("unlaunched", 8*time.Minute, isStalledOn(string(v1.HoldNodeClaimNotLaunched)),
			isHeldFirstBy(v1.HoldNodeClaimNotLaunched, HaveField("Objects", ConsistOf("no-such-type"))))
		expectPluginNames("unlaunched", atClock())

		kubectl("delete", "nodeclaim", "no-such-type")
		expectComplete("unlaunched", old)
	})

	It("names ReplacementNotReady for a new node that does not initialize", func() {
		old := claimNames("bad-node")
		env.DriftAndHold("bad-node")
		Eventually(env.Nodes).WithArguments("bad-node").Should(HaveLen(2))

		await("bad-node", 6*time.Minute, HaveField("Rollout().State", v1.RolloutProgressing),
			isHeldFirstBy(v1.HoldReplacementNotReady, HaveField("Lasting", false)))
		await("bad-node", 13*time.Minute, isStalledOn(string(v1.HoldReplacementNotReady)))
		expectPluginNames("bad-node", atClock())

		kubectl("taint", "node", "-l", "karpenter.sh/nodepool=bad-node,!karpenter.sh/initialized", "test.invalid/hold-")
		expectComplete("bad-node", old)
	})
})
