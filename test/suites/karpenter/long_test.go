package karpenter_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

// launchInSlots gives each node a Deployment that fits on no other. Were the pods alike, Karpenter would see one fit
// on the unfinished replacement of another, and turn to the next pool.
func launchInSlots(pool, budgets string, nodes int) {
	const slot = "test.invalid/slot"
	env.CreatePool(pool, budgets, fmt.Sprintf(`{limits: {cpu: %d}, template: {spec: {requirements: [{key: %s, operator: Exists},
		{key: node.kubernetes.io/instance-type, operator: In, values: [c-2x-amd64-linux]}]}}}`, 2*nodes, slot))
	env.launching[pool] = int32(nodes)
	for i := range nodes {
		workload := fixtures.NewWorkload(pool, 1)
		workload.Name, workload.Spec.Template.Spec.NodeSelector[slot] = fmt.Sprint(pool, "-", i), fmt.Sprint(i)
		Expect(env.Client.Create(ctx, workload)).To(Succeed())
	}
}

// awaitCounted waits for a pool's nodes, and for the controller to have counted them.
func awaitCounted(pool string) {
	GinkgoHelper()
	nodes := env.launching[pool]
	awaitNodes(pool)
	Eventually(env.Poll(pool)).Should(And(Satisfy(fixtures.Pool.IsCurrent), HaveField("Disruption().Nodes", nodes)))
}

var _ = Describe("through Karpenter's own time-outs, the status", Ordered, ContinueOnFailure, func() {
	if !*isLong {
		return
	}
	// Karpenter picks about a node a second, and must stay busy for the two and a half minutes that a hold takes to be stored.
	const busyNodes, pacedNodes = 180, 24
	var broken time.Time
	var history *suite.History

	BeforeAll(func() {
		// A nomination lasts twice the batch, and must not lapse before Karpenter renews it.
		start(cluster.Options{KarpenterEnv: []string{"BATCH_MAX_DURATION=12s"}})
		env.RunController(env.ControllerUser())
		applyNodeClass("bad-image", "5h")
		applyNodeClass("slow", "15s")
		launch("bad-image", one, "", 2)
		history = env.RecordHistory("bad-image")
		launch("behind", one, "", 1)
		launch("paced", `[{nodes: "20%"}]`, "", pacedNodes)
		nominated.launch()
		awaitCounted("bad-image")
		awaitCounted(nominated.pool)
		nominated.awaitNode()
		nominated.drift()
		env.old["bad-image"], broken = claimNames("bad-image"), time.Now()
		useNodeClass("bad-image", "bad-image")
	})

	It("estimates the end, a quarter of the way in, to within 25% of the real duration", func() {
		awaitCounted("paced")
		env.old["paced"] = claimNames("paced")
		useNodeClass("paced", "slow")
		Eventually(env.Poll("paced"), 10*time.Minute).Should(HaveField("Rollout().Replaced", BeEquivalentTo(pacedNodes)))
		expectComplete("paced")

		early := firstSeen(history, "paced", HaveField("Rollout().Replaced", BeNumerically(">=", pacedNodes/4))).Rollout()
		final := env.Pool("paced").Rollout()
		Expect(early.EstimatedEndTime).NotTo(BeNil())
		estimated, took := early.EstimatedEndTime.Sub(final.StartTime.Time), final.EndTime.Sub(final.StartTime.Time)
		AddReportEntry("estimate", fmt.Sprintf("%s after %d of %d nodes; it took %s", estimated, early.Replaced, pacedNodes, took))
		Expect(estimated).To(BeNumerically("~", took, took/4))
	})

	It("names "+nominated.String(), func() {
		Eventually(env.Poll(nominated.pool), 5*time.Minute).Should(nominated.isNamed())
		expectVerdict(nominated.pool, nominated.verdict())
		nominated.askAdvice()
		Expect(nominated.first.Fix).To(MatchRegexp(nominated.advice))
		nominated.followAdvice()
		expectComplete(nominated.pool)
	})

	It("names OtherNodePool, and pauses the deadline, while Karpenter is busy with older drift", func() {
		launchInSlots("busy", `[{nodes: "100%"}]`, busyNodes)
		awaitCounted("busy")
		awaitCounted("behind")
		env.old["behind"] = claimNames("behind")
		env.Drift("busy")
		Eventually(env.NodeClaims).WithArguments("busy", karpv1.ConditionTypeDrifted).Should(HaveLen(busyNodes))
		time.Sleep(2 * time.Second)
		env.Drift("behind")

		Eventually(env.Poll("behind"), 4*time.Minute).Should(And(isHeldFirstBy(v1.HoldOtherNodePool, HaveField("Objects", ConsistOf("busy"))),
			HaveField("Rollout().State", v1.RolloutProgressing), HaveField("Rollout().ProgressDeadlineTime", BeNil())))
		expectVerdict("behind", verdict{kind: v1.HoldOtherNodePool, object: "busy"})
		env.SetBudgets("busy", `[{nodes: "0"}]`)
		expectComplete("behind")
	})

	It("names ReplacementNotReady for an image whose nodes never register, through Karpenter's retry", func() {
		isNamed, isStalled := isHeldFirstBy(v1.HoldReplacementNotReady), isStalledOn(string(v1.HoldReplacementNotReady))
		Eventually(env.Poll("bad-image"), 19*time.Minute).Should(And(isNamed, isStalled))
		stalled := firstSeen(history, "bad-image", isStalled).Seen
		AddReportEntry("named after", firstSeen(history, "bad-image", isNamed).Seen.Sub(broken).Round(time.Second))
		AddReportEntry("Stalled after", stalled.Sub(broken).Round(time.Second))
		Expect(stalled).To(BeTemporally(">=", broken.Add(15*time.Minute)), "until Karpenter's time-out, the node may only be slow")
		expectVerdict("bad-image", verdict{kind: v1.HoldReplacementNotReady, isStalled: true})

		By("waiting until Karpenter has deleted its first attempt, and made another")
		first := firstHold(firstSeen(history, "bad-image", isNamed).Pool).Objects[0]
		Eventually(claimNames, 2*time.Minute).WithArguments("bad-image").Should(And(Not(ContainElement(first)), HaveLen(3)))
		Consistently(env.Poll("bad-image"), 45*time.Second).Should(isStalled)
		Expect(lo.Filter(history.Of("bad-image"), func(v suite.Version, _ int) bool { return !v.Seen.Before(stalled) })).To(HaveEach(isStalled))

		By("reverting the edit")
		useNodeClass("bad-image", "default")
		for _, claim := range lo.Without(claimNames("bad-image"), env.old["bad-image"]...) {
			kubectl("delete", "nodeclaim", claim)
		}
		kubectl("wait", "nodepool/bad-image", "--for=condition=RolledOut", "--timeout=4m")
		Eventually(rolloutEvents).WithArguments("bad-image").Should(Equal([]string{v1.EventRolloutStarted, v1.EventRolloutStalled, v1.EventRolloutCompleted}))
	})
})
