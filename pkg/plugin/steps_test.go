package plugin_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/awslabs/operatorpkg/status"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// The releases whose conditions differ, by their minor versions. DisruptionReason is new in v1.2, and v1.14 has
// Drained and VolumesDetached.
const release0, release2, release14 = 0, 2, 14

// stranding leaves a machine in a step as one release of Karpenter would, with a reason that no rule knows.
type stranding struct {
	machine
	release int
	age     time.Duration
	reason  string
	// isCarried says that the objects have the reason.
	isCarried bool
}

func (s *stranding) set(conditionType string, to metav1.ConditionStatus, reason, message string, age time.Duration) {
	conditions := slices.DeleteFunc(s.claim.Status.Conditions, func(c status.Condition) bool {
		return c.Type == conditionType
	})
	s.claim.Status.Conditions = append(conditions, status.Condition{
		Type: conditionType, Status: to, Reason: reason, Message: message, LastTransitionTime: ago(age),
	})
}

func (s *stranding) complain(conditionType string, to metav1.ConditionStatus) {
	s.set(conditionType, to, s.reason, "the "+s.reason+" is out of order", s.age)
	s.isCarried = true
}

// start has the machine wait for one of the three conditions of its start, after quick earlier ones.
func (s *stranding) start(awaited int) {
	s.claim.CreationTimestamp = ago(s.age + time.Duration(awaited)*time.Minute)
	delete(s.node.Labels, karpv1.NodeInitializedLabelKey)
	for i, conditionType := range []string{"Launched", "Registered", "Initialized"} {
		switch {
		case i < awaited:
			s.set(conditionType, metav1.ConditionTrue, conditionType, "", s.age+time.Duration(awaited-i-1)*time.Minute)
		case i == awaited:
			s.complain(conditionType, metav1.ConditionUnknown)
		default:
			s.set(conditionType, metav1.ConditionUnknown, "NodeNotFound", "Node not registered with cluster", s.age)
		}
	}
	if awaited < 2 {
		s.claim.Status.NodeName = ""
		s.objects["nodes"] = slices.DeleteFunc(s.objects["nodes"], func(o metav1.Object) bool { return o == s.node })
	}
	if awaited == 0 {
		s.claim.Status.ProviderID = ""
	}
}

func (s *stranding) pick(age time.Duration) {
	s.node.Spec.Taints = []corev1.Taint{karpv1.DisruptedNoScheduleTaint}
	s.node.ManagedFields = []metav1.ManagedFieldsEntry{{
		Manager: "karpenter", Time: new(ago(age)),
		FieldsV1: &metav1.FieldsV1{Raw: []byte(`{"f:spec":{"f:taints":{}}}`)},
	}}
	switch s.release {
	case release2:
		s.set("DisruptionReason", metav1.ConditionTrue, "DisruptionReason", s.reason, age)
	case release14:
		s.set("DisruptionReason", metav1.ConditionTrue, s.reason, s.reason, age)
	}
	s.isCarried = s.release != release0
}

func (s *stranding) drain(age time.Duration) {
	s.pick(age + time.Minute)
	s.claim.DeletionTimestamp, s.node.DeletionTimestamp = new(ago(age)), new(ago(age))
	if s.release == release14 {
		s.set("Drained", metav1.ConditionUnknown, "Draining", "Draining", age)
	}
}

// evicted adds a pod that began to stop with the drain.
func (s *stranding) evicted(grace time.Duration) {
	pod := s.pod("slow")
	pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = new(ago(s.age-grace)), new(int64(grace.Seconds()))
}

var strandings = map[string]func(*stranding){
	"Launching":    func(s *stranding) { s.start(0) },
	"Registering":  func(s *stranding) { s.start(1) },
	"Initializing": func(s *stranding) { s.start(2) },
	// None of the three releases reboots, so this is the condition of v1.15 beside theirs.
	"Rebooting":           func(s *stranding) { s.complain("Rebooting", metav1.ConditionTrue) },
	"AwaitingReplacement": func(s *stranding) { s.pick(s.age) },
	"Draining": func(s *stranding) {
		s.drain(s.age)
		if s.pod("left"); s.release == release14 {
			s.complain("Drained", metav1.ConditionUnknown)
		}
	},
	"AwaitingVolumes": func(s *stranding) {
		if s.drain(s.age); s.release == release14 {
			s.set("Drained", metav1.ConditionTrue, "Drained", "", s.age)
			s.complain("VolumesDetached", metav1.ConditionUnknown)
		}
	},
	"Terminating": func(s *stranding) {
		if s.drain(s.age + time.Hour); s.release == release14 {
			s.set("Drained", metav1.ConditionTrue, "Drained", "", s.age)
			s.set("VolumesDetached", metav1.ConditionTrue, "VolumesDetached", "", s.age)
		}
		s.complain("InstanceTerminating", metav1.ConditionTrue)
	},
}

type stuckNode struct {
	NodeClaim, Step, Conditions, NodeState, Message, Fix string
	Since                                                time.Time
	Pods, Volumes                                        []string
}

func (w *world) stuckNodes() []stuckNode {
	GinkgoHelper()
	return decode[struct{ Items []struct{ Stuck []stuckNode } }](w.onMonday("explain -o json")).Items[0].Stuck
}

var _ = Describe("a NodeClaim in one step", func() {
	var d dice
	BeforeEach(func() { d = newDice() })

	for _, release := range []int{release0, release2, release14} {
		for _, isRollout := range []bool{false, true} {
			strand := func(age time.Duration, arrange func(*stranding)) *stranding {
				w := newWorld()
				web := w.pool("web", `{disruption: {budgets: [{nodes: "2"}]}}`)
				s, other := &stranding{machine: w.machine(web, 1), release: release, age: age}, w.machine(web, 2)
				for s.reason = "X"; len(s.reason) < 12; {
					s.reason += string(rune('a' + d.IntN(26)))
				}
				if isRollout {
					other.drifted()
				}
				// What leaves in a rollout is outdated, and what starts is not.
				if arrange(s); isRollout && s.node.Labels[karpv1.NodeInitializedLabelKey] != "" {
					s.drifted()
				}
				return s
			}
			expectHealthy := func(s *stranding) {
				GinkgoHelper()
				Expect(s.stuckNodes()).To(BeEmpty())
				Expect(s.onMonday("status").out).NotTo(ContainSubstring("stuck"))
			}

			Context(fmt.Sprintf("on v1.%d, in a rollout: %t,", release, isRollout), func() {
				for step, arrange := range strandings {
					It("is stuck past the deadline, and not before, at "+step, func() {
						s := strand(time.Duration(30+d.IntN(600))*time.Minute, arrange)
						Expect(s.stuckNodes()).To(HaveExactElements(And(
							HaveField("NodeClaim", "web-1"), HaveField("Step", step), HaveField("Fix", Not(BeEmpty())),
							HaveField("Since", BeTemporally("==", ago(s.age).Time)))))
						Expect(s.onMonday("status --check")).To(And(
							HaveField("Code()", 1), HaveField("Text()", MatchRegexp(`1 stuck|Stalled`))))
						for _, subject := range []string{"web", "nodeclaim/web-1"} {
							text := s.onMonday("explain " + subject).prose()
							Expect(text).To(And(ContainSubstring("at the step "+step),
								Not(ContainSubstring("up to date"))))
							if s.isCarried {
								Expect(text).To(MatchRegexp(`Karpenter says \w+=\w+ \(` + s.reason))
							}
						}
						s.expectSameFromSnapshot("", "explain -o json")
						expectHealthy(strand(time.Duration(1+d.IntN(29))*time.Minute, arrange))
					})
				}

				if release == release14 {
					It("is stuck at Terminating while the cloud refuses to end the instance", func() {
						s := strand(time.Hour, func(s *stranding) {
							s.drain(s.age)
							s.set("Drained", metav1.ConditionTrue, "Drained", "", s.age)
							s.set("VolumesDetached", metav1.ConditionTrue, "VolumesDetached", "", s.age)
						})
						Expect(s.stuckNodes()).To(HaveExactElements(And(
							HaveField("Step", "Terminating"),
							HaveField("Fix", ContainSubstring("termination protection")))))
					})
				}

				It("is not stuck while a GPU node takes 20 minutes to initialize", func() {
					s := strand(20*time.Minute, strandings["Initializing"])
					expectHealthy(s)
					Expect(s.onMonday("status --check").code).To(BeZero())
					Expect(s.onMonday("explain nodeclaim/web-1").prose()).To(ContainSubstring("Initializing for 20m"))
				})

				slowPod := func(s *stranding) { s.drain(s.age); s.evicted(2 * time.Hour) }

				It("is not stuck while a pod uses its grace period of two hours, nor just after", func() {
					s := strand(time.Duration(30+d.IntN(90))*time.Minute, slowPod)
					expectHealthy(s)
					Expect(s.onMonday("status --check").code).To(BeZero())

					s = strand(2*time.Hour, func(s *stranding) { s.drain(s.age) })
					s.claim.Status.LastPodEventTime = ago(30 * time.Second)
					expectHealthy(s)
				})

				It("is stuck in that grace period if the Node is unreachable", func() {
					s := strand(time.Hour, slowPod)
					s.node.Status.Conditions[0].Status = corev1.ConditionUnknown
					s.node.Status.VolumesAttached = []corev1.AttachedVolume{{Name: "kubernetes.io/csi/disk^vol-1"}}
					s.expectSameFromSnapshot("", "explain -o json")
					Expect(s.stuckNodes()).To(HaveExactElements(And(
						HaveField("NodeState", "Unreachable"), HaveField("Pods", ConsistOf("shop/slow-on-web-1")),
						HaveField("Volumes", ConsistOf("vol-1")))))
				})

				It("is stuck in that grace period once the NodeClaim's own deadline has passed", func() {
					s := strand(time.Hour, slowPod)
					s.claim.Spec.TerminationGracePeriod = &metav1.Duration{Duration: 45 * time.Minute}
					Expect(s.stuckNodes()).To(HaveExactElements(HaveField("Message",
						ContainSubstring("deadline passed"))))
					Expect(s.onMonday("explain").prose()).NotTo(MatchRegexp(`at the latest|forces the deletion`))
				})
			})
		}
	}
})
