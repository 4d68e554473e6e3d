package aws_test

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/kubelet"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

const (
	// failsWithin is the promise to users, from the first crash.
	failsWithin = 5 * time.Minute
	// twoRounds is longer than two of Karpenter's searches for a node to disrupt.
	twoRounds = 22 * time.Second
)

var crashLoop = kubelet.Start{CrashFor: kubelet.Forever}

var (
	moving = &scene{
		name: "moving", story: "nodes still move, and the printed command stops both pools of the NodeClass",
		nodes: 3, spec: fixtures.HeldAtStart, workload: onNewImage(crashLoop),
		prepare: func(s *scene) {
			inBackground(func() {
				s.releaseUntil(func() bool { return len(env.NodeClaims(s.name, karpv1.ConditionTypeInitialized)) >= 3 })
			})
		},
		arrange: func(*scene) { sibling.annotateNodes("=true") },
		act: func(s *scene) {
			left := func() int { return len(lo.Intersect(claimNames(s.name), s.old)) }
			// The second replacement is kept from starting, so that one node is on its way out and one is not picked.
			inBackground(func() { s.releaseUntil(func() bool { return !s.firstMove().IsZero() }) })
			s.failGate("CrashLoopBackOff")
			Expect(s.picked()).To(HaveLen(2), s.describe)
			revert, undo := s.stop()
			sibling.annotateNodes("-")
			s.releaseUntil(func() bool { return left() == 1 })
			Consistently(func() []string { return append(s.picked(), sibling.picked()...) }, twoRounds).
				Should(HaveLen(2), s.describe)
			Expect(env.Pool(s.name)).To(isStalledOn(v1.HoldPodsFailing), s.describe)

			s.goBack(revert, undo)
			passed := inBackground(s.passGate)
			s.releaseUntil(func() bool { return isClosed(passed) })
		},
		expect: func(*scene) { Expect(budgetsOf(sibling.name)).To(MatchJSON(`[{"nodes": "1"}]`)) },
	}
	sibling = &scene{name: "sibling", nodes: 1, spec: fixtures.OnAWS("moving", "m5.large"), act: func(*scene) {}}

	protected = &scene{
		name: "protected", story: "a crashing pod keeps its PodDisruptionBudget closed, also after the revert",
		workload: onNewImage(crashLoop), arrange: func(s *scene) { s.setPDB(1, false) },
		act: func(s *scene) {
			s.failGate("CrashLoopBackOff")
			s.goBack(s.stop())
			Eventually(plugin, 20*time.Second, 3*time.Second).WithArguments("explain", s.name, "--verbose").
				Should(HaveField("Text", ContainSubstring("AlwaysAllow")))
			Eventually(env.Poll(s.name)).ShouldNot(isStalledOn(v1.HoldPodsFailing), s.describe)
			s.follow("AlwaysAllow")
			s.passGate()
		},
		expect: func(s *scene) { Expect(availability.Outages(corev1.NamespaceDefault, s.name)).To(BeEmpty()) },
	}
	unprobed = &scene{
		name: "unprobed", story: "no old node is left, and the pods are Ready between their crashes",
		workload: onNewImage(kubelet.Start{CrashFor: kubelet.Forever, NoProbe: true}),
		act: func(s *scene) {
			s.failGate("CrashLoopBackOff")
			Expect(lo.Intersect(claimNames(s.name), s.old)).To(BeEmpty())
			s.goBack(s.stop())
			s.passGate()
		},
	}
	unpulled = &scene{
		name: "unpulled", story: "the only pod cannot pull its image",
		nodes: 1, workload: onNewImage(kubelet.Start{CannotPull: true}),
		act: func(s *scene) {
			s.failGate("ImagePull")
			s.goBack(s.stop())
			s.passGate()
		},
		expect: func(s *scene) {
			Expect(availability.Outages(corev1.NamespaceDefault, s.name)).To(ConsistOf(HaveField("End", Not(BeZero()))))
			Expect(history.Of(s.name)).To(ContainElement(isAwaitingPods()))
		},
	}
	badImageScenes = []*scene{unpulled, protected, unprobed, moving}
)

var _ = Describe("where pods start as real ones do,", Ordered, ContinueOnFailure, func() {
	if *isSoak || *isLong {
		return
	}
	BeforeAll(func() {
		pluginPath()
		start()
		user := env.ControllerUser()
		controller = env.RunController(user, "--interval=1s")
		play(slices.Concat(badImageScenes, []*scene{sibling}, lookAlikeScenes))

		By("killing the controller halfway between the first crashes and its verdict")
		time.Sleep(time.Until(unprobed.awaitMove().Add(90 * time.Second)))
		controller.Kill()
		time.Sleep(10 * time.Second)
		controller = env.RunController(user, "--interval=1s")
	})

	for _, s := range badImageScenes {
		It("a bad image fails the gate in time, and the printed commands bring the pool back, where "+s.story, func() {
			s.awaitActed()
			Eventually(env.Poll(s.name)).Should(HaveField("RolledOut().Status", metav1.ConditionTrue), s.describe)

			// The gate could have come to its verdict without the controller.
			stalled, _ := lo.Find(history.Of(s.name), func(v suite.Version) bool {
				return v.Rollout().State == v1.RolloutStalled
			})
			Expect(stalled).To(isStalledOn(v1.HoldPodsFailing), s.describe)
			AddReportEntry("Stalled after", stalled.Seen.Sub(s.awaitMove()).Round(time.Second))
			Expect(stalled.Seen).To(BeTemporally("<", s.awaitMove().Add(failsWithin)), s.describe)
			Expect(stalled.Rollout().Workloads.Items).To(ConsistOf(HaveField("Name", s.name)))
			Expect(lo.Filter(env.Events(s.name), func(e eventsv1.Event, _ int) bool {
				isEarlyEnd := e.Reason == v1.EventRolloutCompleted && e.EventTime.Time.Before(stalled.Seen)
				return isEarlyEnd || e.Reason == v1.EventPodsFailing
			})).To(ConsistOf(HaveField("Type", corev1.EventTypeWarning)), s.describe)
			if s.expect != nil {
				s.expect(s)
			}
		})
	}
	Describe("a rollout is never Stalled where", lookAlikeSpecs)
})

var _ = Describe("with no controller at all,", func() {
	if !*isLong {
		return
	}
	It("a bad image fails the gate in time, with and without a PodDisruptionBudget, and a slow start does not", func() {
		pluginPath()
		start()
		failing := func(s *scene) { s.failGate("CrashLoopBackOff") }
		slowly := onNewImage(kubelet.Start{ReadyAfter: longerThanFailing})
		scenes := []*scene{
			{name: "bare", workload: unprobed.workload, act: failing},
			{name: "protected", workload: protected.workload, act: failing, arrange: protected.arrange},
			{name: "slow", nodes: 1, workload: slowly, act: func(s *scene) {
				s.newImage()
				Expect(s.gate("--settle=0s").Code).To(BeZero())
				Expect(s.pods()).To(HaveEach(HaveField("Status.ContainerStatuses", HaveEach(HaveField("Ready", true)))))
			}},
		}
		lo.ForEach(scenes, func(s *scene, _ int) { s.launch() })
		lo.ForEach(scenes, func(s *scene, _ int) { s.awaitNodes() })
		lo.ForEach(scenes, func(s *scene, _ int) { s.begin() })
		lo.ForEach(scenes, func(s *scene, _ int) { s.awaitActed() })
	})
})

func (s *scene) gate(flags ...string) outcome {
	return plugin(append([]string{"wait", s.name, "--for=rolled-out", "--fail-on-stall", "--timeout=7m"}, flags...)...)
}

// failGate applies the bad image and runs the gate, as a pipeline would.
func (s *scene) failGate(reason string) {
	s.newImage()
	Expect(s.gate()).To(And(HaveField("Code", 1), HaveField("Text", And(
		ContainSubstring("Stalled (PodsFailing)"), ContainSubstring("default/"+s.name), ContainSubstring(reason)))))
	took := time.Since(s.awaitMove())
	GinkgoWriter.Printf("%s: the gate failed %s after the first pod had moved\n", s.name, took.Round(time.Second))
	Expect(took).To(BeNumerically("<", failsWithin), s.name)
}

func (s *scene) passGate() {
	Expect(s.gate("--settle=0s").Code).To(BeZero(), s.describe)
	Expect(env.NodeClaims(s.name)).To(HaveEach(HaveField("Status.ImageID", fixtures.Image(1))))
	Expect(s.pods()).To(HaveEach(HaveField("Status.ContainerStatuses", HaveEach(HaveField("Ready", true)))))
}

// stop follows the advice, and returns the steps that are printed after it.
func (s *scene) stop() (revert, undo suite.Choice) {
	Eventually(env.Poll(s.name)).Should(isStalledOn(v1.HoldPodsFailing), s.describe)
	revert, undo = env.AskWayBack(pluginPath(), s.name)
	s.follow("^Stop the rollout")
	Eventually(func() v1.ReasonStatus { return env.Pool(s.name).Reason(v1.ReasonDrifted) }).
		Should(HaveField("State", v1.StateZeroBudget))
	return revert, undo
}

func (s *scene) goBack(revert, undo suite.Choice) {
	Expect(revert.Command).To(ContainSubstring(fixtures.Image(1)), s.name)
	env.Follow(revert)
	env.Follow(undo)
	Expect(budgetsOf(s.name)).To(MatchJSON(`[{"nodes": "1"}]`))
}

func budgetsOf(pool string) string {
	return kubectl("get", "nodepool", pool, "-o=jsonpath={.spec.disruption.budgets}")
}

// picked lists the old NodeClaims, gone or not, that Karpenter has begun to disrupt.
func (s *scene) picked() []string {
	return lo.FilterMap(claims.Of(s.name), func(life suite.Life, _ int) (string, bool) {
		isPicked := life.StatusConditions().IsTrue(karpv1.ConditionTypeDisruptionReason)
		return life.Name, isPicked && slices.Contains(s.old, life.Name)
	})
}

func (s *scene) annotateNodes(change string) {
	kubectl("annotate", "nodes", "-l", karpv1.NodePoolLabelKey+"="+s.name, karpv1.DoNotDisruptAnnotationKey+change)
}

// releaseUntil lets the nodes of a pool that is HeldAtStart become ready.
func (s *scene) releaseUntil(isDone func() bool) {
	for deadline := time.Now().Add(7 * time.Minute); !isDone(); time.Sleep(250 * time.Millisecond) {
		Expect(time.Now()).To(BeTemporally("<", deadline), s.describe)
		env.Release(s.name)
	}
}

func isClosed(done chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
