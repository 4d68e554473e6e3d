package evaluate_test

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unique"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/rollout"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// sceneWithNodeClass has nodes that were launched from the first generation of a NodeClass, with the image v1.
func sceneWithNodeClass(nodes int, group string) *scene {
	s := newScene(0, one)
	s.edit("{template: {spec: {nodeClassRef: {kind: Class, group: " + group + "}}}}")
	s.karpenterSees()
	s.NodeClass = &snapshot.NodeClass{
		NodeClassRef: s.Pool.Spec.Template.NodeClassRef(), Generation: 1, Hash: "1", HashVersion: "v6", Images: []snapshot.Image{{ID: "v1"}}, ResolvedTime: s.now,
	}
	for range nodes {
		s.addNode()
	}
	s.run(2 * time.Minute)
	return s
}

func (s *scene) changeNodeClass(apply func(*snapshot.NodeClass)) {
	s.NodeClass = new(*s.NodeClass)
	apply(s.NodeClass)
	s.pass()
}

func (s *scene) editNodeClass(field string) {
	s.changeNodeClass(func(c *snapshot.NodeClass) {
		c.Generation, c.SpecTime, c.ResolvedTime = c.Generation+1, s.now, time.Time{}
		name := strings.TrimPrefix(field, "spec.")
		c.Fields = lo.Assign(c.Fields, map[string]snapshot.NodeClassField{name: {Digest: uint64(c.Generation)}})
		owned := &metav1.FieldsV1{Raw: fmt.Appendf(nil, `{"f:spec": {"f:%s": {}}}`, name)}
		c.Managers = snapshot.Managers{{Manager: "terraform", Time: snapshot.Stamp(s.now), FieldsV1: owned}}
	})
}

func (s *scene) resolve(image string) {
	s.changeNodeClass(func(c *snapshot.NodeClass) {
		c.ResolvedTime, c.StatusTime = cmp.Or(c.ResolvedTime, s.now), s.now
		c.Images = []snapshot.Image{{ID: image, Name: "node-" + image}}
	})
}

func (s *scene) changes() []string {
	return lo.Map(s.rollout().Changes, func(c v1.Change, _ int) string { return rollout.DescribeChange(c) })
}

// replaceWithDrifting replaces the only node, and has Karpenter mark the new one so long after it has initialized.
func (s *scene) replaceWithDrifting(reason string, after time.Duration) {
	s.replace(time.Minute, s.Members[0].Claim.Name)
	s.run(after)
	s.mark(s.Members[0].Claim.Name, reason)
	s.pass()
}

var _ = Describe("an edit of the NodeClass", func() {
	var s *scene
	BeforeEach(func() { s = sceneWithNodeClass(2, karpenter.GroupAWS) })

	DescribeTable("keeps the gate shut until it is resolved and Karpenter has had a minute", func(isPartial bool) {
		s.onlyConditions = isPartial
		Expect(s.verdict()).To(Equal("Complete"))
		s.editNodeClass("spec.subnetSelectorTerms")
		Expect(s.rollout().NodeClassGeneration).To(BeEquivalentTo(2))
		s.run(time.Hour)
		Expect(s.verdict()).To(Equal("AwaitingKarpenter"))
		s.resolve("v1")
		s.run(50 * time.Second)
		Expect(s.verdict()).To(Equal("AwaitingKarpenter"))
		s.run(interval)
		Expect(s.verdict()).To(Equal("Complete"))
		Expect(s.events).To(BeEmpty())
	}, Entry("with the CRD extension", false), Entry("with only conditions", true))

	It("outdates the nodes of another image before they are marked, and names it with the selector's manager", func() {
		s.editNodeClass("spec.amiSelectorTerms")
		s.run(10 * time.Minute)
		s.resolve("v2")
		Expect(s.rollout().DriftReasons).To(ConsistOf(v1.DriftReason{Reason: "AMIDrift", Nodes: 2}))
		Expect(s.changes()).To(ConsistOf("Class/default: image changed from v1 to v2 (node-v2), by terraform."))
		Expect(s.message()).To(ContainSubstring(s.changes()[0]))
		Expect(s.lastEvent).To(ContainSubstring(s.changes()[0]))

		By("naming no manager for the next, which the cloud finds by itself")
		s.replace(time.Minute, "web-0")
		s.resolve("v3")
		s.replace(time.Minute, "web-1", "web-2")
		Expect(s.verdict()).To(Equal("Complete"))
		Expect(s.changes()).To(HaveExactElements(ContainSubstring("from v1 to v2"), "Class/default: image changed from v2 to v3 (node-v3)."))
	})

	It("is not blamed for a rollout that begins long after", func() {
		s.editNodeClass("spec.ipPrefixCount")
		s.resolve("v1")
		s.run(5 * time.Minute)
		s.resolve("v2")
		Expect(s.changes()).To(ConsistOf("Class/default: image changed from v1 to v2 (node-v2)."))
	})

	It("is one of at most ten changes, of which the first stays", func() {
		s.resolve("v2")
		for n := range 15 {
			s.run(interval)
			s.editNodeClass(fmt.Sprint("spec.field", n))
		}
		Expect(s.changes()).To(And(HaveLen(10), ContainElements(ContainSubstring("image"), ContainSubstring("field14"))))
	})

	It("starts the deadline again", func() {
		s.resolve("v2")
		s.mark("web-0", "AMIDrift")
		s.mark("web-1", "AMIDrift")
		s.run(31 * time.Minute)
		Expect(s.verdict()).To(Equal("Stalled Unknown"))
		s.editNodeClass("spec.userData")
		Expect(s.rollout().ProgressDeadlineTime.Time).To(Equal(s.now.Add(30 * time.Minute)))
	})

	It("is not taken for done while the NodeClass fails to be read", func() {
		s.editNodeClass("spec.userData")
		s.NodeClass, s.NodeClassGap = nil, snapshot.GapFailing
		s.run(5 * time.Minute)
		Expect(s.verdict()).To(Equal("AwaitingKarpenter"))
	})

	It("cannot be promised without the permission, and the message says so once", func() {
		s.NodeClass, s.NodeClassGap = nil, snapshot.GapForbidden
		s.pass()
		Expect(s.writesDuring(time.Minute)).To(BeZero())
		Expect(s.rollout().NodeClassGeneration).To(BeZero())
		Expect(s.message()).To(Equal("No node is outdated. The NodeClass may not be read, so an edit of it shows only once Karpenter marks a node."))
	})

	It("is not mistaken beside upstream's planned condition", func() {
		s.setCondition(metav1.Condition{Type: "NodesUpToDate", Status: metav1.ConditionFalse, ObservedGeneration: 99})
		Expect(s.writesDuring(time.Minute)).To(BeZero())
	})
})

var _ = DescribeTable("a NodeClass outdates a node that is not marked", func(group string, change func(*snapshot.NodeClass, *snapshot.Shape), want string) {
	s := sceneWithNodeClass(1, group)
	s.NodeClass = new(*s.NodeClass)
	s.change("web-0", func(m *snapshot.Member) {
		shape := m.Claim.Shape.Value()
		change(s.NodeClass, &shape)
		m.Claim.Shape, m.Node.KubeletVersion = unique.Make(shape), "1.33.2"
	})
	s.pass()
	Expect(lo.FirstOrEmpty(s.rollout().DriftReasons).Reason).To(Equal(want))
},
	Entry("by its hash", karpenter.GroupAWS, func(c *snapshot.NodeClass, _ *snapshot.Shape) { c.Hash = "2" }, "NodeClassDrift"),
	Entry("not by a hash of another version", karpenter.GroupAWS, func(c *snapshot.NodeClass, _ *snapshot.Shape) { c.Hash, c.HashVersion = "2", "v7" }, ""),
	Entry("not by an empty list of images", karpenter.GroupAWS, func(c *snapshot.NodeClass, _ *snapshot.Shape) { c.Images = nil }, ""),
	Entry("by Azure's image", karpenter.GroupAzure, func(_ *snapshot.NodeClass, n *snapshot.Shape) { n.ImageID = "v0" }, "ImageDrift"),
	Entry("not by its letter case", karpenter.GroupAzure, func(_ *snapshot.NodeClass, n *snapshot.Shape) { n.ImageID = "V1" }, ""),
	Entry("not by that of an AKS machine", karpenter.GroupAzure, func(_ *snapshot.NodeClass, n *snapshot.Shape) { n.ImageID, n.IsAKSMachine = "v0", true }, ""),
	Entry("by Azure's version", karpenter.GroupAzure, func(c *snapshot.NodeClass, _ *snapshot.Shape) { c.KubernetesVersion = "1.34.0" }, "K8sVersionDrift"),
	Entry("not by the same version", karpenter.GroupAzure, func(c *snapshot.NodeClass, _ *snapshot.Shape) { c.KubernetesVersion = "1.33.2" }, ""),
	Entry("not in Auto Mode, whose NodeClaims have no hash", "eks.amazonaws.com", func(c *snapshot.NodeClass, n *snapshot.Shape) { c.Hash, n.NodeClassHash = "2", "" }, ""),
)

var _ = Describe("new nodes that drift", func() {
	var s *scene
	BeforeEach(func() {
		s = sceneWithNodeClass(1, karpenter.GroupAWS)
		s.run(time.Hour)
		s.mark("web-0", "SecurityGroupDrift")
		s.pass()
	})
	loop := func(nodes int) {
		for range nodes {
			s.replaceWithDrifting("SecurityGroupDrift", 4*time.Minute)
		}
	}

	It("are a loop at the third, which stays Stalled while nodes move and warns once", func() {
		loop(2)
		Expect(s.verdict()).To(Equal("Progressing"))
		loop(1)
		Expect(s.holds()).To(ConsistOf("DriftLoop  true 1 [web]"))
		s.events = nil
		s.replace(time.Minute, s.Members[0].Claim.Name)
		Expect(s.rollout()).To(And(HaveField("Outdated", BeZero()), HaveField("Summary", HaveSuffix("Stalled (DriftLoop)"))))
		s.mark(s.Members[0].Claim.Name, "SecurityGroupDrift")
		loop(2)
		Expect(s.rollout()).To(And(HaveField("LastStallCause", "DriftLoop"), HaveField("EstimatedEndTime", BeNil()), HaveField("Stuck", BeZero())))
		Expect(s.events).To(BeEmpty())
	})

	It("stop being one when a newer node stays unmarked", func() {
		loop(3)
		s.replace(time.Minute, s.Members[0].Claim.Name)
		s.run(11 * time.Minute)
		Expect(s.rollout()).To(And(HaveField("Summary", "Complete"), HaveField("DriftChain", BeNil())))
	})

	DescribeTable("stay one, between two replacements, when a manager of the spec changes only a label of", func(relabel func()) {
		s.editNodeClass("spec.tags")
		s.resolve("v1")
		loop(3)
		s.replace(time.Minute, s.Members[0].Claim.Name)
		s.run(interval)
		relabel()
		s.run(interval)
		s.restart()
		s.run(time.Minute)
		Expect([]string{s.verdict(), s.verdictOf(s.plugin(false))}).To(HaveEach("Stalled DriftLoop"))
		s.mark(s.Members[0].Claim.Name, "SecurityGroupDrift")
		s.pass()
		Expect(s.rollout().DriftChain.Nodes).To(BeEquivalentTo(4))
	},
		Entry("the pool", func() { s.Pool.SpecTime = s.now }),
		Entry("the NodeClass", func() { s.NodeClass.SpecTime, s.NodeClass.ResolvedTime = s.now, s.now }),
	)

	It("stop being one at an edit while there is no leader", func() {
		loop(3)
		s.now = s.now.Add(interval)
		s.edit("{weight: 5}")
		s.karpenterSees()
		s.restart()
		Expect(s.verdict()).To(Equal("Progressing"))
	})

	It("stop being one at an edit, and wait in a freeze", func() {
		loop(3)
		s.run(interval)
		s.edit(`{disruption: {budgets: [{nodes: "0", reasons: [Drifted]}]}}`)
		s.karpenterSees()
		s.pass()
		Expect(s.verdict()).To(Equal("Waiting"))
	})

	DescribeTable("are no loop", func(next func(n int)) {
		for n := range 5 {
			next(n)
			Expect(s.verdict()).To(Equal("Progressing"))
		}
	},
		Entry("after ten minutes", func(int) { s.replaceWithDrifting("SecurityGroupDrift", 11*time.Minute) }),
		Entry("for different reasons", func(n int) { s.replaceWithDrifting([]string{"SecurityGroupDrift", "SubnetDrift"}[n%2], time.Minute) }),
		Entry("after quick edits", func(int) {
			s.replace(time.Minute, s.Members[0].Claim.Name)
			s.run(interval)
			s.editNodeClass("spec.securityGroupSelectorTerms")
			s.mark(s.Members[0].Claim.Name, "SecurityGroupDrift")
			s.pass()
		}),
		Entry("when the cloud publishes images", func(n int) {
			s.replace(time.Minute, s.Members[0].Claim.Name)
			s.run(interval)
			s.resolve(fmt.Sprint("v", n+2))
			s.mark(s.Members[0].Claim.Name, "AMIDrift")
			s.pass()
		}),
	)
})

var _ = It("a prediction from the requirements is dropped if a working Karpenter leaves it unmarked, and is no stall", func() {
	s := newScene(2, one)
	s.edit("{template: {spec: {requirements: [{key: example.com/alias, operator: Exists}]}}}")
	s.karpenterSees()
	for range 18 {
		s.pass()
		Expect(s.verdict()).To(Equal("Progressing"))
		s.now = s.now.Add(interval)
	}
	Expect(s.changes()).To(ConsistOf("NodePool/web: spec.template.spec.requirements[example.com/alias] changed to Exists."))
	s.run(2 * time.Minute)
	Expect(s.verdict()).To(Equal("Complete"))
})
