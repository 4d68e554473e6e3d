package evaluate_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/wait"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// gate returns a function that lets some time pass, with no pass of the controller, and then looks as wait does.
func (s *scene) gate(isLeaseLive bool) func(time.Duration) wait.Item {
	states, tracker := fleet.States{}, &wait.Tracker{Goal: wait.Goal{Kind: wait.RolledOut}}
	return func(after time.Duration) wait.Item {
		s.now = s.now.Add(after)
		view := s.view(isLeaseLive)
		view.States, s.Departures = states, nil
		return tracker.Look(view.Assess(), s.now).Items[0]
	}
}

var _ = Describe("wait", func() {
	It("with no controller, gives a Karpenter that comes back its minute to mark nodes", func() {
		s := newScene(1, one)
		s.Pool.Annotations[karpv1.NodePoolHashVersionAnnotationKey] = "v4"
		s.editTemplate("next")
		look := s.gate(false)
		Expect(look(time.Hour).IsReached).To(BeFalse())
		s.setReady(metav1.ConditionTrue)
		Expect(look(time.Second).IsReached).To(BeFalse())
		Expect(look(59 * time.Second).IsReached).To(BeFalse())
		Expect(look(time.Second).IsReached).To(BeTrue())
	})

	It("with no controller, applies the progress deadline, and starts it again with each node", func() {
		s := newScene(2, one)
		s.Pool.Status = snapshot.PoolStatus{}
		s.drift()
		look := s.gate(false)
		look(0)
		Expect(look(29 * time.Minute).IsStalled).To(BeFalse())
		s.remove("web-0")
		look(0)
		Expect(look(29 * time.Minute).IsStalled).To(BeFalse())
		Expect(look(time.Minute).IsStalled).To(BeTrue())
	})

	It("tells the progress against a steady total, and in the same words until a node has gone", func() {
		s := newScene(3, one)
		s.Pool.Status = snapshot.PoolStatus{}
		s.drift()
		look := s.gate(false)
		Expect(look(0).Obstacle).To(Equal("3 of 3 nodes left to replace."))
		s.pick("web-0")
		s.addNode()
		Expect(look(time.Second).Obstacle).To(Equal("3 of 3 nodes left to replace."))
		s.remove("web-0")
		Expect(look(time.Second).Obstacle).To(Equal("2 of 3 nodes left to replace."))
	})

	It("applies no deadline of its own where a controller may have a longer one", func() {
		s := newScene(2, one)
		s.onlyConditions = true
		s.drift()
		s.pass()
		look := s.gate(false)
		look(0)
		Expect(look(time.Hour).IsStalled).To(BeFalse())
		s.Pool.Annotations[v1.AnnotationProgressDeadline] = "45m"
		Expect(look(0).IsStalled).To(BeTrue())
	})

	It("believes a running controller of a drift loop that the pool cannot store", func() {
		s := newScene(1, one)
		s.onlyConditions = true
		s.mark("web-0", "SubnetDrift")
		for range 3 {
			s.replaceWithDrifting("SubnetDrift", time.Minute)
		}
		s.pick(s.Members[0].Claim.Name)
		s.addNode()
		s.remove(s.Members[0].Claim.Name)
		s.assessAndStore()
		Expect(s.rollout()).To(And(HaveField("Outdated", BeZero()), HaveField("LastStallCause", "DriftLoop")))
		look := s.gate(true)
		Expect(look(0).IsReached).To(BeFalse())
		Expect(look(time.Minute).IsStalled).To(BeTrue())
	})

	It("fails at once on a stall that the objects show, and not on one that was just cured", func() {
		s, pdb := stalledScene()
		Expect(s.gate(true)(0).IsStalled).To(BeTrue())
		pdb.Allowed = 1
		look := s.gate(true)
		Expect([]bool{look(2 * time.Second).IsStalled, look(time.Minute).IsStalled}).To(HaveEach(BeFalse()))
	})

	DescribeTable("gives the controller time to take back a stall that it cannot check", func(blind func(*scene)) {
		s, _ := stalledScene()
		blind(s)
		look := s.gate(true)
		Expect([]bool{look(0).IsStalled, look(14 * time.Second).IsStalled, look(time.Second).IsStalled}).To(Equal([]bool{false, false, true}))
	},
		Entry("without the pods", func(s *scene) { s.Workloads.Unread = []snapshot.Unread{{Source: snapshot.SourcePods, Forbidden: true}} }),
		Entry("with only the condition", func(s *scene) { s.Pool.Status.Disruption, s.pdbs[0].Allowed = nil, 1 }),
	)
})
