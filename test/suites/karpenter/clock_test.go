package karpenter_test

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/controller"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

// usualLead passes the minute before Stalled, and the two before a hold that is not lasting is listed.
const usualLead = 4 * time.Minute

var clock = &fixtures.Clock{}

func launchClockPools() {
	for _, pool := range []string{"no-karpenter", "harmless", "unlaunched", "bad-node"} {
		launch(pool, one, "", 1)
	}
}

// awaitAhead lets the controller's time run ahead, up to a lead over Karpenter's, until the pool matches.
func awaitAhead(pool string, lead time.Duration, matchers ...OmegaMatcher) {
	GinkgoHelper()
	var step time.Duration
	Eventually(func() fixtures.Pool {
		if ahead := time.Until(clock.Now()); ahead < lead {
			clock.Set(time.Now().Add(min(lead, ahead+step)))
		}
		step = lead / 12
		return env.Pool(pool)
	}, 3*time.Minute, 400*time.Millisecond).Should(And(matchers...))
}

func atClock() string { return "--at=" + clock.Now().UTC().Format(time.RFC3339) }

// runOnClock runs a controller until the calling node ends. Its clock starts at the real time.
func runOnClock() {
	clock = &fixtures.Clock{}
	suite.EmbedController(env.ControllerUser().Config, controller.WithInterval(time.Second), controller.WithClock(clock))
}

func clockSpecs() {
	Context("of each stall", func() {
		BeforeAll(runOnClock)
		stallSpecs()
	})
	Context("once each cause is cured,", func() {
		BeforeAll(runOnClock)
		cureSpecs()
	})
	Context("with one cause at a time,", func() {
		BeforeEach(runOnClock)
		soleCauseSpecs()
	})
}

func stallSpecs() {
	It("is Stalled on an invalid budget", func() { awaitAhead("invalid", usualLead, isStalledOn(string(v1.StateInvalidBudget))) })

	// A long lead outlasts Karpenter's events, which are the evidence of other stalls.
	for _, s := range slices.SortedStableFunc(slices.Values(stalls), func(a, b *stall) int { return cmp.Compare(a.lead, b.lead) }) {
		It("names "+s.String()+", as the plugin does", func() {
			lead := cmp.Or(s.lead, usualLead)
			awaitAhead(s.pool, lead, s.isNamed())
			if s.lasting {
				awaitAhead(s.pool, lead, isStalledOn(string(s.kind)), HaveField("RolledOut().Message", MatchRegexp(fmt.Sprintf("holds? %d node", s.size()))))
				Eventually(rolloutEvents).WithArguments(s.pool).Should(Equal([]string{v1.EventRolloutStarted, v1.EventRolloutStalled}))
			} else {
				Expect(env.Pool(s.pool).Rollout().State).To(Equal(v1.RolloutProgressing))
			}
			expectPluginNames(s.pool, atClock())
		})
	}
}

func cureSpecs() {
	BeforeAll(func() {
		for _, s := range stalls {
			Eventually(rolloutEvents).WithArguments(s.pool).ShouldNot(BeEmpty())
		}
		env.SetBudgets("invalid", one)
		for _, s := range stalls {
			s.cure(s.pool)
		}
		// The next scene waits for Karpenter's pick together with these.
		driftAndHold("bad-node")
	})
	It("ends Complete in the pool invalid", func() { expectCured("invalid") })
	for _, s := range stalls {
		It("ends Complete in the pool "+s.pool, func() { expectCured(s.pool) })
	}

	It("names ReplacementNotReady for a new node that does not initialize", func() {
		Eventually(env.Nodes, 3*time.Minute).WithArguments("bad-node").Should(HaveLen(2))
		age := time.Since(newestClaim("bad-node").CreationTimestamp.Time)

		awaitAhead("bad-node", 6*time.Minute-age, HaveField("Rollout().State", v1.RolloutProgressing),
			isHeldFirstBy(v1.HoldReplacementNotReady, HaveField("Lasting", false)))
		By("leaving a node that has registered to the deadline, since some take long to initialize")
		clock.Set(time.Now().Add(20*time.Minute - age))
		Consistently(env.Poll("bad-node")).Should(HaveField("Rollout().State", v1.RolloutProgressing))
		awaitAhead("bad-node", 31*time.Minute, isStalledOn(string(v1.HoldReplacementNotReady)))
		expectPluginNames("bad-node", atClock())

		releaseReplacement("bad-node")
		expectComplete("bad-node")
	})
}

// These causes stop the whole cluster, so they take turns.
func soleCauseSpecs() {
	It("names KarpenterInactive, and keeps the gate shut for the edit that drifts and no other", func() {
		Eventually(env.Poll("harmless")).Should(HaveField("Rollout().State", v1.RolloutComplete))
		env.KillKarpenter()
		drift("no-karpenter")
		env.EditPool("harmless", "{weight: 10}")
		kubectl("wait", "nodepool/harmless", "--for=condition=RolledOut", "--timeout=1m")
		Expect(env.Kubectl("wait", "nodepool/no-karpenter", "--for=condition=RolledOut", "--timeout=3s")).Error().To(MatchError(ContainSubstring("timed out")))

		awaitAhead("no-karpenter", usualLead, isHeldFirstBy(v1.HoldKarpenterInactive), isStalledOn(string(v1.HoldKarpenterInactive)))
		Expect(env.Pool("harmless").Rollout().State).To(Equal(v1.RolloutComplete))
		expectPluginNames("no-karpenter", atClock())

		Expect(env.StartKarpenter()).To(Succeed())
		expectComplete("no-karpenter")
		Expect(rolloutEvents("harmless")).To(BeEmpty())
	})

	It("names NodeClaimNotLaunched for a NodeClaim of another pool", func() {
		apply(`{apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: no-such-type, labels: {karpenter.sh/nodepool: harmless}}, spec: {
			nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: default},
			requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [no-such-type]}]}}`)
		kubectl("wait", "nodeclaim/no-such-type", "--for=condition=Launched=Unknown", "--timeout=1m")
		drift("unlaunched")
		Eventually(env.Poll("unlaunched")).Should(HaveField("Disruption().Drifted", BeEquivalentTo(1)))
		// Karpenter looks for work every ten seconds.
		Consistently(env.Poll("unlaunched"), 12*time.Second).Should(HaveField("Disruption().Disrupting", BeZero()))

		awaitAhead("unlaunched", 8*time.Minute, isStalledOn(string(v1.HoldNodeClaimNotLaunched)),
			isHeldFirstBy(v1.HoldNodeClaimNotLaunched, HaveField("Objects", ConsistOf("no-such-type"))))
		expectPluginNames("unlaunched", atClock())

		kubectl("delete", "nodeclaim", "no-such-type")
		expectComplete("unlaunched")
	})
}
