package evaluate_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	awaitingPods   = v1.ConditionReasonAwaitingPods
	stalledOnPods  = "Stalled PodsFailing"
	podsAreFailing = v1.EventPodsFailing
)

// servingScene begins a rollout once the pods that are started have run for a while.
func servingScene(nodes int, startPods func(*scene)) *scene {
	s := newScene(nodes, one)
	startPods(s)
	s.now = s.now.Add(time.Hour)
	s.drift()
	s.pass()
	return s
}

// apiScene has one pod of the Deployment api on each node.
func apiScene(nodes int) *scene {
	return servingScene(nodes, func(s *scene) {
		for _, member := range s.Members {
			s.start("api", member.Claim.Name, healthy)
		}
	})
}

// manyScene has so many Deployments of one pod on its only node.
func manyScene(workloads int) *scene {
	return servingScene(1, func(s *scene) {
		for i := range workloads {
			s.start(fmt.Sprintf("app%02d", i), "web-0", healthy)
		}
	})
}

func (s *scene) expectNoStallFor(length time.Duration) {
	GinkgoHelper()
	s.run(length)
	Expect(s.events).NotTo(ContainElement(BeElementOf(v1.EventRolloutStalled, podsAreFailing)))
}

func (s *scene) revert() {
	s.edit("{template: {metadata: null}}")
	s.karpenterSees()
	s.karpenterMarks()
	s.pass()
}

var _ = Describe("a rollout whose moved pods", func() {
	It("become Ready waits for them, and then completes", func() {
		s := apiScene(1)
		s.replaceWith("web-0", readyAfter(time.Minute))
		Expect(s.verdict()).To(Equal(awaitingPods))
		Expect(s.message()).To(Equal("No node is outdated, but 1 moved workload has not recovered: Deployment shop/api."))
		Expect(s.events).To(HaveExactElements(started))

		s.run(time.Minute)
		Expect(s.verdict()).To(Equal("Complete"))
		Expect(s.events).To(HaveExactElements(started, completed))
		Expect(s.rollout().Workloads.Moved).To(BeEquivalentTo(1))
		Expect(s.writesDuring(10 * time.Minute)).To(BeZero())
		Expect(s.last.NeedsWorkloads).To(BeFalse())
	})

	DescribeTable("have no node still waits for them after a restart", func(onlyConditions bool) {
		s := apiScene(1)
		s.onlyConditions, s.recorded.Moves = onlyConditions, map[snapshot.Move]time.Time{}
		s.replaceWith("web-0", readyAfter(time.Minute))
		s.move(s.livePods[0], "", nil)
		s.pass()
		// The pods have been read by the time of the first pass.
		s.state = evaluate.State{}
		s.run(time.Minute)
		Expect(s.verdict()).To(Equal(awaitingPods))
		Expect(s.events).To(HaveExactElements(started))
	},
		Entry("by the stored status", false),
		Entry("by the records", true),
	)

	DescribeTable("cannot start is Stalled", func(how conduct, after time.Duration, reason string) {
		s := apiScene(1)
		s.replaceWith("web-0", how)
		s.run(after - 2*interval)
		Expect(s.verdict()).To(Equal(awaitingPods))
		s.run(time.Minute)
		Expect(s.summary()).To(Equal("1/1 Stalled (PodsFailing)"))
		Expect(s.holds()).To(HaveExactElements("PodsFailing  true 1 [Deployment shop/api]"))
		Expect(s.message()).To(ContainSubstring("failing on the new nodes: Deployment shop/api (" + reason + ")."))
		Expect(s.writesDuring(20 * time.Minute)).To(BeZero())
		Expect(s.events).To(HaveExactElements(started, podsAreFailing, v1.EventRolloutStalled))
	},
		Entry("in a crash loop", crashLoop, 3*time.Minute, "CrashLoopBackOff"),
		Entry("without an image", conduct(cannotPull), 3*time.Minute, "ImagePullBackOff"),
		Entry("at the deadline if they show no fault", neverReady, 30*time.Minute, "NotReady"),
	)

	It("have no probe, and are Ready until they crash, is opened again and stalls", func() {
		s := apiScene(1)
		s.replaceWith("web-0", crashesFor(time.Hour, 25*time.Second, 0))
		Expect(s.verdict()).To(Equal("Complete"))
		s.run(time.Minute)
		Expect(s.verdict()).To(Equal(awaitingPods))
		s.run(4 * time.Minute)
		Expect(s.summary()).To(Equal("1/1 Stalled (PodsFailing)"))
		s.run(10 * time.Minute)
		Expect(s.verdict()).To(Equal(stalledOnPods))
	})

	It("crash is Stalled while nodes still move, and in a freeze, and warns once", func() {
		s := apiScene(3)
		s.replaceWith("web-0", crashLoop)
		s.run(200 * time.Second)
		Expect(s.verdict()).To(Equal(stalledOnPods))
		s.replaceWith("web-1", crashLoop)
		s.edit(`{disruption: {budgets: [{nodes: "0"}]}}`)
		s.karpenterSees()
		s.run(time.Minute)
		Expect(s.summary()).To(Equal("2/3 Stalled (PodsFailing)"))
		Expect(s.events).To(HaveExactElements(started, podsAreFailing, v1.EventRolloutStalled))
	})

	It("crash stays Stalled through a deleted pod and a new revision, until one is Ready on a new node", func() {
		s := apiScene(2)
		claim := s.replaceWith("web-0", crashLoop)
		s.run(200 * time.Second)
		s.livePods = nil
		s.run(interval)
		Expect(s.verdict()).To(Equal(stalledOnPods))
		s.start("api", "web-1", healthy).workload.Revision = "2"
		s.run(5 * time.Minute)
		Expect(s.verdict()).To(Equal(stalledOnPods))
		s.start("api", claim, healthy).workload.Revision = "3"
		s.run(90 * time.Second)
		Expect(s.verdict()).To(Equal("Progressing"))
		Expect(s.holds()).To(BeEmpty())
	})

	It("have no probe stays Stalled when one is made again, and is Ready until it crashes", func() {
		s := apiScene(1)
		claim := s.replaceWith("web-0", crashesFor(time.Hour, 25*time.Second, 0))
		s.run(10 * time.Minute)
		s.move(s.livePods[0], claim, s.livePods[0].conduct)
		for range 20 {
			s.run(interval)
			Expect(s.verdict()).To(Equal(stalledOnPods))
		}
	})

	It("are not Ready goes on waiting through a moment with no pod", func() {
		s := apiScene(1)
		claim := s.replaceWith("web-0", neverReady)
		s.run(8 * time.Minute)
		s.livePods = nil
		s.run(interval)
		s.start("api", claim, neverReady)
		s.run(5 * time.Minute)
		Expect(s.events).To(HaveExactElements(started))
	})

	It("crash after a scale-down and a passing fault is Stalled", func() {
		s := apiScene(2)
		s.stop(s.livePods[1])
		s.livePods[0].conduct = losesReadiness(s.now.Add(time.Minute), s.now.Add(2*time.Minute))
		s.run(3 * time.Minute)
		s.replaceWith("web-0", crashLoop)
		s.run(200 * time.Second)
		Expect(s.verdict()).To(Equal(stalledOnPods))
	})

	It("went while no controller ran says that they were not checked", func() {
		s := apiScene(1)
		s.now, s.recorded.IsNeeded = s.now.Add(time.Minute), true
		s.move(s.livePods[0], s.addNode(), crashLoop)
		s.remove("web-0")
		s.restart()
		s.assessAndStore()
		Expect(s.message()).To(HaveSuffix("The moved pods were not checked."))
	})

	It("find no node after their eviction is Stalled at the deadline", func() {
		s := apiScene(2)
		s.move(s.livePods[0], "", nil)
		s.run(31 * time.Minute)
		Expect(s.verdict()).To(Equal(stalledOnPods))
	})

	It("crash completes once the workload is deleted", func() {
		s := apiScene(1)
		s.replaceWith("web-0", crashLoop)
		s.run(200 * time.Second)
		s.livePods = nil
		s.run(time.Minute)
		Expect(s.verdict()).To(Equal("Complete"))
	})

	It("crash goes on after a revert, and waits for them to come back", func() {
		s := apiScene(1)
		bad := s.replaceWith("web-0", crashLoop)
		s.run(200 * time.Second)
		s.revert()
		Expect(s.verdict()).To(Equal("Progressing"))
		s.run(5 * time.Minute)
		s.replaceWith(bad, readyAfter(time.Minute))
		Expect(s.verdict()).To(Equal(awaitingPods))
		s.run(time.Minute)
		Expect(s.events).To(HaveExactElements(started, podsAreFailing, v1.EventRolloutStalled, completed))
	})

	It("survived one edit judges them again after the next", func() {
		s := apiScene(2)
		first := s.replaceWith("web-0", healthy)
		s.run(6 * time.Minute)
		s.drift()
		s.pass()
		s.replaceWith(first, crashLoop)
		s.run(200 * time.Second)
		Expect(s.verdict()).To(Equal(stalledOnPods))
	})

	It("crash after a stop on another outdated node is Stalled too", func() {
		s := servingScene(2, func(s *scene) { s.start("api", "web-0", healthy) })
		s.move(s.livePods[0], "web-1", readyAfter(time.Minute))
		s.run(2 * interval)
		s.replaceWith("web-1", crashLoop)
		s.run(200 * time.Second)
		Expect(s.verdict()).To(Equal(stalledOnPods))
	})

	DescribeTable("crash in another pool", func(nodeClass, verdict string) {
		s := servingScene(2, func(s *scene) { s.start("api", "web-0", healthy) })
		s.neighbor = newScene(0, one)
		s.neighbor.Pool.Name, s.neighbor.made = "other", 100
		s.neighbor.NodeClass = &snapshot.NodeClass{NodeClassRef: snapshot.NodeClassRef{Name: nodeClass}, Images: []snapshot.Image{{}}}
		s.move(s.livePods[0], s.neighbor.addNode(), crashLoop)
		s.run(200 * time.Second)
		Expect(s.verdict()).To(Equal(verdict))
	},
		Entry("of its NodeClass is Stalled", "default", stalledOnPods),
		Entry("of another NodeClass goes on", "gpu", "Progressing"),
	)

	DescribeTable("fail in some of twenty workloads", func(annotation string, failing int, verdict, hold string) {
		s := manyScene(20)
		if annotation != "" {
			s.Pool.Annotations[v1.AnnotationMaxFailing] = annotation
		}
		claim := s.replaceWith("web-0", healthy)
		for _, pod := range s.livePods[:failing] {
			s.move(pod, claim, crashLoop)
		}
		s.run(4 * time.Minute)
		Expect(s.verdict()).To(Equal(verdict))
		Expect(strings.Join(s.holds(), "")).To(HavePrefix(hold))
		Expect(lo.Count(s.events, podsAreFailing)).To(Equal(lo.Ternary(hold == "", 0, 1)))
		Expect(len(lo.Must(json.Marshal(s.state.Status)))).To(BeNumerically("<", 8<<10))
	},
		Entry("tolerates two, and lists them", "", 2, "Complete", "PodsFailing  false 1 [Deployment shop/app00 Deployment shop/app01]"),
		Entry("is Stalled by three", "", 3, stalledOnPods, "PodsFailing  true"),
		Entry("takes a count", "0", 1, stalledOnPods, "PodsFailing  true"),
		Entry("rounds a percentage down", "19%", 4, stalledOnPods, "PodsFailing  true"),
		Entry("ignores what is neither", "some", 3, stalledOnPods, "PodsFailing  true"),
		Entry("counts more than it can list", "17", 18, stalledOnPods, "PodsFailing  true"),
		Entry("looks at none with 100%", "100%", 20, "Complete", ""),
	)

	It("are a DaemonSet's tolerates no failure", func() {
		s := manyScene(20)
		s.start("agent", "web-0", healthy).workload.Kind = "DaemonSet"
		s.run(2 * time.Minute)
		s.move(s.livePods[20], s.replaceWith("web-0", healthy), crashLoop)
		s.run(200 * time.Second)
		Expect(s.holds()).To(HaveExactElements("PodsFailing  true 1 [DaemonSet shop/agent]"))
		Expect(*s.rollout().Workloads).To(And(HaveField("Moved", int32(20)), HaveField("Tolerated", int32(2))))
	})

	It("cannot be read for now keeps its verdict, and does not complete", func() {
		s := apiScene(1)
		s.Workloads.Unread = []snapshot.Unread{{Source: snapshot.SourcePods}}
		s.replaceWith("web-0", crashLoop)
		s.run(10 * time.Minute)
		Expect(s.verdict()).To(Equal(awaitingPods))
		s.Workloads.Unread = nil
		s.run(interval)
		Expect(s.verdict()).To(Equal(stalledOnPods))
		s.Workloads.Unread = []snapshot.Unread{{Source: snapshot.SourcePods}}
		s.run(10 * time.Minute)
		Expect(s.verdict()).To(Equal(stalledOnPods))
	})

	It("may not be read completes, and says that they were not checked", func() {
		s := newScene(1, one)
		s.Workloads.Unread = []snapshot.Unread{{Source: snapshot.SourcePods, Forbidden: true}}
		s.drift()
		s.pass()
		s.replaceWith("web-0", crashLoop)
		Expect(s.verdict()).To(Equal("Complete"))
		Expect(s.message()).To(HaveSuffix("The moved pods were not checked."))
	})

	Context("crash in a pool that stores only conditions", func() {
		It("finds them again in the records after a restart", func() {
			s := apiScene(1)
			s.onlyConditions, s.recorded.Moves = true, map[snapshot.Move]time.Time{}
			s.replaceWith("web-0", crashLoop)
			s.restart()
			s.run(200 * time.Second)
			Expect(s.verdict()).To(Equal("Stalled"))
			s.restart()
			s.run(time.Minute)
			Expect(s.message()).To(ContainSubstring("Deployment shop/api (CrashLoopBackOff)"))
			Expect(s.events).To(HaveExactElements(started, podsAreFailing, v1.EventRolloutStalled))
		})

		It("says that they were not checked if there are no records", func() {
			s := apiScene(2)
			s.onlyConditions = true
			s.stop(s.livePods[1])
			s.replaceWith("web-0", crashLoop)
			s.restart()
			s.replaceWith("web-1", healthy)
			Expect(s.message()).To(HaveSuffix("The moved pods were not checked."))
		})
	})
})

var _ = Describe("a rollout is never Stalled by", func() {
	DescribeTable("pods that", func(how conduct) {
		s := apiScene(2)
		s.replaceWith("web-0", how)
		s.expectNoStallFor(4 * time.Minute)
		s.replaceWith("web-1", how)
		s.expectNoStallFor(40 * time.Minute)
		Expect(s.events).To(HaveExactElements(started, completed))
	},
		Entry("crash for a minute and then start", crashesFor(time.Minute, 0, 5*time.Second)),
		Entry("crash for two minutes and then start", crashesFor(2*time.Minute, 0, 5*time.Second)),
		Entry("crash for a minute and then take long to start", crashesFor(time.Minute, 0, 8*time.Minute)),
		Entry("fail one pull after a slow start", conduct(func(pod *snapshot.Pod, start time.Time, age time.Duration) {
			if readyAfter(230*time.Second)(pod, start, age); age >= 200*time.Second && age < 220*time.Second {
				cannotPull(pod, start, age)
			}
		})),
		Entry("take ten minutes to become Ready", readyAfter(10*time.Minute)),
	)

	It("a workload that was broken before", func() {
		s := servingScene(1, func(s *scene) { s.start("api", "web-0", crashesFor(9*time.Hour, 20*time.Second, 0)) })
		s.run(6 * time.Minute)
		s.replaceWith("web-0", crashLoop)
		Expect(s.verdict()).To(Equal("Complete"))
		s.expectNoStallFor(40 * time.Minute)
	})

	It("one broken pod that moves before its slow sibling", func() {
		s := servingScene(2, func(s *scene) { s.start("api", "web-0", crashLoop); s.start("api", "web-1", healthy) })
		s.replaceWith("web-0", crashLoop)
		s.expectNoStallFor(5 * time.Minute)
		s.replaceWith("web-1", readyAfter(10*time.Minute))
		s.expectNoStallFor(40 * time.Minute)
		Expect(s.verdict()).To(Equal("Complete"))
	})

	It("a standby that is never Ready while its leader is", func() {
		s := servingScene(3, func(s *scene) { s.start("vault", "web-0", neverReady); s.start("vault", "web-2", healthy) })
		s.replaceWith("web-0", neverReady)
		s.expectNoStallFor(25 * time.Minute)
		s.restart()
		s.replaceWith("web-1", healthy)
		s.expectNoStallFor(25 * time.Minute)
		s.livePods[0].conduct = readyAfter(s.now.Sub(s.livePods[0].start) + 30*time.Second)
		s.replaceWith("web-2", neverReady)
		s.expectNoStallFor(40 * time.Minute)
		Expect(s.verdict()).To(Equal("Complete"))
	})

	It("a scale-down", func() {
		s := apiScene(2)
		s.replaceWith("web-0", readyAfter(10*time.Minute))
		s.stop(s.livePods[0])
		s.replaceWith("web-1", readyAfter(10*time.Minute))
		s.livePods = nil
		s.expectNoStallFor(40 * time.Minute)
		Expect(s.verdict()).To(Equal("Complete"))
	})

	It("a scale-up whose pod finds no node", func() {
		s := apiScene(1)
		s.start("api", "", nil)
		s.run(31 * time.Minute)
		Expect(s.events).NotTo(ContainElement(podsAreFailing))
	})

	It("a spot interruption of a new node", func() {
		s := apiScene(1)
		claim := s.replaceWith("web-0", readyAfter(2*time.Minute))
		s.change(claim, func(m *snapshot.Member) { m.Node, m.Claim.Deleted = &snapshot.Node{Name: m.Node.Name}, s.now })
		s.livePods[0].conduct = crashLoop
		pending := s.start("api", "", nil)
		s.expectNoStallFor(4 * time.Minute)
		s.stop(s.livePods[0])
		s.remove(claim)
		s.move(pending, s.addNode(), healthy)
		s.expectNoStallFor(40 * time.Minute)
		Expect(s.verdict()).To(Equal("Complete"))
	})

	DescribeTable("a broken revision that a team deploys meanwhile", func(how conduct) {
		s := apiScene(2)
		s.start("api", "web-1", how).workload.Revision = "2"
		claim := s.replaceWith("web-0", readyAfter(10*time.Minute))
		s.start("api", claim, how).workload.Revision = "2"
		s.expectNoStallFor(4 * time.Minute)
		s.replaceWith("web-1", readyAfter(10*time.Minute))
		s.livePods[2].conduct = how
		s.expectNoStallFor(40 * time.Minute)
		Expect(s.verdict()).To(Equal("Complete"))
	},
		Entry("with a probe", crashLoop),
		Entry("without one", crashesFor(9*time.Hour, 25*time.Second, 0)),
	)

	It("a database that is down for the old pods too, nor by the back-off after it", func() {
		s := apiScene(2)
		s.replaceWith("web-0", crashesFor(6*time.Minute, 0, 0))
		s.livePods[1].conduct = losesReadiness(s.now, s.now.Add(6*time.Minute))
		s.expectNoStallFor(20 * time.Minute)
	})

	It("a workload that breaks after it has survived", func() {
		s := apiScene(2)
		claim := s.replaceWith("web-0", healthy)
		s.run(6 * time.Minute)
		s.move(s.livePods[0], claim, crashLoop)
		s.replaceWith("web-1", crashLoop)
		s.expectNoStallFor(40 * time.Minute)
	})

	It("a workload that had survived and broken when the controller restarts", func() {
		s := apiScene(2)
		s.replaceWith("web-0", losesReadiness(s.now.Add(7*time.Minute), s.now.Add(9*time.Hour)))
		s.run(10 * time.Minute)
		s.restart()
		s.pass()
		Expect(s.rollout().Workloads.NotRecovered).To(BeZero())
	})

	It("a workload that breaks five minutes after the last node, and a scale-up does not open it again", func() {
		s := apiScene(1)
		claim := s.replaceWith("web-0", readyAfter(2*time.Minute))
		s.run(3 * time.Minute)
		s.start("api", claim, readyAfter(time.Minute))
		s.run(150 * time.Second)
		s.livePods = nil
		s.start("api", claim, crashLoop)
		s.expectNoStallFor(40 * time.Minute)
		Expect(s.events).To(HaveExactElements(started, completed))
	})
})
