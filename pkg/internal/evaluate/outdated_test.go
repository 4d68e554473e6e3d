package evaluate_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	one     = `[{nodes: "1"}]`
	inZoneB = "{template: {spec: {requirements: [{key: zone, operator: In, values: [b]}]}}}"
)

var _ = Describe("outdated nodes", func() {
	It("are known at the first pass after an edit, before Karpenter has seen it", func() {
		s := newScene(3, one)
		s.editTemplate("next")
		s.pass()
		Expect(s.state.RolledOut).To(And(HaveField("Status", metav1.ConditionFalse), HaveField("ObservedGeneration", s.Pool.Generation)))
		Expect(s.rollout().DriftReasons).To(Equal([]v1.DriftReason{{Reason: "NodePoolDrifted", Nodes: 3}}))
	})

	It("go by labels only once a NodeClaim is launched", func() {
		s := newScene(1, one)
		s.change(s.addStartingNode(), func(m *snapshot.Member) { m.Claim.Launched = false })
		s.edit(inZoneB)
		s.pass()
		Expect(s.rollout().DriftReasons).To(Equal([]v1.DriftReason{{Reason: "RequirementsDrifted", Nodes: 1}}))
	})

	It("do not come of an edit that drifts nothing, even if Karpenter never sees it", func() {
		s := newScene(2, one)
		s.edit("{weight: 5, template: {spec: {requirements: [{key: zone, operator: In, values: [a, b]}]}}}")
		s.run(time.Hour)
		Expect(s.state.RolledOut.Status).To(Equal(metav1.ConditionTrue))
		Expect(s.events).To(BeEmpty())
	})

	It("stay outdated if Karpenter stops between writing its conditions and its hash", func() {
		s := newScene(2, one)
		s.editTemplate("next")
		s.setReady(metav1.ConditionTrue)
		s.run(5 * time.Minute)
		Expect(s.summary()).To(Equal("0/2 Stalled (KarpenterInactive)"))
	})

	It("date from when an edit was seen, if it only removed a field and so moved no time", func() {
		s := rollingScene(1, one)
		s.replace(time.Minute, "web-0")
		s.run(time.Hour)
		before := s.Pool.SpecTime
		s.edit("{template: {metadata: null}}")
		s.Pool.SpecTime = before
		s.assessAndStore()
		Expect(s.summary()).To(Equal("0/1 Progressing"))
		Expect(s.holds()).To(BeEmpty())
	})

	DescribeTable("are left to Karpenter's marks, after a minute of AwaitingKarpenter, for", func(distrust func(*scene)) {
		s := newScene(2, one)
		s.editTemplate("next")
		distrust(s)
		s.setReady(metav1.ConditionTrue)
		s.restart()
		s.run(50 * time.Second)
		Expect(s.state.RolledOut).To(And(HaveField("Status", metav1.ConditionUnknown), HaveField("Reason", "AwaitingKarpenter")))
		s.run(10 * time.Second)
		Expect(s.state.RolledOut.Status).To(Equal(metav1.ConditionTrue))
		s.karpenterMarks()
		s.pass()
		Expect(s.summary()).To(Equal("0/2 Progressing"))
	},
		Entry("another hash version", func(s *scene) { s.Pool.Annotations[karpv1.NodePoolHashVersionAnnotationKey] = "v4" }),
		Entry("a template field that the library lacks", func(s *scene) { s.edit("{template: {spec: {later: true}}}") }),
		Entry("an operator that it lacks", func(s *scene) { s.edit("{template: {spec: {requirements: [{key: a, operator: Near}]}}}") }),
		Entry("a hash that Karpenter contradicts", func(s *scene) { s.Pool.Annotations[karpv1.NodePoolHashAnnotationKey] = "1" }),
	)
})
