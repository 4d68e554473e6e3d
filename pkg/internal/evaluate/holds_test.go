package evaluate_test

import (
	"fmt"
	"slices"
	"time"
	"unique"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

func onClaim(apply func(*snapshot.NodeClaim, time.Time)) func(*scene) {
	return func(s *scene) { s.change("web-0", func(m *snapshot.Member) { apply(m.Claim, s.now) }) }
}

func draining(then func(*scene)) func(*scene) {
	return func(s *scene) { s.drain("web-0"); then(s) }
}

func withPDB(ownerKind string, forbids bool, edit func(*snapshot.Pod, *snapshot.PDB)) func(*scene) {
	return func(s *scene) { edit(s.addPod("web-0", ownerKind), s.addPDB("checkout", forbids)) }
}

func unlaunched(provider string, created time.Time) *snapshot.NodeClaim {
	return &snapshot.NodeClaim{Name: "batch-1", Created: created, Shape: unique.Make(snapshot.Shape{Provider: provider})}
}

func asItIs(*snapshot.Pod, *snapshot.PDB) {}

const fitsNowhere = "Not all pods would schedule, shop/on-web-0 => "

func unschedulable(poolsAtLimit ...string) func(*scene) {
	return func(s *scene) {
		s.addPod("web-0", "Deployment")
		message := fitsNowhere + "incompatible requirements"
		for _, pool := range poolsAtLimit {
			message += `; all available instance types exceed limits for nodepool: "` + pool + `"`
		}
		s.addEvent("web-0", karpenter.ReasonBlocked, message)
	}
}

var _ = Describe("the holds of one outdated node", func() {
	DescribeTable("after three minutes are", func(arrange func(*scene), state v1.RolloutState, want ...string) {
		s := rollingScene(1, one)
		arrange(s)
		s.run(3 * time.Minute)
		Expect(s.holds()).To(HaveExactElements(want))
		Expect(s.rollout().State).To(Equal(state))
		Expect(s.message()).NotTo(ContainSubstring("%!"))
	},
		Entry("an edit that Karpenter has not seen", func(s *scene) { s.edit("{weight: 1}") }, v1.RolloutStalled, "KarpenterInactive  true 1 []"),
		Entry("a mark that does not come", onClaim(func(c *snapshot.NodeClaim, _ time.Time) { c.Drifted = false }), v1.RolloutStalled, "KarpenterInactive  true 1 []"),
		Entry("none if Karpenter's conditions carry no generation", func(s *scene) {
			s.edit("{weight: 1}")
			s.Pool.Status.Conditions = slices.Clone(s.Pool.Status.Conditions)
			for i := range s.Pool.Status.Conditions[:2] {
				s.Pool.Status.Conditions[i].ObservedGeneration = 0
			}
		}, v1.RolloutProgressing),
		Entry("another pool's NodeClaim without an instance", func(s *scene) {
			s.Starting = []*snapshot.NodeClaim{unlaunched("", s.now)}
		}, v1.RolloutProgressing, "NodeClaimNotLaunched  false 1 [batch-1]"),
		Entry("the same, for good", func(s *scene) {
			s.Starting = []*snapshot.NodeClaim{unlaunched("", s.now.Add(-5*time.Minute))}
		}, v1.RolloutStalled, "NodeClaimNotLaunched  true 1 [batch-1]"),
		Entry("none by a NodeClaim of the cloud's own Karpenter", func(s *scene) {
			s.Starting = []*snapshot.NodeClaim{unlaunched("eks.amazonaws.com", s.now.Add(-5*time.Minute))}
		}, v1.RolloutProgressing),
		Entry("none by an event from when the pool was not Ready", func(s *scene) {
			s.setReady(metav1.ConditionFalse)
			unschedulable()(s)
			s.run(2 * time.Minute)
			s.karpenterSees()
		}, v1.RolloutProgressing),
		Entry("a pool that is not Ready, without its effect", func(s *scene) {
			unschedulable()(s)
			s.setReady(metav1.ConditionFalse)
		}, v1.RolloutStalled, "NodePoolNotReady  true 1 [web]"),
		Entry("a static pool at its limit", func(s *scene) { s.edit("{replicas: 1, limits: {nodes: 1}}"); s.karpenterSees() },
			v1.RolloutStalled, "NodePoolLimits  true 1 [web]"),
		Entry("none below that limit", func(s *scene) { s.edit("{replicas: 1, limits: {nodes: '2'}}"); s.karpenterSees() }, v1.RolloutProgressing),
		Entry("the pool's own limits", unschedulable("batch", "web"), v1.RolloutStalled, "NodePoolLimits  true 1 [web]"),
		Entry("not another pool's", unschedulable("batch"), v1.RolloutStalled, "PodsUnschedulable Drifted true 1 [Deployment shop/checkout]"),
		Entry("none by an event from before the limits were raised", func(s *scene) {
			unschedulable("web")(s)
			s.run(interval)
			s.edit("{limits: {cpu: 100}}")
			s.karpenterSees()
		}, v1.RolloutProgressing),
		Entry("none by an event that Karpenter has not repeated", func(s *scene) { unschedulable()(s); s.run(10 * time.Minute) }, v1.RolloutProgressing),
		Entry("a PDB that never allows", withPDB("Deployment", true, asItIs), v1.RolloutStalled, "PodDisruptionBudget Drifted true 1 [shop/checkout]"),
		Entry("the same on a Job", withPDB("Job", true, asItIs), v1.RolloutProgressing, "PodDisruptionBudget Drifted false 1 [shop/checkout]"),
		Entry("a PDB of a sick app", withPDB("Deployment", false, asItIs), v1.RolloutProgressing, "PodDisruptionBudget Drifted false 1 [shop/checkout]"),
		Entry("none by a PDB that has only just dropped to 0", withPDB("Deployment", false, func(_ *snapshot.Pod, pdb *snapshot.PDB) {
			pdb.BlockedSince = pdb.BlockedSince.Add(2 * time.Minute)
		}), v1.RolloutProgressing),
		Entry("none by a PDB that lets unhealthy pods go", withPDB("Deployment", true, func(pod *snapshot.Pod, pdb *snapshot.PDB) {
			pod.Ready, pod.NotReady, pdb.EvictsUnhealthy = false, true, true
		}), v1.RolloutProgressing),
		Entry("none by a PDB on a pod that is not drained", withPDB("DaemonSet", true, func(pod *snapshot.Pod, _ *snapshot.PDB) { pod.Drainable = false }),
			v1.RolloutProgressing),
		Entry("none by a PDB that a terminationGracePeriod overrides", func(s *scene) {
			withPDB("Deployment", true, asItIs)(s)
			onClaim(func(c *snapshot.NodeClaim, _ time.Time) { c.TerminationGracePeriod = "1h" })(s)
		}, v1.RolloutProgressing),
		Entry("two PDBs on one pod", func(s *scene) {
			withPDB("Deployment", false, func(_ *snapshot.Pod, pdb *snapshot.PDB) { pdb.Allowed = 1 })(s)
			s.addPDB("all", false).Allowed = 1
		}, v1.RolloutStalled, "OverlappingPodDisruptionBudgets Drifted true 1 [shop/all shop/checkout]"),
		Entry("the annotation on a bare pod", func(s *scene) { s.addPod("web-0", "").DoNotDisrupt = true },
			v1.RolloutStalled, "PodDoNotDisrupt Drifted true 1 [Pod shop/on-web-0]"),
		Entry("the annotation with a duration", func(s *scene) {
			pod := s.addPod("web-0", "StatefulSet")
			pod.DoNotDisrupt, pod.DoNotDisruptUntilUnix = true, s.now.Add(2*time.Hour).Unix()
			s.run(time.Hour)
		}, v1.RolloutProgressing, "PodDoNotDisrupt Drifted false 1 [StatefulSet shop/checkout]"),
		Entry("the annotation on the node", func(s *scene) { s.Members[0].Node.DoNotDisrupt = true },
			v1.RolloutStalled, "NodeDoNotDisrupt Drifted true 1 [node-web-0]"),
		Entry("a node that never finished starting", func(s *scene) {
			onClaim(func(c *snapshot.NodeClaim, _ time.Time) { c.Initialized = false })(s)
			s.run(10 * time.Minute)
		}, v1.RolloutStalled, "NodeNotInitialized Starting true 1 [node-web-0]"),
		Entry("a nomination that Karpenter repeats", func(s *scene) {
			first := s.now
			s.run(2 * time.Minute)
			s.now = s.now.Add(-interval)
			event := s.addEvent("web-0", karpenter.ReasonBlocked, "Node is nominated for a pending pod")
			event.First, event.Last = first, s.now.Add(2*time.Minute)
		}, v1.RolloutProgressing, "NodeNominated Drifted false 1 [node-web-0]"),
		Entry("a terminating pod", draining(func(s *scene) {
			pod := s.addPod("web-0", "Deployment")
			pod.DeletionTime, pod.DeletionGracePeriodSeconds = s.now.Add(time.Hour), 3600
		}), v1.RolloutProgressing, "PodTerminating Draining false 1 [Deployment shop/checkout]"),
		Entry("none by a PDB on a Pending pod in a drain", draining(withPDB("Deployment", true, func(pod *snapshot.Pod, _ *snapshot.PDB) { pod.Pending = true })),
			v1.RolloutProgressing),
		Entry("none by a PDB on an unready pod in a drain, while enough are healthy", draining(withPDB("Deployment", false, func(pod *snapshot.Pod, pdb *snapshot.PDB) {
			pod.Ready, pdb.CurrentHealthy, pdb.DesiredHealthy = false, 2, 2
		})), v1.RolloutProgressing),
		Entry("a volume", draining(onClaim(func(c *snapshot.NodeClaim, _ time.Time) { c.AwaitingVolumes = true })),
			v1.RolloutProgressing, "VolumeAttached Draining false 1 [node-web-0]"),
		Entry("none by an instance that takes minutes to end", draining(func(s *scene) { s.terminate("web-0"); s.run(11 * time.Minute) }), v1.RolloutProgressing),
		Entry("an instance that takes a quarter of an hour", draining(func(s *scene) { s.terminate("web-0"); s.run(13 * time.Minute) }),
			v1.RolloutProgressing, "InstanceTerminating Draining false 1 [node-web-0]"),
		Entry("a NodeClaim without a Node", func(s *scene) { s.change("web-0", func(m *snapshot.Member) { m.Node, m.Counted = nil, false }) },
			v1.RolloutStalled, "NodeMissing Drifted true 1 [web-0]"),
		Entry("the same, not for good while it has only just initialized", func(s *scene) {
			s.change("web-0", func(m *snapshot.Member) { m.Node, m.Counted, m.Claim.InitializedTime = nil, false, s.now })
		}, v1.RolloutProgressing, "NodeMissing Drifted false 1 [web-0]"),
		Entry("a pick with no replacement", func(s *scene) { s.pick("web-0"); s.run(3 * time.Minute) }, v1.RolloutProgressing, "ReplacementNotReady  false 1 []"),
	)

	DescribeTable("name the pool with older drift that Karpenter is busy with, and pause the deadline", func(fitsThere bool) {
		busy := rollingScene(50, `[{nodes: "100%"}]`)
		s := newScene(1, one)
		s.neighbor = busy
		s.Pool.Name = "later"
		onClaim(func(c *snapshot.NodeClaim, _ time.Time) { c.Pool = "later" })(s)
		s.run(interval)
		s.drift()
		for i := range 40 {
			busy.replace(time.Minute, fmt.Sprint("web-", i))
			if fitsThere {
				s.addEvent("web-0", karpenter.ReasonBlocked, "Not all pods would schedule, shop/on-web-0 => "+
					fmt.Sprint("would schedule against uninitialized nodeclaim/web-", 50+i))
			}
			s.run(time.Minute)
		}
		Expect(s.holds()).To(Equal([]string{"OtherNodePool  false 1 [web]"}))
		Expect(s.rollout()).To(And(HaveField("State", v1.RolloutProgressing), HaveField("ProgressDeadlineTime", BeNil())))
	},
		Entry("with no event", false),
		Entry("although the pods would fit on each of its new nodes", true),
	)
})

var _ = Describe("the list of holds", func() {
	It("is there while Waiting, and for a node that is not outdated but has long used up budget", func() {
		s := rollingScene(1, frozenUntilNoon)
		s.addPod("web-0", "Deployment").DoNotDisrupt = true
		s.run(time.Hour)
		Expect(append(s.holds(), s.summary())).To(Equal([]string{"PodDoNotDisrupt Drifted true 1 [Deployment shop/checkout]", "0/1 Waiting"}))

		s = newScene(1, one)
		s.addPod("web-0", "Deployment").DoNotDisrupt = true
		s.drain("web-0")
		s.run(2 * time.Minute)
		Expect(s.last.NeedsWorkloads).To(BeFalse())
		s.run(time.Minute)
		Expect(append(s.holds(), s.summary())).To(Equal([]string{"PodDoNotDisrupt Draining true 1 [Deployment shop/checkout]", "Complete, 1 stuck"}))
	})

	It("is bounded", func() {
		s := rollingScene(500, one)
		for _, member := range s.Members {
			member.Node.DoNotDisrupt = true
		}
		s.run(2 * time.Minute)
		Expect(s.state.Status.Holds).To(HaveExactElements(And(HaveField("Nodes", int32(500)), HaveField("Objects", HaveLen(10)))))
		Expect(s.message()).To(ContainSubstring("(node-web-0, node-web-1, node-web-10 and 497 more)."))
	})
})

var _ = Describe("a rollout whose pods would move to a node that is starting in another pool", func() {
	var s *scene
	BeforeEach(func() { s = rollingScene(2, one) })
	await := func(claim string, repeats int) {
		event := s.addEvent("web-0", karpenter.ReasonBlocked, "Not all pods would schedule, shop/on-web-0 => "+
			"would schedule against uninitialized nodeclaim/"+claim+", node/ip-1")
		for range repeats {
			event.Last = s.now
			s.run(2 * time.Minute)
		}
	}

	It("names that NodeClaim, and has it for the cause at the deadline", func() {
		await("gpu-x7k2p", 10)
		Expect(append(s.holds(), s.verdict())).To(Equal([]string{"ReplacementNotReady Drifted false 1 [gpu-x7k2p]", "Progressing"}))
		await("gpu-x7k2p", 6)
		Expect(s.verdict()).To(Equal("Stalled ReplacementNotReady"))
	})

	It("has the same cause where one such node follows another", func() {
		for n := range 8 {
			await(fmt.Sprint("ci-", n), 2)
		}
		Expect(s.verdict()).To(Equal("Stalled ReplacementNotReady"))
	})

	It("lists nothing for an ordinary start, nor once a node has been picked", func() {
		await("api-x7k2p", 3)
		s.run(2 * time.Minute)
		Expect(s.holds()).To(BeEmpty())
		await("api-x7k2p", 2)
		Expect(s.holds()).To(HaveLen(1))
		s.pick("web-0")
		s.run(time.Minute)
		Expect(s.holds()).To(BeEmpty())
	})
})
