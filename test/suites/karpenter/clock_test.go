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
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

// usualLead passes the minute before Stalled, and the two before a hold that is not lasting is listed.
const usualLead = 4 * time.Minute

var _ = Describe("on a clock that jumps, the status", Ordered, ContinueOnFailure, func() {
	if *isLong {
		return
	}
	held, clock := allStalls(), &controllerClock{}

	BeforeAll(func() {
		start(cluster.Options{Records: true})
		useNewerCRD()
		held.launch()
		// Once it is mended, this schedule holds nothing on any day.
		launch("invalid", `[{nodes: "1"}, {nodes: "1", schedule: "0 0 * * sat-sun", duration: 24h}]`, "", 1)
		for _, pool := range []string{"no-karpenter", "harmless", "unlaunched", "bad-node"} {
			launch(pool, one, "", 1)
		}
		stop := clock.runController()
		awaitLaunched()
		held.awaitNodes()
		restartKarpenter()

		drift("invalid")
		held.cause()
		for _, s := range held {
			s.awaitKarpenter()
			Eventually(rolloutEvents).WithArguments(s.pool).ShouldNot(BeEmpty())
		}
		stop()
	})

	Context("of each stall", func() {
		BeforeAll(func() { clock.runController() })
		stallSpecs(clock, held)
	})
	Context("once the advice on each is followed,", func() {
		BeforeAll(func() { clock.runController() })
		cureSpecs(clock, held)
	})
	Context("with one cause at a time,", func() {
		BeforeEach(func() { clock.runController() })
		soleCauseSpecs(clock)
	})
})

// controllerClock is the clock of the controller that is running.
type controllerClock struct{ *fixtures.Clock }

// runController runs one until the calling node ends. Its clock starts at the real time.
func (clock *controllerClock) runController() (stop func()) {
	clock.Clock = &fixtures.Clock{}
	_, stop = suite.EmbedController(env.ControllerUser().Config,
		controller.WithInterval(time.Second), controller.WithClock(clock.Clock))
	return stop
}

// awaitAhead lets the controller's time run ahead, up to a lead over Karpenter's, until the pool matches.
func (clock *controllerClock) awaitAhead(pool string, lead time.Duration, matchers ...OmegaMatcher) {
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

func (clock *controllerClock) atFlag() string {
	return "--at=" + clock.Now().UTC().Format(time.RFC3339)
}

func stallSpecs(clock *controllerClock, held stalls) {
	It("is Stalled on an invalid budget", func() {
		clock.awaitAhead("invalid", usualLead, isStalledOn(string(v1.StateInvalidBudget)))
	})

	// A long lead outlasts Karpenter's events, which are the evidence of other stalls.
	byLead := func(a, b *stall) int { return cmp.Compare(a.lead, b.lead) }
	for _, s := range slices.SortedStableFunc(slices.Values(held), byLead) {
		It("names "+s.String()+", as the plugin does", func() {
			lead := cmp.Or(s.lead, usualLead)
			clock.awaitAhead(s.pool, lead, s.isNamed())
			if s.lasting {
				clock.awaitAhead(s.pool, lead, isStalledOn(string(s.kind)),
					HaveField("RolledOut().Message", MatchRegexp(fmt.Sprintf("holds? %d node", s.size()))))
				Eventually(rolloutEvents).WithArguments(s.pool).Should(Equal([]string{v1.EventRolloutStarted, v1.EventRolloutStalled}))
			} else {
				Expect(env.Pool(s.pool).Rollout().State).To(Equal(v1.RolloutProgressing))
			}
			expectVerdict(s.pool, s.verdict(), clock.atFlag())
		})
	}
}

func cureSpecs(clock *controllerClock, held stalls) {
	var availability *suite.Availability
	var mended suite.Choice
	BeforeAll(func() {
		availability = env.RecordAvailability()
		for _, s := range held {
			s.askAdvice()
		}
		mended = follow("invalid", `the schedule "0 0 \* \* sat,sun"`)
		for _, s := range held {
			s.followAdvice()
		}
		// The next scene waits for Karpenter's pick together with these.
		driftAndHold("bad-node")
	})
	It("ends Complete in the pool invalid", func() {
		expectCured("invalid")
		availability.ExpectNoSurprise("invalid", mended)
	})
	for _, s := range held {
		It("ends Complete in the pool "+s.pool+", with no outage that it was not told of", func() {
			Expect(s.first.Fix).To(MatchRegexp(s.advice))
			expectCured(s.pool)
			availability.ExpectNoSurprise(s.pool, s.followed())
		})
	}
	It("does take down the workload that no fix could keep up", func() {
		expectCured("operated")
		Expect(availability.Outages("default", "operated")).To(HaveLen(1))
	})

	It("names ReplacementNotReady for a new node that does not initialize", func() {
		Eventually(env.Nodes, 3*time.Minute).WithArguments("bad-node").Should(HaveLen(2))
		replacement := newestClaim("bad-node")
		age := time.Since(replacement.CreationTimestamp.Time)

		clock.awaitAhead("bad-node", 6*time.Minute-age, HaveField("Rollout().State", v1.RolloutProgressing),
			isHeldFirstBy(v1.HoldReplacementNotReady, HaveField("Lasting", false)))
		By("leaving a node that has registered to the deadline, since some take long to initialize")
		clock.Set(time.Now().Add(20*time.Minute - age))
		Consistently(env.Poll("bad-node")).Should(HaveField("Rollout().State", v1.RolloutProgressing))
		clock.awaitAhead("bad-node", 31*time.Minute, isStalledOn(string(v1.HoldReplacementNotReady)))
		expectVerdict("bad-node",
			verdict{kind: v1.HoldReplacementNotReady, object: replacement.Name, isStalled: true}, clock.atFlag())

		followed := follow("bad-node", "Fix .* a startup taint", clock.atFlag())
		releaseReplacement("bad-node")
		expectComplete("bad-node")
		availability.ExpectNoSurprise("bad-node", followed)
	})
}

// These causes stop the whole cluster, so they take turns.
func soleCauseSpecs(clock *controllerClock) {
	It("names KarpenterInactive, and keeps the gate shut for the edit that drifts and no other", func() {
		Eventually(env.Poll("harmless")).Should(HaveField("Rollout().State", v1.RolloutComplete))
		env.KillKarpenter()
		drift("no-karpenter")
		env.EditPool("harmless", "{weight: 10}")
		kubectl("wait", "nodepool/harmless", "--for=condition=RolledOut", "--timeout=1m")
		Expect(env.Kubectl("wait", "nodepool/no-karpenter", "--for=condition=RolledOut", "--timeout=3s")).Error().To(MatchError(ContainSubstring("timed out")))

		clock.awaitAhead("no-karpenter", usualLead,
			isHeldFirstBy(v1.HoldKarpenterInactive), isStalledOn(string(v1.HoldKarpenterInactive)))
		Expect(env.Pool("harmless").Rollout().State).To(Equal(v1.RolloutComplete))
		expectVerdict("no-karpenter", verdict{kind: v1.HoldKarpenterInactive, isStalled: true}, clock.atFlag())

		availability := env.RecordAvailability()
		followed := follow("no-karpenter", "^Check that Karpenter's pods are running", clock.atFlag())
		Expect(env.StartKarpenter()).To(Succeed())
		expectComplete("no-karpenter")
		availability.ExpectNoSurprise("no-karpenter", followed)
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

		clock.awaitAhead("unlaunched", 8*time.Minute, isStalledOn(string(v1.HoldNodeClaimNotLaunched)),
			isHeldFirstBy(v1.HoldNodeClaimNotLaunched, HaveField("Objects", ConsistOf("no-such-type"))))
		expectVerdict("unlaunched",
			verdict{kind: v1.HoldNodeClaimNotLaunched, object: "no-such-type", isStalled: true}, clock.atFlag())

		availability := env.RecordAvailability()
		followed := follow("unlaunched", "The command then deletes it", clock.atFlag())
		expectComplete("unlaunched")
		availability.ExpectNoSurprise("unlaunched", followed)
	})
}
