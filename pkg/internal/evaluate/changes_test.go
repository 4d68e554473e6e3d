package evaluate_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/rollout"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

func (s *scene) rehash() {
	s.changeNodeClass(func(c *snapshot.NodeClass) {
		c.Hash, c.StatusTime, c.ResolvedTime = c.Hash+"1", s.now, lo.CoalesceOrEmpty(c.ResolvedTime, s.now)
	})
}

var _ = Describe("what changed", func() {
	var s *scene
	BeforeEach(func() {
		s = sceneWithNodeClass(2, karpenter.GroupAWS)
		s.editNodeClass("spec.tags")
		s.resolve("v1")
		s.run(5 * time.Minute)
	})
	removeTag := func(c *snapshot.NodeClass) {
		c.Generation, c.Fields = c.Generation+1, map[string]snapshot.NodeClassField{"tags": {Digest: 99}}
		c.ResolvedTime = time.Time{}
	}

	It("has no manager where a patch has removed a tag", func() {
		s.changeNodeClass(removeTag)
		s.rehash()
		Expect(s.changes()).To(ConsistOf("Class/default: spec.tags changed."))
	})

	It("has none either, nor the time of an older write, if no controller saw that patch", func() {
		s.NodeClass = new(*s.NodeClass)
		removeTag(s.NodeClass)
		s.NodeClass.Hash, s.NodeClass.StatusTime = "2", s.now
		s.restart()
		Expect(s.changes()).To(ConsistOf("Class/default: spec changed."))
		Expect(s.rollout().Changes[0].Time.Time).To(Equal(s.now))
	})

	DescribeTable("has none where a patch has removed a taint from the pool", func(isSeen bool, want string) {
		s = newScene(0, one)
		s.edit("{template: {spec: {taints: [{key: a, effect: NoSchedule}, {key: b, effect: NoSchedule}]}}}")
		owned := &metav1.FieldsV1{Raw: []byte(`{"f:spec": {"f:template": {"f:spec": {"f:taints": {}}}}}`)}
		s.Pool.Managers = snapshot.Managers{{Manager: "terraform", Time: snapshot.Stamp(s.now), FieldsV1: owned}}
		s.karpenterSees()
		s.addNode()
		s.run(5 * time.Minute)
		s.edit("{template: {spec: {taints: [{key: a, effect: NoSchedule}]}}}")
		lo.Ternary(isSeen, s.pass, s.restart)()
		Expect(s.rollout().Changes).To(ConsistOf(And(
			HaveField("Field", want), HaveField("Manager", ""), HaveField("Time.Time", s.now))))
	}, Entry("before the controller's eyes", true, "spec.template.spec.taints"), Entry("unseen", false, "spec.template"))

	DescribeTable("is the edit of userData, and not a harmless one just before", func(harmless string) {
		s.editNodeClass(harmless)
		s.run(20 * time.Second)
		s.editNodeClass("spec.userData")
		s.rehash()
		s.run(interval)
		Expect(s.changes()).To(ConsistOf("Class/default: spec.userData changed, by terraform."))
		Expect(s.lastEvent).To(HaveSuffix(s.changes()[0]))
	}, Entry(nil, "spec.ipPrefixCount"), Entry(nil, "spec.subnetSelectorTerms"))

	It("keeps all the fields of one write, and blames the one that outdates nodes", func() {
		s.editNodeClass("spec.ipPrefixCount")
		s.editNodeClass("spec.userData")
		s.rehash()
		Expect(s.changes()).To(HaveLen(2))
		Expect([]string{s.lastEvent, s.message()}).To(HaveEach(ContainSubstring("spec.userData changed")))
	})

	It("is the selector that fits Karpenter's mark, though a harmless edit came after it", func() {
		for _, field := range []string{"subnetSelectorTerms", "securityGroupSelectorTerms", "ipPrefixCount"} {
			s.editNodeClass("spec." + field)
			s.run(interval)
		}
		s.mark("web-0", "SecurityGroupDrift")
		s.pass()
		Expect(s.lastEvent).To(ContainSubstring("spec.securityGroupSelectorTerms changed"))
	})

	It("is the requirement that nodes do not meet, and not one that they do", func() {
		for _, requirements := range []string{"{key: zone, operator: Exists}", "{key: gpu, operator: Exists}, {key: zone, operator: Exists}"} {
			s.run(20 * time.Second)
			s.edit(fmt.Sprintf("{template: {spec: {requirements: [%s]}}}", requirements))
			s.karpenterSees()
			s.pass()
		}
		Expect(s.changes()).To(ConsistOf(ContainSubstring("requirements[gpu]")))
	})

	DescribeTable("is no edit where the hash changes by itself, as with the cluster's CA", func(before func()) {
		before()
		s.rehash()
		Expect(s.changes()).To(ConsistOf("Class/default: hash changed."))
		Expect(s.rollout().Changes[0].Time.Time).To(Equal(s.now))
	},
		Entry("long after the last edit", func() {}),
		Entry("after a restart", func() { s.restart() }),
		Entry("just after a harmless edit", func() { s.editNodeClass("spec.ipPrefixCount"); s.run(interval) }),
	)
})

var _ = Describe("an edit of a NodeClass whose conditions have no generation, while Karpenter is down,", func() {
	var s *scene
	BeforeEach(func() { s = sceneWithNodeClass(1, karpenter.GroupAWS) })
	edit := func() {
		s.changeNodeClass(func(c *snapshot.NodeClass) {
			c.LacksGeneration, c.Generation, c.SpecTime, c.ResolvedTime = true, 2, s.now, s.now
		})
		s.run(5 * time.Minute)
	}

	It("keeps the gate shut where the pool tells which generation Karpenter has seen", func() {
		s.Pool.Status.NodeClassGeneration = 1
		edit()
		Expect(s.verdict()).To(Equal("AwaitingKarpenter"))
		s.Pool = new(*s.Pool)
		s.Pool.Status.NodeClassGeneration = 2
		s.assessAndStore()
		Expect(s.verdict()).To(Equal("AwaitingKarpenter"), "Karpenter has not had its minute")
		s.now = s.now.Add(time.Minute)
		s.pass()
		Expect(s.message()).To(Equal("No node is outdated."))
	})

	It("is otherwise said to be in doubt, until the provider writes", func() {
		edit()
		Expect(s.message()).To(Equal("No node is outdated. " + rollout.MayBeUnseen))
		s.changeNodeClass(func(c *snapshot.NodeClass) { c.StatusTime = s.now })
		Expect(s.message()).To(Equal("No node is outdated."))
	})
})
