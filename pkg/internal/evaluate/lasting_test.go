package evaluate_test

import (
	"time"
	"unique"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const stuck = v1.EventDisruptionStuck

// imageScene has a pool that has just been marked for a new image, with no edit.
func imageScene(nodes int) *scene {
	s := newScene(nodes, one)
	for _, member := range s.Members {
		s.mark(member.Claim.Name, "AMIDrift")
	}
	s.pass()
	return s
}

// stallsAfter runs for up to two hours, and says when the rollout first was Stalled, or zero.
func (s *scene) stallsAfter() time.Duration {
	for start := s.now; s.now.Sub(start) < 2*time.Hour; {
		if s.run(interval); s.rollout().State == v1.RolloutStalled {
			return s.now.Sub(start)
		}
	}
	return 0
}

// loseWhileBooting has a new node go after so long, as by a spot interruption.
func (s *scene) loseWhileBooting(after time.Duration, nodes int) {
	names := lo.Times(nodes, func(int) string { return s.addStartingNode() })
	for _, name := range names {
		s.run(after)
		s.remove(name)
	}
}

func (s *scene) refuse(message string) {
	s.now = s.now.Add(time.Second)
	name := s.addStartingNode()
	s.change(name, func(m *snapshot.Member) { m.Claim.ProviderID, m.Claim.Launched = "", false })
	s.addEvent(name, "InsufficientCapacityError", "NodeClaim "+name+" event: creating instance, insufficient capacity, "+message)
	s.remove(name)
}

func refuseElsewhere(s *scene) {
	s.addEvent("batch-x7k2p", "InsufficientCapacityError", "InsufficientInstanceCapacity")
}

func withGracePeriod(s *scene) {
	s.drain("web-0")
	s.change("web-0", func(m *snapshot.Member) {
		m.Claim.TerminationGracePeriod, m.Claim.DrainDeadline = "24h", s.now.Add(24*time.Hour)
	})
}

func owned(_ *snapshot.Pod, pdb *snapshot.PDB) { pdb.Owner = "CephCluster shop/main" }

const deadline = 30 * time.Minute

var _ = DescribeTable("a rollout is Stalled", func(arrange func(*scene), after time.Duration, cause string) {
	s := imageScene(1)
	start := s.now
	arrange(s)
	Expect(s.events).NotTo(ContainElement(stalled))
	s.stallsAfter()
	Expect(s.now.Sub(start)).To(BeNumerically("~", after, interval))
	Expect(s.rollout().LastStallCause).To(Equal(cause))
},
	Entry("only at the deadline for do-not-disrupt on a pod that ends by itself", func(s *scene) {
		pod := s.addPod("web-0", "EphemeralRunner")
		pod.DoNotDisrupt, pod.EndsByItself = true, true
	}, deadline, "PodDoNotDisrupt"),
	Entry("only at the deadline for a PDB on such a pod", withPDB("", true, func(pod *snapshot.Pod, _ *snapshot.PDB) { pod.EndsByItself = true }),
		deadline, "PodDisruptionBudget"),
	Entry("only at the deadline for an operator's own PDB", withPDB("Deployment", true, owned), deadline, "PodDisruptionBudget"),
	Entry("in a minute if that has been closed since long before", withPDB("Deployment", true, func(pod *snapshot.Pod, pdb *snapshot.PDB) {
		owned(pod, pdb)
		pdb.BlockedSince = pdb.BlockedSince.Add(-time.Hour)
	}), time.Minute, "PodDisruptionBudget"),
	Entry("in a minute for a PDB whose pods cannot be counted", withPDB("Rollout", false, func(_ *snapshot.Pod, pdb *snapshot.PDB) {
		pdb.SyncFailed, pdb.IsBehind = true, true
	}), time.Minute, "PodDisruptionBudget"),
	Entry("in six for one that needs all the pods that there are", withPDB("Deployment", false, func(_ *snapshot.Pod, pdb *snapshot.PDB) {
		pdb.ExpectedPods = 2
	}), 6*time.Minute, "PodDisruptionBudget"),
	Entry("in six if the rest have finished", func(s *scene) {
		withPDB("Deployment", false, asItIs)(s)
		s.Workloads.UnfinishedPods = map[*snapshot.PDB]int32{s.pdbs[0]: 2}
	}, 6*time.Minute, "PodDisruptionBudget"),
	Entry("only at the deadline if its status is from an older spec", withPDB("Deployment", false, func(_ *snapshot.Pod, pdb *snapshot.PDB) {
		pdb.ExpectedPods, pdb.IsBehind = 2, true
	}), deadline, "PodDisruptionBudget"),
	Entry("in six for NotReady nodes that use up the budget", func(s *scene) {
		s.change("web-0", func(m *snapshot.Member) { m.Node = &snapshot.Node{Name: m.Node.Name, NotReadySince: s.now} })
	}, 6*time.Minute, "NodesNotReady"),
	Entry("at the deadline for a permanent cause behind a terminationGracePeriod", func(s *scene) {
		withPDB("Deployment", true, asItIs)(s)
		withGracePeriod(s)
	}, deadline, "PodDisruptionBudget"),
	Entry("at the deadline for an annotation that outlasts that period", func(s *scene) {
		pod := s.addPod("web-0", "Deployment")
		pod.DoNotDisrupt, pod.DoNotDisruptUntilUnix = true, s.now.Add(168*time.Hour).Unix()
		withGracePeriod(s)
	}, deadline, "PodDoNotDisrupt"),
	Entry("only at the deadline after one node is lost while it boots", func(s *scene) { s.loseWhileBooting(time.Minute, 1) }, deadline, "ReplacementNotReady"),
	Entry("only at the deadline after two that booted side by side", func(s *scene) { s.loseWhileBooting(time.Minute, 2) }, deadline, "ReplacementNotReady"),
	Entry("a minute after two in a row", func(s *scene) {
		s.loseWhileBooting(time.Minute, 1)
		s.loseWhileBooting(time.Minute, 1)
	}, 3*time.Minute, "ReplacementNotReady"),
	Entry("not for two in a row, if a node has initialized between them", func(s *scene) {
		s.loseWhileBooting(time.Minute, 1)
		s.run(interval)
		s.addNode()
		s.loseWhileBooting(time.Minute, 1)
	}, deadline, "ReplacementNotReady"),
	Entry("a minute after Karpenter has timed one out", func(s *scene) { s.loseWhileBooting(15*time.Minute, 1) }, 16*time.Minute, "ReplacementNotReady"),
	Entry("only at the deadline for a node that has registered, and is slow to initialize", func(s *scene) {
		s.change(s.addStartingNode(), func(m *snapshot.Member) { m.Node = &snapshot.Node{Name: "gpu"} })
	}, deadline, "ReplacementNotReady"),
	Entry("only at the deadline while the cloud refuses, and the scheduler finds no offering", func(s *scene) {
		s.addPod("web-0", "Deployment")
		for range 9 {
			s.refuse("with fleet error(s), InsufficientInstanceCapacity")
			s.run(time.Minute)
			s.addEvent("web-0", karpenter.ReasonBlocked, fitsNowhere+"no instance type has the required offering")
			s.run(2 * time.Minute)
		}
	}, deadline, "InsufficientCapacity"),
	Entry("in a minute for an offering that the pool lacks, with no refusal", func(s *scene) {
		s.addPod("web-0", "Deployment")
		s.addEvent("web-0", karpenter.ReasonBlocked, fitsNowhere+"no instance type has the required offering")
	}, time.Minute, "PodsUnschedulable"),
	Entry("only at the deadline if another pool's refusal has taken its last offering, so that the scheduler leaves it out", func(s *scene) {
		refuseElsewhere(s)
		unschedulable()(s)
	}, deadline, "Unknown"),
	Entry("once that is repeated after the offering is back", func(s *scene) {
		refuseElsewhere(s)
		unschedulable()(s)
		s.run(karpenter.OfferingHidden)
		s.Workloads.Events["web-0"][0].Last = s.now
	}, karpenter.OfferingHidden, "PodsUnschedulable"),
	Entry("in a minute if the pods fitted nowhere before that refusal", func(s *scene) {
		unschedulable()(s)
		s.run(interval)
		refuseElsewhere(s)
		s.Workloads.Events["web-0"][0].Last = s.now
	}, time.Minute, "PodsUnschedulable"),
	Entry("not for a pod that fitted nowhere, and has finished", func(s *scene) {
		unschedulable()(s)
		s.run(interval)
		clear(s.Workloads.Pods)
	}, deadline, "Unknown"),
)

var _ = Describe("on a cloud, a rollout", func() {
	It("lists a refusal with its code and no more, until the next launch", func() {
		s := imageScene(1)
		s.refuse("with fleet error(s), InsufficientInstanceCapacity: We currently do not have sufficient m5.large capacity (id 1)")
		s.run(time.Minute)
		Expect(s.state.Status.Holds).To(ConsistOf(HaveField("Message", "The cloud has no instance to give (InsufficientInstanceCapacity), which holds 1 node.")))
		s.refuse("with fleet error(s), InsufficientInstanceCapacity: We currently do not have sufficient m5.large capacity (id 2)")
		Expect(s.writesDuring(time.Minute)).To(BeZero())
		s.addStartingNode()
		s.run(time.Minute)
		Expect(s.holds()).To(BeEmpty())
	})

	It("stays Stalled through Karpenter's retry, until a new node initializes", func() {
		s := imageScene(1)
		s.pick("web-0")
		first := s.addStartingNode()
		s.run(4 * time.Minute)
		Expect(s.holds()).To(BeEmpty())
		s.run(2 * time.Minute)
		Expect(s.holds()).To(Equal([]string{"ReplacementNotReady  false 1 [web-1]"}))
		s.run(9 * time.Minute)
		s.remove(first)
		second := s.addStartingNode()
		s.run(2 * time.Minute)
		Expect(s.summary()).To(Equal("0/1 Stalled (ReplacementNotReady)"))
		s.initialize(second)
		s.pass()
		Expect(s.summary()).To(Equal("0/1 Progressing"))
		s.remove(second)
		s.run(5 * time.Minute)
		Expect(s.events).To(Equal([]string{started, stalled}))
	})

	It("makes progress at each drain, and adds one termination to the estimate", func() {
		s := imageScene(3)
		s.drain("web-0")
		s.run(2 * time.Minute)
		s.terminate("web-0")
		s.drain("web-1")
		s.pass()
		Expect(s.rollout()).To(And(HaveField("Replaced", BeZero()), HaveField("LastProgressTime.Time", s.now), HaveField("SecondsPerNode", int64(120))))
		s.run(2 * time.Minute)
		s.terminate("web-1")
		s.drain("web-2")
		s.run(time.Minute)
		s.remove("web-0")
		s.pass()
		Expect(s.rollout()).To(And(HaveField("Summary", "1/3 Progressing"), HaveField("EstimatedEndTime.Time", s.now.Add(4*time.Minute))))
		Expect(s.holds()).To(BeEmpty())
	})

	It("is not paused by a known end beside a lasting hold", func() {
		s := imageScene(2)
		withPDB("Deployment", true, asItIs)(s)
		pod := s.addPod("web-1", "Deployment")
		pod.DoNotDisrupt, pod.DoNotDisruptUntilUnix = true, s.now.Add(168*time.Hour).Unix()
		Expect(s.stallsAfter()).To(Equal(deadline))
	})

	It("says when a terminationGracePeriod will delete the pods, and with a deadline of 0 never stalls for that", func() {
		s := imageScene(1)
		s.Pool.Annotations[v1.AnnotationProgressDeadline] = "0"
		withPDB("Deployment", true, asItIs)(s)
		withGracePeriod(s)
		Expect(s.stallsAfter()).To(BeZero())
		Expect(s.state.Status.Holds).To(ConsistOf(And(HaveField("Lasting", true), HaveField("Message", HaveSuffix("forces the deletion by 2026-03-03T09:05:00Z.")))))
		Expect(s.events).To(Equal([]string{started}))
	})

	It("rolls in a static pool at its limit, where Karpenter terminates first", func() {
		s := newScene(2, one)
		s.edit("{replicas: 2, limits: {nodes: 2}}")
		s.drift()
		s.run(interval)
		s.drain("web-0")
		s.run(3 * time.Minute)
		s.remove("web-0")
		s.run(3 * time.Minute)
		Expect(s.holds()).To(BeEmpty())
		Expect(s.events).To(Equal([]string{started}))
	})
})

var _ = Describe("RolledOut is Unknown in place of True", func() {
	reason := func(s *scene) string { return string(s.state.RolledOut.Status) + " " + s.state.RolledOut.Reason }

	It("while the NodeClass is not ready, and for a minute more", func() {
		s := newScene(1, one)
		s.setReady(metav1.ConditionFalse)
		s.run(time.Hour)
		Expect(reason(s)).To(Equal("Unknown NodeClassNotReady"))
		s.setReady(metav1.ConditionTrue)
		s.run(time.Minute - interval)
		Expect(reason(s)).To(Equal("Unknown AwaitingKarpenter"))
		s.run(interval)
		Expect(reason(s)).To(Equal("True Complete"))
		Expect(s.events).To(Equal([]string{v1.EventNodePoolNotReady}))
	})

	It("for a minute after marks vanish, and it is the same rollout if they come back", func() {
		s := imageScene(2)
		s.replace(time.Minute, "web-0")
		s.mark("web-1", "")
		s.run(50 * time.Second)
		Expect(reason(s)).To(Equal("Unknown AwaitingKarpenter"))
		s.mark("web-1", "AMIDrift")
		s.pass()
		Expect(s.summary()).To(Equal("1/2 Progressing"))
		s.mark("web-1", "")
		s.run(time.Minute)
		Expect(s.events).To(Equal([]string{started}))
		s.run(interval)
		Expect(reason(s)).To(Equal("True Complete"))
		Expect(s.events).To(Equal([]string{started, completed}))
	})

	DescribeTable("or False, for a NodeClaim that is launching when the requirements change", func(zones, want string) {
		s := newScene(0, one)
		s.change(s.addStartingNode(), func(m *snapshot.Member) {
			m.Claim.Launched, m.Claim.Shape = false, unique.Make(snapshot.Shape{Requirements: `[{"key": "zone", "operator": "In", "values": ` + zones + `}]`})
		})
		s.edit(inZoneB)
		s.pass()
		Expect(reason(s)).To(Equal(want))
	},
		Entry(nil, `["a"]`, "False Progressing"),
		Entry(nil, `["a", "b"]`, "Unknown AwaitingKarpenter"),
		Entry(nil, `["b"]`, "True Complete"),
	)

	DescribeTable("but not for a label that a provider aliases", func(key, zone, want string) {
		s := newScene(1, one)
		s.change("web-0", func(m *snapshot.Member) {
			m.Claim.Shape = unique.Make(snapshot.Shape{Labels: "topology.kubernetes.io/zone=a"})
		})
		s.edit("{template: {spec: {requirements: [{key: " + key + ", operator: In, values: [" + zone + "]}]}}}")
		s.pass()
		Expect(reason(s)).To(Equal(want))
	},
		Entry(nil, "topology.ebs.csi.aws.com/zone", "a", "True Complete"),
		Entry(nil, "topology.disk.csi.azure.com/zone", "a", "True Complete"),
		Entry(nil, "topology.ebs.csi.aws.com/zone", "b", "False Progressing"),
	)
})

var _ = DescribeTable("outside a rollout, a deleting node is stuck", func(hold func(*scene), after time.Duration) {
	for _, isPartial := range []bool{false, true} {
		s := newScene(1, one)
		s.onlyConditions = isPartial
		s.drain("web-0")
		hold(s)
		if after == 0 {
			s.run(time.Hour)
			Expect(s.events).To(BeEmpty())
			continue
		}
		s.run(after - interval)
		Expect(s.summary()).To(Equal("Complete"))
		s.run(interval)
		Expect(s.summary()).To(Equal("Complete, 1 stuck"))
		Expect(s.plugin(true).Line().IsFailing()).To(BeTrue())
		s.restart()
		s.run(10 * time.Minute)
		s.remove("web-0")
		s.pass()
		Expect(append(s.events, s.summary(), s.message())).To(Equal([]string{stuck, "Complete", "No node is outdated."}))
	}
},
	Entry("as soon as it is looked at, for a lasting cause", withPDB("Deployment", true, asItIs), 2*time.Minute+interval),
	Entry("at the deadline, with no known cause", func(*scene) {}, deadline),
	Entry("at the deadline, for an instance that does not end", func(s *scene) { s.terminate("web-0") }, deadline),
	Entry("at the deadline, for a lasting cause behind a terminationGracePeriod", func(s *scene) {
		withPDB("Deployment", true, asItIs)(s)
		withGracePeriod(s)
	}, deadline),
	Entry("never for a Job behind one", func(s *scene) {
		s.addPod("web-0", "Job").DoNotDisrupt = true
		withGracePeriod(s)
	}, time.Duration(0)),
	Entry("never for an annotation that lapses", func(s *scene) {
		pod := s.addPod("web-0", "Deployment")
		pod.DoNotDisrupt, pod.DoNotDisruptUntilUnix = true, s.now.Add(2*time.Hour).Unix()
	}, time.Duration(0)),
)
