package evaluate_test

import (
	"time"
	"unique"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/labels"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

func limitedScene() *scene {
	s := rollingScene(1, one)
	s.run(interval)
	unschedulable("web")(s)
	s.run(2 * time.Minute)
	Expect(s.summary()).To(Equal("0/1 Stalled (NodePoolLimits)"))
	return s
}

// failLaunch has a new NodeClaim fail for another cause than capacity, until Karpenter times it out.
func (s *scene) failLaunch() {
	name := s.addStartingNode()
	s.change(name, func(m *snapshot.Member) {
		m.Claim.ProviderID, m.Claim.Launched, m.Claim.LaunchError = "", false, "Unauthorized"
	})
	s.run(5 * time.Minute)
	s.remove(name)
}

var _ = Describe("the one verdict", func() {
	It("stays on the limits when the user raises the budget", func() {
		s := limitedScene()
		s.edit(`{disruption: {budgets: [{nodes: "5"}]}}`)
		s.karpenterSees()
		s.run(time.Minute)
		Expect(s.summary()).To(Equal("0/1 Stalled (NodePoolLimits)"))
		Expect(s.events).To(Equal([]string{started, stalled}))
	})

	It("says that launches fail, after a restart too", func() {
		s := rollingScene(1, one)
		s.failLaunch()
		s.run(2 * time.Minute)
		s.restart()
		s.run(time.Minute)
		Expect(s.summary()).To(Equal("0/1 Stalled (ReplacementNotReady)"))
		Expect([]string{s.message(), s.plugin(true).Holds[0].Message, s.plugin(false).Holds[0].Message}).To(HaveEach(ContainSubstring("fail to launch")))
	})

	It("orders objects by the nodes that they hold, and not by their pods", func() {
		s := rollingScene(3, one)
		s.addPDB("few-nodes", true)
		s.addPDB("many-nodes", true).Selector = labels.SelectorFromSet(labels.Set{"app": "cart"})
		s.Workloads.PDBs = snapshot.NewPDBIndex(s.pdbs)
		for range 3 {
			s.addPod("web-0", "Deployment")
		}
		for _, claim := range []string{"web-1", "web-2"} {
			s.addPod(claim, "Deployment").Workload = unique.Make(snapshot.Workload{Namespace: "shop", Kind: "Deployment", Name: "cart", Labels: "app=cart"})
		}
		s.run(2 * time.Minute)
		Expect(s.holds()).To(Equal([]string{"PodDisruptionBudget Drifted true 3 [shop/many-nodes shop/few-nodes]"}))
	})

	DescribeTable("stands, with its holds and its deadline, while a watch fails", func(stall func() *scene, source snapshot.Source) {
		s := stall()
		before, listed := s.rollout(), s.holds()
		s.Workloads.Unread = []snapshot.Unread{{Source: source}}
		s.run(2 * time.Minute)
		Expect(s.rollout()).To(BeComparableTo(before))
		Expect(s.holds()).To(Equal(listed))
		Expect(s.message()).To(ContainSubstring("could not be read"))
		s.Workloads.Unread = nil
		s.pass()
		Expect(s.rollout()).To(BeComparableTo(before))
		Expect(s.events).To(Equal([]string{started, stalled}))
	},
		Entry(nil, func() *scene { s, _ := stalledScene(); return s }, snapshot.SourcePods),
		Entry(nil, func() *scene { s, _ := stalledScene(); return s }, snapshot.SourcePDBs),
		Entry(nil, limitedScene, snapshot.SourceEvents),
	)

	It("takes a cure that can be seen, though pods may never be read", func() {
		s := rollingScene(1, one)
		s.Workloads.Unread = []snapshot.Unread{{Source: snapshot.SourcePods, Forbidden: true}}
		s.Members[0].Node.DoNotDisrupt = true
		s.run(time.Hour)
		s.Members[0].Node.DoNotDisrupt = false
		s.pass()
		Expect(s.summary()).To(Equal("0/1 Progressing"))
	})

	DescribeTable("takes nothing that passes for the cause of a stall by the deadline, or its end for the cure", func(begin func(*scene) (end func())) {
		s := rollingScene(1, one)
		s.run(27 * time.Minute)
		end := begin(s)
		s.run(4 * time.Minute)
		Expect(s.summary()).To(Equal("0/1 Stalled (Unknown)"))
		end()
		s.run(time.Minute)
		Expect(s.summary()).To(Equal("0/1 Stalled (Unknown)"))
		Expect(s.events).To(Equal([]string{started, stalled}))
	},
		Entry("a PodDisruptionBudget", func(s *scene) func() {
			s.addPod("web-0", "Deployment")
			pdb := s.addPDB("checkout", false)
			return func() { s.setAllowed(pdb, 1) }
		}),
		Entry("a NotReady node", func(s *scene) func() {
			s.change("web-0", func(m *snapshot.Member) { m.Node = &snapshot.Node{Name: m.Node.Name, NotReadySince: s.now} })
			return func() {
				s.change("web-0", func(m *snapshot.Member) { m.Node = &snapshot.Node{Name: m.Node.Name, Ready: true} })
			}
		}),
	)

	It("names a hold that is not lasting, if it has taken up the deadline", func() {
		s := rollingScene(1, one)
		withPDB("Deployment", false, asItIs)(s)
		s.run(30 * time.Minute)
		Expect(s.summary()).To(Equal("0/1 Stalled (PodDisruptionBudget)"))
	})

	DescribeTable("restarts the deadline for an edit of", func(edit string, restarts, isSeenLive bool) {
		s := rollingScene(1, one)
		due := s.rollout().ProgressDeadlineTime.Time
		s.run(20 * time.Minute)
		s.edit(edit)
		s.karpenterSees()
		if !isSeenLive {
			s.restart()
		}
		s.pass()
		Expect(s.rollout().ProgressDeadlineTime.Time).To(BeTemporally("==", lo.Ternary(restarts, s.now.Add(30*time.Minute), due)))
	},
		Entry("the limits", "{limits: {cpu: 100}}", true, true),
		Entry("the budgets", `{disruption: {budgets: [{nodes: "2"}]}}`, true, true),
		Entry("the budgets, while there is no leader", `{disruption: {budgets: [{nodes: "2"}]}}`, true, false),
		Entry("not the weight", "{weight: 5}", false, true),
		Entry("not consolidateAfter, while there is no leader", "{disruption: {consolidateAfter: 1m}}", false, false),
	)

	DescribeTable("counts the replaced nodes through an edit while there is no leader", func(edit func(*scene), want string) {
		s := rollingScene(4, one)
		s.replace(time.Minute, "web-0")
		s.now = s.now.Add(time.Minute)
		s.addNode()
		s.remove("web-1")
		s.now = s.now.Add(time.Minute)
		s.addNode()
		edit(s)
		s.karpenterSees()
		s.karpenterMarks()
		s.restart()
		s.pass()
		Expect(s.summary()).To(Equal(want))
	},
		Entry("a second edit", func(s *scene) { s.editTemplate("again") }, "2/7 Progressing"),
		Entry("a revert", func(s *scene) { s.edit("{template: {metadata: null}}") }, "2/5 Progressing"),
	)

	It("goes on from what revision 2 of the CRD extension stored", func() {
		s, _ := stalledScene()
		before := s.rollout()
		s.Pool.Status.Disruption.Rollout.Checkpoint = nil
		s.now = s.now.Add(time.Minute)
		s.restart()
		s.pass()
		Expect(s.rollout()).To(And(HaveField("Summary", before.Summary), HaveField("ProgressDeadlineTime.Time", BeTemporally("==", before.ProgressDeadlineTime.Time))))
		Expect(s.events).To(Equal([]string{started, stalled}))
	})
})

var _ = Describe("the plugin's own look", func() {
	It("grants the minute after an edit, though the causes are old, and applies no deadline without a stored one", func() {
		s := newScene(1, one)
		withPDB("Deployment", true, asItIs)(s)
		s.now = s.now.Add(time.Hour)
		s.drift()
		s.now = s.now.Add(59 * time.Second)
		Expect(s.plugin(true)).To(And(HaveField("Stale", fleet.StaleOldGeneration), HaveField("Rollout.Summary", "1 left, Progressing")))
		s.now = s.now.Add(time.Second)
		Expect(s.plugin(true).Rollout.Summary).To(Equal("1 left, Stalled (PodDisruptionBudget)"))
		s.pdbs[0].Allowed, s.now = 1, s.now.Add(time.Hour)
		Expect(s.plugin(true).Rollout).To(And(HaveField("Summary", "1 left, Progressing"), HaveField("ProgressDeadlineTime", BeNil())))
	})

	It("takes an edit that nobody has seen for a young one, while the controller runs", func() {
		s := newScene(1, one)
		s.editTemplate("next")
		s.Pool.SpecTime = s.now.Add(-time.Hour)
		Expect([]v1.RolloutState{s.plugin(true).State(), s.plugin(false).State()}).To(Equal([]v1.RolloutState{v1.RolloutProgressing, v1.RolloutStalled}))
	})

	It("takes over a minute past the stored deadline, whatever the controller's flag", func() {
		s := newScene(3, one)
		s.options.ProgressDeadline = 5 * time.Minute
		s.restart()
		s.drift()
		s.pass()
		s.replace(time.Minute, "web-0")
		s.now = s.now.Add(5*time.Minute + 59*time.Second)
		Expect(s.plugin(true)).To(And(HaveField("Stale", BeEmpty()), HaveField("Rollout.Summary", "1/3 Progressing")))
		s.now = s.now.Add(time.Second)
		Expect(s.plugin(true)).To(And(HaveField("Stale", fleet.StaleDeadlinePassed), HaveField("Rollout.Summary", "1/3 Stalled (Unknown)")))
	})

	It("takes over when the NodeClaims contradict the condition, in either direction", func() {
		s := newScene(1, one)
		s.mark("web-0", "AMIDrift")
		Expect(s.plugin(true)).To(And(HaveField("Stale", fleet.StaleContradicted), HaveField("State()", v1.RolloutProgressing)))
		s.run(time.Hour)
		s.remove("web-0")
		Expect(s.plugin(true)).To(And(HaveField("Stale", fleet.StaleContradicted), HaveField("State()", v1.RolloutComplete)))
	})

	It("sees a cure before the controller has written it", func() {
		s, pdb := stalledScene()
		pdb.Allowed, s.now = 1, s.now.Add(2*time.Second)
		Expect(s.plugin(true)).To(And(HaveField("Stale", fleet.StaleCured), HaveField("State()", v1.RolloutProgressing)))
	})

	It("sees a cure that a dead controller does not", func() {
		s, pdb := stalledScene()
		pdb.Allowed, s.now = 1, s.now.Add(time.Hour)
		Expect(s.plugin(false).State()).To(Equal(v1.RolloutProgressing))
	})
})
