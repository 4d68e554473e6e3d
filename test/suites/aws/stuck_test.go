package aws_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

var (
	forced = &scene{
		name: "forced", spec: "{template: {spec: {terminationGracePeriod: 24h}}}", deadline: "100s",
		arrange: func(s *scene) { s.setPDB(0, false) },
	}
	mixed = &scene{
		name: "mixed", deadline: "100s",
		arrange: func(s *scene) {
			// The Deployment's pod on the other node is all that the PodDisruptionBudget then protects.
			s.addPod(corev1.RestartPolicyAlways, "168h")
			node := kubectl("get", "pod", s.name, "-o=jsonpath={.spec.nodeName}")
			kubectl("label", "pods", "-l", "app="+s.name, "--field-selector=spec.nodeName!="+node, "held="+s.name)
			kubectl("create", "poddisruptionbudget", s.name, "--selector=held="+s.name, "--max-unavailable=0")
		},
	}
	stuckScenes = []*scene{forced, mixed}

	aliased = &scene{
		name: "aliased", requirements: []string{"{key: topology.ebs.csi.aws.com/zone, operator: In, values: [test-zone-1a]}"},
		act: func(*scene) {},
	}
	noImage = &scene{
		name: "no-image",
		act:  func(s *scene) { env.EditEC2NodeClass(s.name, "{amiSelectorTerms: [{id: ami-00000000000000000}]}") },
	}
	deleted = &scene{
		name: "deleted", nodes: 1,
		arrange: func(s *scene) { s.setPDB(0, false) },
		act:     func(s *scene) { kubectl("delete", "nodeclaim", s.old[0], "--wait=false") },
	}
	quietScenes = []*scene{aliased, noImage, deleted}
)

func quietSpecs() {
	It("is Complete where it requires a label that the provider reads as another", func() {
		Expect(lo.Compact(aliased.summaries())).To(Equal([]string{"Complete"}))
	})

	It("is Unknown, with the NodeClass's own message, while its image selector matches nothing", func() {
		Eventually(env.Poll(noImage.name)).Should(HaveField("RolledOut()", And(HaveField("Status", metav1.ConditionUnknown),
			HaveField("Reason", v1.ConditionReasonNodeClassNotReady), HaveField("Message", ContainSubstring("AMI")))))
		Expect(plugin("status", noImage.name, "--check").Code).To(Equal(1))

		noImage.follow(`^Check that the NodeClass "no-image"`)
		env.EditEC2NodeClass(noImage.name, fixtures.ImageSpec(1))
		Eventually(env.Poll(noImage.name), 3*time.Minute).Should(HaveField("RolledOut().Reason", "Complete"))
		Expect(rolloutEvents(noImage.name)).To(BeEmpty())
	})

	It("warns once of a deleted node that will never drain, and fails a check", func() {
		Eventually(env.Poll(deleted.name), 4*time.Minute).Should(HaveField("Rollout().Summary", "Complete, 1 stuck"))
		Expect(plugin("status", deleted.name, "--check")).To(And(HaveField("Code", 1), HaveField("Text", ContainSubstring("PodDisruptionBudget default/deleted"))))

		availability := env.RecordAvailability()
		followed := deleted.follow("^Give Deployment default/deleted a second replica")
		Eventually(env.Poll(deleted.name), 2*time.Minute).Should(HaveField("Rollout().Summary", "Complete"))
		Expect(lo.Count(env.EventReasons(deleted.name), v1.EventDisruptionStuck)).To(Equal(1))
		availability.ExpectNoSurprise(deleted.name, followed)
	})
}

func stuckSpecs() {
	It("is Stalled at its deadline behind a terminationGracePeriod, and says when the pods will be deleted", func() {
		Eventually(env.Poll(forced.name), 4*time.Minute).Should(And(
			isStalledOn(v1.HoldPodDisruptionBudget), HaveField("RolledOut().Message", ContainSubstring("forces the deletion by"))), forced.describe)
		stalled, _ := lo.Find(history.Of(forced.name), func(v suite.Version) bool { return v.Rollout().State == v1.RolloutStalled })
		Expect(stalled.Seen).To(BeTemporally(">=", stalled.Rollout().ProgressDeadlineTime.Time))
		Expect(plugin("explain", forced.name).Text).To(And(HavePrefix("forced: Stalled (PodDisruptionBudget"), Not(ContainSubstring("Wait"))))

		forced.expectFreedByAdvice("maxUnavailable of 1", forced.size())
	})

	It("is Stalled at its deadline where one node's annotation lapses in a week, and a lasting cause holds the rest", func() {
		Eventually(env.Poll(mixed.name), 4*time.Minute).Should(isStalledOn(v1.HoldPodDisruptionBudget), mixed.describe)

		mixed.expectFreedByAdvice("minAvailable of 0", 1)
	})
}

// expectFreedByAdvice loosens the PodDisruptionBudget as explain says, and waits until so many nodes are replaced.
func (s *scene) expectFreedByAdvice(change string, nodes int32) {
	GinkgoHelper()
	availability := env.RecordAvailability()
	followed := s.follow("^Give default/" + s.name + " a " + change)
	Eventually(env.Poll(s.name), 3*time.Minute).Should(And(
		HaveField("Rollout().Replaced", nodes), HaveField("Rollout().State", Not(Equal(v1.RolloutStalled)))), s.describe)
	availability.ExpectNoSurprise(s.name, followed)
}
