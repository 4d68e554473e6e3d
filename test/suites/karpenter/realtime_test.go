package karpenter_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

const (
	healthyNodes = 6
	// pastTheMinute is longer than a lasting hold takes to stall a rollout.
	pastTheMinute = 75 * time.Second
)

var _ = Describe("in real time,", Ordered, ContinueOnFailure, func() {
	if *isLong {
		return
	}
	held := stallsIn("pdb")

	BeforeAll(func() {
		// No other cluster should have to wait for a compiler.
		Expect(tools.Prometheus()).To(BeARegularFile())
		start(cluster.Options{})
		useNewerCRD()
		installChart()
	})
	It("the chart gets a node for its pods when there is no other", expectNodeForChart)

	Context("with all pools up,", func() {
		BeforeAll(func() {
			launchRealTime()
			launchPlanned()
			held.launch()
			awaitLaunched()
			awaitPlanned()
			held.awaitNodes()

			held.cause()
			drift("scheduled", "invalid")
			startExpiring()
		})
		Context("while a controller runs,", runningControllerSpecs)
		Context("once the controller has stopped,", func() {
			Describe("explain", stoppedControllerSpecs)
			Describe("wait", stalledWaitSpecs)
		})
	})
})

func launchRealTime() {
	startPodsSlowly("healthy", 8*time.Second)
	launch("healthy", `[{nodes: "2"}]`, "", healthyNodes, slowToStart)
	launch("grace", one, "{template: {spec: {terminationGracePeriod: "+pastTheMinute.String()+"}}}", 1)
	launch("frozen", freeze, "", 1)
	launch("scheduled", freeze, "", 1)
	launch("invalid", invalidSchedule, "", 1)
	for _, pool := range []string{"growing", "deadline", "quick", "young"} {
		launch(pool, one, "", 1)
	}
	launchInZones("web", `[{nodes: "20%"}]`, "", 10)
}

func runningControllerSpecs() {
	var controller *cluster.Process
	var seen observed
	var server prometheus

	BeforeAll(func() {
		controller = env.RunController(env.ControllerUser(), "--interval=1s")
		for _, pool := range []string{"healthy", "grace", "frozen", "growing", "deadline", "web"} {
			Eventually(env.Poll(pool)).Should(HaveField("Rollout().State", v1.RolloutComplete))
		}
		seen.history = env.RecordHistory("web")
	})
	It("a pool of 10 nodes with a budget of 20% is open at first", expectOpenBudget)

	Context("with rollouts under way,", func() {
		BeforeAll(func() {
			applyPDB("healthy", "healthy", 1)
			applyPDB("grace", "grace", 0)
			applyPDB("frozen", "frozen", 0)
			kubectl("annotate", "nodepool", "deadline", v1.AnnotationProgressDeadline+"="+pastTheMinute.String())
			seen.drifted = time.Now()
			drift("grace", "healthy", "frozen")
			driftAndHold("deadline", "web")
			kubectl("scale", "deployment", "growing", "--replicas=3")
		})
		It("that pool shows 2 disrupting and 0 allowed, and names both NodeClaims", expectUsedBudget)

		Context("and the controller killed in their midst,", func() {
			BeforeAll(func() {
				keepReleasing("web")
				Eventually(env.Poll("healthy"), 4*time.Minute).Should(HaveField("Rollout().Replaced", BeNumerically(">", 0)))
				controller.Kill()
				time.Sleep(5 * time.Second)
				server = startChartPod()
				drift("quick")
			})
			Describe("plan", planSpecs)
			Describe("against the real CRD of v1.15.2", crdSpecs)
			It("explain names expiry that takes a node past a freeze", expectExpiryExplained)
			It("the pool of 10 nodes is open again after its rollout", expectReopenedBudget)
			Describe("the status", seen.verdictSpecs)
			Describe("status", func() { statusSpecs(func() []string { return nil }) })
			Describe("the chart's pod, with Prometheus,", func() { monitoringSpecs(&server) })
		})
	})
}

// observed has every version of each pool, and when their rollouts began.
type observed struct {
	history *suite.History
	drifted time.Time
}

func (seen *observed) verdictSpecs() {
	It("takes a scale-up for no rollout", func() {
		Eventually(env.Poll("growing")).Should(HaveField("Disruption().Nodes", BeNumerically(">=", 3)))
		Expect(seen.history.Of("growing")).To(
			HaveEach(HaveField("Rollout()", And(HaveField("Outdated", BeZero()), HaveField("StartTime", BeNil())))))
		Expect(rolloutEvents("growing")).To(BeEmpty())
	})

	It("is Waiting in a freeze, and lists what will hold the pool when it ends", func() {
		Eventually(env.Poll("frozen")).Should(And(HaveField("Rollout().State", v1.RolloutWaiting), isHeldFirstBy(v1.HoldPodDisruptionBudget)))
		Expect(rolloutEvents("frozen")).To(Equal([]string{v1.EventRolloutStarted}))
	})

	It("shows a stall to someone who has nothing but kubectl", func() {
		Eventually(rolloutEvents, 3*time.Minute).WithArguments("pdb").Should(ContainElement(v1.EventRolloutStalled))
		Expect(kubectl("get", "nodepools")).To(MatchRegexp(`(?m)^pdb .* 0/2 Stalled \(PodDisruptionBudget\)$`))
		Expect(kubectl("describe", "nodepool", "pdb")).To(MatchRegexp(`Warning +RolloutStalled .* PodDisruptionBudget default/checkout allows no eviction`))
		Expect(env.Kubectl("wait", "nodepool/pdb", "--for=condition=RolledOut", "--timeout=1s")).Error().To(MatchError(ContainSubstring("timed out")))
		GinkgoWriter.Print(kubectl("get", "nodepools"))
	})

	It("is Stalled at the pool's own deadline when no cause is known", func() {
		Eventually(env.Poll("deadline"), 3*time.Minute).Should(And(isStalledOn("Unknown"), isHeldFirstBy(v1.HoldUnknown)))
		Expect(firstSeen(seen.history, "deadline", isStalledOn("Unknown")).Seen).To(
			BeTemporally(">", seen.drifted.Add(pastTheMinute-time.Second)))

		By("curing it")
		releaseReplacement("deadline")
		expectCured("deadline")
	})

	DescribeTable("is never Stalled in", func(pool string) {
		expectComplete(pool)
		Expect(seen.history.Of(pool)).To(HaveEach(HaveField("Rollout().State", Not(Equal(v1.RolloutStalled)))))
		Expect(env.Pool(pool).Rollout().Replaced).To(BeEquivalentTo(len(env.old[pool])))
		Expect(rolloutEvents(pool)).To(Equal([]string{v1.EventRolloutStarted, v1.EventRolloutCompleted}))
	},
		Entry("a healthy rollout with a PodDisruptionBudget and slow pods", "healthy"),
		Entry("a rollout whose PodDisruptionBudget a terminationGracePeriod overrides", "grace"),
	)
}
