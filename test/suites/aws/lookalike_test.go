package aws_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/kubelet"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

// longerThanFailing is past the three minutes after which a crashing pod counts as failing.
const longerThanFailing = 3*time.Minute + 30*time.Second

// lookAlikeScenes have pods that are not Ready after a move, through no fault of the image.
var lookAlikeScenes = []*scene{
	{
		name: "broken", story: "a workload was broken before", nodes: 1,
		prepare: func(s *scene) { s.addSmallWorkload(1, crashLoop) },
	},
	{
		name: "flaky", story: "a pod crashes for a minute and then starts", nodes: 1,
		workload: onNewImage(kubelet.Start{CrashFor: time.Minute}), expect: (*scene).expectAwaitedPods,
	},
	{
		name: "slow", story: "a pod takes minutes to become Ready", nodes: 1,
		workload: onNewImage(kubelet.Start{ReadyAfter: longerThanFailing}), expect: (*scene).expectAwaitedPods,
	},
	{
		// An alarm that took the standby for a failure would come at this deadline.
		name: "standby", story: "a standby is never Ready while its leader is", deadline: "150s",
		prepare: func(s *scene) { s.addSmallWorkload(2, kubelet.Start{Elects: true}) },
	},
	{
		name: "scaled-down", story: "a workload is scaled down before its moved pod is Ready", nodes: 1,
		deadline: "150s", workload: onNewImage(kubelet.Start{ReadyAfter: kubelet.Forever}),
		act: func(s *scene) {
			s.newImage()
			Eventually(env.Poll(s.name), 3*time.Minute, time.Second).Should(isAwaitingPods(), s.describe)
			s.scale(0)
		},
	},
	{
		name: "reclaimed", story: "the new node is interrupted, and no other comes for minutes", nodes: 1,
		workload: onNewImage(kubelet.Start{ReadyAfter: 20 * time.Second}), expect: (*scene).expectAwaitedPods,
		act: func(s *scene) {
			s.newImage()
			replacement := s.awaitReplacement()
			// A slow boot won't do, since Karpenter can make a drifted node of another pool wait for that one too.
			env.EditPool(s.name, `{limits: {cpu: "0"}}`)
			s.awaitMove()
			env.Interrupt(replacement)
			time.Sleep(longerThanFailing - 20*time.Second)
			env.EditPool(s.name, "{limits: null}")
		},
	},
	{
		name: "redeployed", story: "a team deploys a broken revision while its first moved pod is starting",
		workload: onNewImage(kubelet.Start{ReadyAfter: time.Minute}),
		act: func(s *scene) {
			s.newImage()
			time.Sleep(time.Until(s.awaitMove().Add(5 * time.Second)))
			d := fixtures.NewWorkload(s.name, s.size())
			// No pod of the good revision is left to speak for the image.
			d.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
			d.Spec.Template.Spec.Containers[0].Image = "broken"
			kubelet.Script{kubelet.OtherImages: crashLoop}.Apply(&d.Spec.Template.ObjectMeta)
			Expect(env.Client.Update(ctx, d)).To(Succeed())
		},
		expect: func(s *scene) {
			crashed := HaveField("Status.ContainerStatuses", HaveEach(HaveField("RestartCount", BeNumerically(">=", 2))))
			Expect(s.pods()).To(HaveEach(crashed))
		},
	},
}

func lookAlikeSpecs() {
	for _, s := range lookAlikeScenes {
		It(s.story, func() {
			time.Sleep(time.Until(s.awaitMove().Add(longerThanFailing)))
			s.expectComplete()
			s.expectNeverStalled()
			Expect(env.EventReasons(s.name)).NotTo(ContainElement(v1.EventPodsFailing), s.describe)
			Expect(rolloutEvents(s.name)).
				To(HaveExactElements(v1.EventRolloutStarted, v1.EventRolloutCompleted), s.describe)
			if s.expect != nil {
				s.expect(s)
			}
		})
	}
}

// expectAwaitedPods checks that the rollout was not done before the workload's outage had ended.
func (s *scene) expectAwaitedPods() {
	GinkgoHelper()
	Expect(history.Of(s.name)).To(ContainElement(isAwaitingPods()), s.describe)
	outages := availability.Outages(corev1.NamespaceDefault, s.name)
	Expect(outages).To(HaveEach(HaveField("End", Not(BeZero()))))
	done := env.Pool(s.name).RolledOut().LastTransitionTime.Add(watchLag)
	Expect(done).To(BeTemporally(">=", outages[len(outages)-1].End), s.describe)
}

func isAwaitingPods() OmegaMatcher {
	return HaveField("RolledOut()", And(
		HaveField("Status", metav1.ConditionUnknown), HaveField("Reason", v1.ConditionReasonAwaitingPods)))
}

// onNewImage has a scene's pods start in that way on the image that newImage brings, and at once on any other.
func onNewImage(start kubelet.Start) func(*appsv1.Deployment) {
	return func(d *appsv1.Deployment) {
		kubelet.Script{fixtures.Image(2): start}.Apply(&d.Spec.Template.ObjectMeta)
	}
}

// addSmallWorkload adds pods that fit beside the scene's own, and start alike on every image.
func (s *scene) addSmallWorkload(replicas int32, start kubelet.Start) {
	d := fixtures.NewWorkload(s.name+"-small", replicas)
	d.Spec.Template.Spec.NodeSelector = fixtures.NewWorkload(s.name, 0).Spec.Template.Spec.NodeSelector
	d.Spec.Template.Spec.Containers[0].Resources = corev1.ResourceRequirements{}
	kubelet.Script{kubelet.OtherImages: start}.Apply(&d.Spec.Template.ObjectMeta)
	Expect(env.Client.Create(ctx, d)).To(Succeed())
}

func (s *scene) pods() []corev1.Pod {
	var pods corev1.PodList
	Expect(env.Client.List(ctx, &pods, client.MatchingLabels{"app": s.name})).To(Succeed())
	return pods.Items
}

// firstMove is when the first old node began to drain, just before its pod starts on a new one. It is zero until then.
func (s *scene) firstMove() time.Time {
	return lo.Earliest(lo.FilterMap(claims.Of(s.name), func(life suite.Life, _ int) (time.Time, bool) {
		return lo.FromPtr(life.DeletionTimestamp).Time, life.DeletionTimestamp != nil
	})...)
}

func (s *scene) awaitMove() time.Time {
	GinkgoHelper()
	Eventually(s.firstMove, 5*time.Minute).ShouldNot(BeZero(), s.name)
	return s.firstMove()
}
