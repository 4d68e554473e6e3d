package faults_test

import (
	"fmt"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/controller"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/faults"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

func podWatchSpecs() {
	It("cures no stall while it cannot watch the pods", func() {
		pool := newPool(`[{nodes: "1"}]`)
		node := addDriftedMachine(pool)
		DeferCleanup(env.DeleteMachine, node)
		addUndisruptablePod(node, "unseen")
		DeferCleanup(env.Kubectl, "delete", "pod", "unseen", "--force")
		clock := &fixtures.Clock{}
		link, _ := startLinked(pool, controller.WithClock(clock))
		later := func() string {
			clock.Set(clock.Now().Add(2 * time.Second))
			return env.Pool(pool).Rollout().Summary
		}
		const stalled = "0/1 Stalled (PodDoNotDisrupt)"
		Eventually(later).Should(Equal(stalled))

		rule := link.InjectAlways(faults.Read("pods"), faults.Refuse(http.StatusInternalServerError))
		link.Cut("pods")
		isUp := func(g Gomega) float64 {
			g.Expect(later()).To(Equal(stalled))
			return metric("watch_up", "pods").GetGauge().GetValue()
		}
		Eventually(isUp).Should(BeZero())
		Consistently(later).Should(Equal(stalled))
		rule.Lift()
		Eventually(isUp).Should(Equal(1.0))
		Expect(env.EventReasons(pool)).To(Equal([]string{v1.EventRolloutStarted, v1.EventRolloutStalled}))
	})

	It("lists all pods again only when its resource version is too old, or the server's has gone back", func() {
		pool := newPool(`[{nodes: "1"}]`)
		node := addDriftedMachine(pool)
		DeferCleanup(env.DeleteMachine, node)
		DeferCleanup(func() error {
			return env.Client.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(corev1.NamespaceDefault), client.MatchingLabels{"app": node}, client.GracePeriodSeconds(0))
		})
		relay, err := env.AddRelay(env.ControllerUser())
		Expect(err).NotTo(HaveOccurred())
		requests := func() []cluster.Request { return lo.Must(env.Requests(relay.User.Name)) }
		lists := func(resource string) int {
			return lo.CountBy(requests(), func(r cluster.Request) bool { return r.ListsAll(resource) })
		}
		clock := &fixtures.Clock{}
		expectHeldBy := func(pods ...string) {
			GinkgoHelper()
			Eventually(func() fixtures.Pool {
				// A hold is listed only once it has lasted.
				clock.Set(clock.Now().Add(10 * time.Second))
				return env.Pool(pool)
			}).Should(HaveField("Disruption().Holds", ContainElement(And(
				HaveField("Kind", v1.HoldPodDoNotDisrupt),
				HaveField("Objects", ConsistOf(lo.Map(pods, func(name string, _ int) any { return HaveSuffix("/" + name) })...)),
			))))
		}

		addUndisruptablePod(node, "first")
		backup, err := env.BackUpEtcd()
		Expect(err).NotTo(HaveOccurred())
		By("going far beyond the versions that the restored cluster will reach")
		for i := range 300 {
			env.SetNodeReady(node, corev1.ConditionTrue, time.Unix(int64(i), 0))
		}
		suite.EmbedController(relay.User.Config, controller.WithInterval(interval), controller.WithClock(clock))
		expectHeldBy("first")

		By("resuming after a broken connection, and missing nothing")
		relay.Break()
		addUndisruptablePod(node, "second")
		expectHeldBy("first", "second")
		Eventually(lists).WithArguments("poddisruptionbudgets").Should(Equal(2))
		Expect(lists("pods")).To(Equal(1))

		By("trying to resume after a restart, which a server refuses if anything was written since our version")
		before := len(requests())
		Expect(env.KillAPIServer()).To(Succeed())
		Expect(env.StartAPIServer()).To(Succeed())
		Eventually(func() error { return env.Client.List(ctx, &corev1.PodList{}) }).Should(Succeed())
		addUndisruptablePod(node, "third")
		expectHeldBy("first", "second", "third")
		versions := lo.Compact(lo.Map(requests()[before:], func(r cluster.Request, _ int) string { return r.ResumedFrom("pods") }))
		Expect(versions).NotTo(BeEmpty())
		isTooOld, err := env.IsTooOldForPods(versions[0])
		Expect(err).NotTo(HaveOccurred())
		By(fmt.Sprintf("version %s was too old: %t", versions[0], isTooOld))
		Expect(lists("pods")).To(Equal(lo.Ternary(isTooOld, 2, 1)))

		By("listing after a restore of etcd")
		env.Restore(backup)
		addUndisruptablePod(node, "fourth")
		expectHeldBy("first", "fourth")
	})
}

func addUndisruptablePod(node, name string) {
	GinkgoHelper()
	Expect(env.Client.Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: corev1.NamespaceDefault, Name: name,
			Labels: map[string]string{"app": node}, Annotations: map[string]string{karpv1.DoNotDisruptAnnotationKey: "true"},
		},
		Spec: corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "app", Image: "never-pulled"}}},
	})).To(Succeed())
}
