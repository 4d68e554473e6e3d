package holds_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
)

const healthyNodes = 6

var _ = Describe("in real time, beside the real Karpenter, the status", Ordered, ContinueOnFailure, func() {
	if *isLong {
		return
	}
	var controller *cluster.Process
	var drifted time.Time
	old := map[string][]string{}

	BeforeAll(func() {
		user := env.ControllerUser()
		controller = env.RunController(user, "--interval=1s")
		for _, s := range stalls {
			s.launch()
		}
		startPodsSlowly("healthy", 8*time.Second)
		launch("healthy", `[{nodes: "2"}]`, "", healthyNodes, slowToStart)
		launch("grace", one, "{template: {spec: {terminationGracePeriod: 90s}}}", 1)
		launch("growing", one, "", 1)
		launch("deadline", one, "", 1)
		launch("invalid", `[{nodes: "1"}, {nodes: "0", schedule: "0 0 * * sat-sun", duration: 24h}]`, "", 1)
		launch("frozen", fmt.Sprintf(`[{nodes: "1"}, {nodes: "0", schedule: "0 %d * * *", duration: 4h}]`, time.Now().UTC().Hour()), "", 1)
		for _, s := range stalls {
			s.awaitNode()
		}
		awaitNodes("healthy", healthyNodes)
		for _, pool := range []string{"grace", "growing", "deadline", "invalid", "frozen"} {
			awaitNodes(pool, 1)
		}

		applyPDB("healthy", "healthy", 1)
		applyPDB("grace", "grace", 0)
		applyPDB("frozen", "frozen", 0)
		kubectl("annotate", "nodepool", "deadline", v1.AnnotationProgressDeadline+"=90s")
		for _, s := range stalls {
			if old[s.pool] = claimNames(s.pool); s.cause != nil {
				s.cause(s.pool)
			}
		}
		drifted = time.Now()
		for _, pool := range append(lo.Keys(old), "healthy", "grace", "invalid", "frozen") {
			old[pool] = claimNames(pool)
			env.Drift(pool)
		}
		old["deadline"] = claimNames("deadline")
		env.DriftAndHold("deadline")
		kubectl("scale", "deployment", "growing", "--replicas=3")

		By("killing the controller half-way through the healthy rollout")
		Eventually(env.Poll("healthy"), 4*time.Minute).Should(HaveField("Rollout().Replaced", BeNumerically(">=", healthyNodes/2)))
		controller.Kill()
		time.Sleep(5 * time.Second)
		controller = env.RunController(user, "--interval=1s")
	})

	for _, s := range stalls {
		It("names "+s.String(), func() {
			Eventually(env.Poll(s.pool), 4*time.Minute).Should(s.isNamed())
			AddReportEntry(s.pool+" was named after", firstSeen(s.pool, s.isNamed()).Seen.Sub(drifted).Round(time.Second))
			if !s.lasting {
				Expect(env.Pool(s.pool).Rollout().State).To(Equal(v1.RolloutProgressing))
				return
			}
			Eventually(env.Poll(s.pool), 3*time.Minute).Should(And(isStalledOn(string(s.kind)), HaveField("RolledOut().Message", MatchRegexp("holds? 1 node"))))
			Eventually(rolloutEvents).WithArguments(s.pool).Should(Equal([]string{v1.EventRolloutStarted, v1.EventRolloutStalled}))
		})
	}

	It("shows a stall to someone who has nothing but kubectl", func() {
		Expect(kubectl("get", "nodepools")).To(MatchRegexp(`(?m)^pdb .* 0/1 Stalled \(PodDisruptionBudget\)$`))
		Expect(kubectl("describe", "nodepool", "pdb")).To(MatchRegexp(`Warning +RolloutStalled .* PodDisruptionBudget default/checkout allows no eviction`))
		Expect(env.Kubectl("wait", "nodepool/pdb", "--for=condition=RolledOut", "--timeout=1s")).Error().To(MatchError(ContainSubstring("timed out")))
		GinkgoWriter.Print(kubectl("get", "nodepools"))
	})

	It("is Stalled on an invalid budget", func() {
		Eventually(env.Poll("invalid"), 2*time.Minute).Should(isStalledOn(string(v1.StateInvalidBudget)))
	})

	It("is Stalled at the pool's own deadline when no cause is known", func() {
		Eventually(env.Poll("deadline"), 2*time.Minute).Should(And(isStalledOn("Unknown"), isHeldFirstBy(v1.HoldUnknown)))
		Expect(firstSeen("deadline", isStalledOn("Unknown")).Seen).To(BeTemporally(">", drifted.Add(89*time.Second)))
	})

	It("is Waiting in a freeze, and lists what will hold the pool when it ends", func() {
		Eventually(env.Poll("frozen")).Should(And(HaveField("Rollout().State", v1.RolloutWaiting), isHeldFirstBy(v1.HoldPodDisruptionBudget)))
		Expect(rolloutEvents("frozen")).To(Equal([]string{v1.EventRolloutStarted}))
	})

	for pool, story := range map[string]string{
		"healthy": "a healthy rollout with a PodDisruptionBudget and slow pods, though the controller was killed",
		"grace":   "a rollout whose PodDisruptionBudget a terminationGracePeriod overrides",
	} {
		It("is never Stalled in "+story, func() {
			expectComplete(pool, old[pool])
			Expect(history.Of(pool)).To(HaveEach(HaveField("Rollout().State", Not(Equal(v1.RolloutStalled)))))
			Expect(env.Pool(pool).Rollout().Replaced).To(BeEquivalentTo(len(old[pool])))
			Expect(rolloutEvents(pool)).To(Equal([]string{v1.EventRolloutStarted, v1.EventRolloutCompleted}))
		})
	}

	It("takes a scale-up for no rollout", func() {
		Eventually(env.Poll("growing")).Should(HaveField("Disruption().Nodes", BeNumerically(">=", 3)))
		Expect(history.Of("growing")).To(HaveEach(HaveField("Rollout()", And(HaveField("Outdated", BeZero()), HaveField("StartTime", BeNil())))))
		Expect(rolloutEvents("growing")).To(BeEmpty())
	})

	for _, s := range stalls {
		It("agrees with the plugin on "+s.String(), func() { expectPluginNames(s.pool) })
	}

	Context("once each cause is cured", func() {
		BeforeAll(func() {
			for _, s := range stalls {
				s.cure(s.pool)
			}
			env.SetBudgets("invalid", one)
			kubectl("taint", "node", "-l", "karpenter.sh/nodepool=deadline,!karpenter.sh/initialized", "test.invalid/hold-")
		})
		for _, pool := range append(lo.Map(stalls, func(s *stall, _ int) string { return s.pool }), "invalid", "deadline") {
			It("ends Complete in the pool "+pool, func() {
				expectComplete(pool, old[pool])
				Expect(env.Pool(pool).Disruption().Holds).To(BeEmpty())
				Expect(lo.FindDuplicates(rolloutEvents(pool))).To(BeEmpty())
			})
		}
	})
})
