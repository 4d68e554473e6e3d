package evaluate_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

var _ = DescribeTableSubtree("outside a rollout,", func(isPartial bool) {
	var s *scene
	BeforeEach(func() {
		s = newScene(1, one)
		s.onlyConditions = isPartial
	})
	remark := func(name, text string) { s.change(name, func(m *snapshot.Member) { m.Claim.Remarks = text }) }

	It("a node that does not start is warned of once, and costs no write when Karpenter rewords its reason", func() {
		name := s.addStartingNode()
		remark(name, "Registered=Unknown (Odd)")
		s.run(deadline - interval)
		Expect(s.summary()).To(Equal("Complete"))
		Expect(s.state.StuckStarting).To(BeZero())
		s.run(interval)
		Expect(s.summary()).To(Equal("Complete, 1 stuck"))
		Expect(s.state.StuckStarting).To(Equal(1))
		Expect(s.state.RolledOut.Status).To(Equal(metav1.ConditionTrue))
		Expect([]string{s.message(), s.lastEvent}).To(HaveEach(And(
			ContainSubstring("NodeClaim web-1 (Registering since 2026-03-02T09:05:00Z)"),
			ContainSubstring("Karpenter says Registered=Unknown (Odd). It has no Node."))))
		for try := range 10 {
			remark(name, fmt.Sprint("try ", try))
			s.restart()
			Expect(s.writesDuring(time.Minute)).To(BeZero())
		}
		Expect(s.events).To(Equal([]string{stuck}))

		By("telling of a second one")
		remark(s.addStartingNode(), "Registered=Unknown (Other)")
		s.run(deadline)
		Expect(s.events).To(Equal([]string{stuck, stuck}))
		Expect(s.lastEvent).To(ContainSubstring("(Other)"))

		s.initialize(name)
		s.remove("web-2")
		s.pass()
		Expect(s.message()).To(Equal("No node is outdated."))
	})

	It("a node that got stuck while no controller ran is named, and warned of if the status tells that nobody has", func() {
		s.addStartingNode()
		s.now = s.now.Add(time.Hour)
		s.restart()
		s.pass()
		Expect(s.message()).To(ContainSubstring("Stuck: NodeClaim web-"))
		Expect(s.events).To(Equal(lo.Ternary(s.onlyConditions, nil, []string{stuck})))
	})

	It("a drain whose pod takes two hours is never stuck, to its end", func() {
		s.drain("web-0")
		pod := s.addPod("web-0", "Deployment")
		pod.DeletionTime, pod.DeletionGracePeriodSeconds = s.now.Add(2*time.Hour), 7200
		s.run(2 * time.Hour)
		clear(s.Workloads.Pods)
		s.change("web-0", func(m *snapshot.Member) { m.Claim.LastPodEventTime = s.now })
		s.run(time.Minute)
		s.terminate("web-0")
		s.run(10 * time.Minute)
		Expect(s.events).To(BeEmpty())
	})

	It("a drain is not stuck at the moment when an annotation lapses", func() {
		s.drain("web-0")
		pod := s.addPod("web-0", "Deployment")
		pod.DoNotDisrupt, pod.DoNotDisruptUntilUnix = true, s.now.Add(time.Hour).Unix()
		s.run(time.Hour + time.Minute)
		Expect(s.events).To(BeEmpty())
		s.run(time.Minute)
		Expect(s.lastEvent).To(ContainSubstring("has not evicted the pods of Deployment shop/checkout"))
		Expect(s.state.StuckStarting).To(BeZero())
	})

	It("a stuck drain stays so when some pod ends, and while pods cannot be read", func() {
		s.drain("web-0")
		s.run(deadline)
		s.change("web-0", func(m *snapshot.Member) { m.Claim.LastPodEventTime = s.now })
		s.assessAndStore()
		Expect(s.summary()).To(Equal("Complete, 1 stuck"))
		s.now = s.now.Add(time.Hour)
		s.Workloads.Unread = []snapshot.Unread{{Source: snapshot.SourcePods}}
		s.assessAndStore()
		Expect(append(s.events, s.summary())).To(Equal([]string{stuck, "Complete, 1 stuck"}))
	})

	It("a controller that may not read pods goes by a drain's age", func() {
		s.Workloads.Unread = []snapshot.Unread{{Source: snapshot.SourcePods, Forbidden: true}}
		s.drain("web-0")
		s.run(deadline)
		Expect(append(s.events, s.summary())).To(Equal([]string{stuck, "Complete, 1 stuck"}))
	})

	It("nothing is stuck by its age without a deadline", func() {
		s.Pool.Annotations[v1.AnnotationProgressDeadline] = "0"
		s.addStartingNode()
		s.run(time.Hour)
		Expect(s.events).To(BeEmpty())
	})

	Describe("a pool that is not Ready", func() {
		const notReady = v1.EventNodePoolNotReady

		It("is warned of after two minutes, and not again until it has been Ready", func() {
			s.setReady(metav1.ConditionFalse)
			s.run(2*time.Minute - interval)
			Expect(s.events).To(BeEmpty())
			s.run(interval)
			Expect(s.lastEvent).To(ContainSubstring("not Ready (Subnets"))
			Expect(s.state.RolledOut.Reason).To(Equal(v1.ConditionReasonNodeClassNotReady))

			s.restart()
			s.edit("{weight: 2}")
			s.setReady(metav1.ConditionUnknown)
			s.run(interval)
			s.setReady(metav1.ConditionFalse)
			s.run(10 * time.Minute)
			Expect(s.events).To(Equal([]string{notReady}))
			Expect(s.state.CannotLaunch()).To(BeTrue())

			s.karpenterSees()
			s.run(2 * time.Minute)
			Expect(s.state.CannotLaunch()).To(BeFalse())
			s.setReady(metav1.ConditionFalse)
			s.run(2 * time.Minute)
			Expect(s.events).To(Equal([]string{notReady, notReady}))
		})

		It("is not warned of without nodes", func() {
			s.remove("web-0")
			s.setReady(metav1.ConditionFalse)
			s.run(10 * time.Minute)
			Expect(s.events).To(BeEmpty())
		})
	})
},
	Entry("with the CRD extension,", false),
	Entry("with only conditions,", true),
)
