package faults_test

import (
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/controller"
	"github.com/disruptionstatus/disruption-status/test/internal/faults"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

// leavingPodSpecs play Karpenter's part in a drain by hand.
func leavingPodSpecs() {
	var pool, node string
	BeforeEach(func() {
		pool = newPool(`[{nodes: "1"}]`)
		node = pool + "-0"
		DeferCleanup(env.DeleteRecords)
	})
	addMachine := func(expireAfter string, pods ...string) {
		machine := fixtures.NewMachine(pool, node)
		machine.Claim.Finalizers = []string{"test.invalid/hold"}
		machine.Claim.Spec.ExpireAfter = karpv1.MustParseNillableDuration(expireAfter)
		env.CreateMachine(machine)
		for _, name := range pods {
			Expect(env.Client.Create(ctx, podOn(node, name))).To(Succeed())
		}
	}
	awaitWatches := func() {
		Eventually(env.Poll(pool)).Should(HaveField("Disruption().Nodes", int32(1)))
		for _, resource := range []string{"pods", "events", "disruptionrecords"} {
			Eventually(metric).WithArguments("watch_up", resource).Should(HaveField("GetGauge().GetValue()", 1.0))
		}
	}
	evict := func(name string) {
		Expect(env.Client.SubResource("eviction").Create(ctx, podOn(node, name), &policyv1.Eviction{})).To(Succeed())
	}
	finalize := func() {
		lo.Must(env.Kubectl("patch", "nodeclaim", node, "--type=merge", "-p", `{"metadata": {"finalizers": null}}`))
	}
	moved := func(name string, isForced bool) fixtures.RecordedWorkload {
		return fixtures.RecordedWorkload{Namespace: "default", Kind: "Pod", Name: name, Pods: 1, Forced: isForced}
	}
	expectRecord := func(cause string, isPartial bool, workloads ...fixtures.RecordedWorkload) {
		GinkgoHelper()
		Eventually(env.Records).WithArguments(pool).Should(ConsistOf(And(
			HaveField("EndTime", Not(BeNil())), HaveField("Cause", cause),
			HaveField("WorkloadsPartial", isPartial), HaveField("Workloads", ConsistOf(workloads)),
		)))
	}

	DescribeTable("has those that went before the NodeClaim showed it, with no list of its own, for", func(cause string) {
		addMachine(lo.Ternary(cause == "Expired", "1s", "Never"), "scaled-down", "first", "second")
		link, _ := startLinked(pool)
		awaitWatches()
		reads := link.InjectAlways(func(c *faults.Call) bool {
			isOfDeparture := faults.Read("events")(c) && strings.Contains(c.URL.RawQuery, "NodeClaim")
			isRenewal := faults.Resumption("pods")(c) || faults.Resumption("events")(c)
			return (faults.Read("pods")(c) || isOfDeparture) && !isRenewal
		}, (*faults.Call).Forward)
		Expect(env.Client.Delete(ctx, podOn(node, "scaled-down"))).To(Succeed())
		// Times of deletion are cut to seconds.
		time.Sleep(time.Second)

		lag := link.Lag(faults.NodeClaims)
		if cause == "Interrupted" {
			sendInterruption(node)
		}
		env.DeleteMachine(node)
		evict("first")
		evict("second")
		Eventually(lag.Held).Should(BeNumerically(">", 0))
		Consistently(env.Records, time.Second).WithArguments(pool).Should(BeEmpty())
		finalize()
		lag.End()
		expectRecord(cause, false, moved("first", false), moved("second", false))
		Expect(reads.Hits()).To(BeZero())
	},
		Entry("an expiry", "Expired"),
		Entry("an interruption", "Interrupted"),
	)

	It("tells one that is forced at the drain's deadline from one that is evicted then", func() {
		addMachine("1s", "evicted", "forced")
		startLinked(pool)
		awaitWatches()
		deadline := time.Now().Add(3 * time.Second)
		lo.Must(env.Kubectl("annotate", "nodeclaim", node,
			karpv1.NodeClaimTerminationTimestampAnnotationKey+"="+deadline.UTC().Format(time.RFC3339)))
		time.Sleep(time.Second)
		env.DeleteMachine(node)
		time.Sleep(time.Until(deadline))
		evict("evicted")
		Expect(env.Client.Delete(ctx, podOn(node, "forced"))).To(Succeed())
		Consistently(env.Records, time.Second).WithArguments(pool).
			ShouldNot(ContainElement(HaveField("EndTime", Not(BeNil()))))
		finalize()
		expectRecord("Expired", false, moved("evicted", false), moved("forced", true))
	})

	It("keeps what held the node across a restart, and tells a pod that stays from one that has moved", func() {
		addMachine("Never")
		for _, name := range []string{"first", "second"} {
			pod := podOn(node, name)
			pod.Annotations = map[string]string{karpv1.DoNotDisruptAnnotationKey: "true"}
			Expect(env.Client.Create(ctx, pod)).To(Succeed())
		}
		tolerant := podOn(node, "tolerant")
		tolerant.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		Expect(env.Client.Create(ctx, tolerant)).To(Succeed())
		DeferCleanup(env.Client.Delete, ctx, tolerant)
		env.SetClaimCondition(node, karpv1.ConditionTypeDrifted, "NodePoolDrifted", time.Now())
		env.SetClaimCondition(node, karpv1.ConditionTypeDisruptionReason, "Drifted", time.Now())
		_, stop := startLinked(pool)
		awaitWatches()
		Expect(env.Client.Delete(ctx, fixtures.NewMachine(pool, node).Claim)).To(Succeed())
		DeferCleanup(env.Client.Delete, ctx, fixtures.NewMachine(pool, node).Node)
		record := func() v1.Record { return lo.FirstOrEmpty(env.WholeRecords(pool)).Record }
		hold := func(pod string) OmegaMatcher {
			return And(HaveField("Object", "Pod default/"+pod), HaveField("Seconds", BeNumerically(">=", 2)))
		}
		Eventually(record).Should(HaveField("HeldBy", ConsistOf(hold("first"), hold("second"))))
		Expect(history(pool)).To(And(MatchRegexp(`draining .* nothing yet`), Not(ContainSubstring("LAST MOVED"))))

		evict("first")
		Eventually(history).WithArguments(pool).Should(And(
			MatchRegexp(`Pod default/first +1 +no +\d+s ago`), Not(MatchRegexp(`Pod default/second +1`))))
		stop()
		time.Sleep(2 * time.Second)
		startLinked(pool)
		awaitWatches()
		evict("second")
		Eventually(history).WithArguments(pool).Should(MatchRegexp(`Pod default/second +1 +no +\d+s ago`))
		finalize()
		Eventually(record).Should(And(
			HaveField("EndTime", Not(BeNil())), HaveField("Unwatched", true),
			HaveField("HeldBy", ConsistOf(hold("first"), hold("second"))),
			HaveField("Workloads", ContainElement(And(HaveField("Name", "tolerant"), HaveField("Stopped", true)))),
		))
	})

	It("is closed at the next start, if the node went while no controller ran", func() {
		addMachine("Never", "unseen")
		_, stop := startLinked(pool)
		awaitWatches()
		env.DeleteMachine(node)
		Eventually(env.Records).WithArguments(pool).Should(HaveLen(1))
		stop()
		evict("unseen")
		finalize()
		startLinked(pool)
		Eventually(env.WholeRecords).WithArguments(pool).Should(ConsistOf(And(
			HaveField("GoneByTime", Not(BeNil())), HaveField("EndTime", BeNil()), HaveField("Unwatched", true))))
		Expect(history(pool)).To(And(ContainSubstring("was not watching"), Not(ContainSubstring("drain"))))
	})

	It("says that some may be missing where the drain began before they were listed, and holds up no status", func() {
		addMachine("Never", "early", "late")
		DeferCleanup(env.Client.Delete, ctx, podOn(node, "late"), client.GracePeriodSeconds(0))
		link := faults.NewLink("!"+trialLabel, pool)
		listed := make(chan struct{})
		link.InjectAlways(faults.Read("pods"), func(c *faults.Call) (*http.Response, error) {
			select {
			case <-listed:
			case <-c.Context().Done():
			}
			return c.Forward()
		})
		suite.EmbedController(lo.Must(link.Connect(user.Config, func() {})), controller.WithInterval(interval))
		Eventually(env.Poll(pool)).Should(HaveField("Disruption().Nodes", int32(1)))
		env.SetBudgets(pool, `[{nodes: "0"}]`)
		Expect(env.AwaitCurrent(pool).Condition().Status).To(Equal(metav1.ConditionTrue))

		env.DeleteMachine(node)
		evict("early")
		finalize()
		Eventually(env.Poll(pool)).Should(HaveField("Disruption().Nodes", int32(0)))
		close(listed)
		expectRecord("Deleted", true, moved("late", false))
	})
}

// podOn goes as soon as it is deleted, though no kubelet runs.
func podOn(node, name string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: corev1.NamespaceDefault, Name: name},
		Spec: corev1.PodSpec{
			NodeName: node, TerminationGracePeriodSeconds: new(int64(0)),
			Containers: []corev1.Container{{Name: "app", Image: "never-pulled"}},
		},
	}
}

func sendInterruption(claim string) {
	GinkgoHelper()
	sendWarning(claim, "SpotInterrupted", "Spot interruption warning was triggered")
	sendWarning(claim, "TerminatingOnInterruption", "Interruption triggered termination for the NodeClaim")
}

func sendWarning(claim, reason, message string) {
	GinkgoHelper()
	event := &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: corev1.NamespaceDefault, GenerateName: claim + "."},
		InvolvedObject: corev1.ObjectReference{APIVersion: "karpenter.sh/v1", Kind: "NodeClaim", Name: claim},
		Source:         corev1.EventSource{Component: "karpenter"},
		Type:           corev1.EventTypeWarning, Reason: reason, Message: message,
		FirstTimestamp: metav1.Now(), LastTimestamp: metav1.Now(),
	}
	Expect(env.Client.Create(ctx, event)).To(Succeed())
	// Any controller that starts later would make a record of it.
	DeferCleanup(env.Client.Delete, ctx, event)
}
