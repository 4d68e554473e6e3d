package plugin_test

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// crashing makes the pod one that has crash-looped since it was created, ten minutes ago.
func crashing(pod *corev1.Pod) {
	pod.CreationTimestamp = ago(10 * time.Minute)
	pod.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: pod.CreationTimestamp},
	}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
		RestartCount:         6,
		State:                corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}},
		LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{FinishedAt: ago(time.Minute)}},
	}}
}

var pinned = map[string]string{karpv1.DoNotDisruptAnnotationKey: "true"}

// badImage has a pool whose moved pod crashes, another of the same NodeClass, and one of another.
func badImage(webPatch string) *world {
	w := newWorld()
	web := w.pool("web", webPatch)
	w.machine(web, 1).drifted().pod("api").Annotations = pinned
	crashing(w.machine(web, 2).pod("api"))
	w.machine(w.pool("batch", "{}"), 1).drifted().node.Annotations = pinned
	w.machine(w.pool("gpu", "{template: {spec: {nodeClassRef: {name: other}}}}"), 1).drifted().node.Annotations = pinned
	return w
}

var _ = DescribeTable("Before moved pods count as failing, explain and wait", func(crashes bool) {
	w := newWorld()
	web := w.pool("web", "{}")
	w.machine(web, 1).drifted().pod("api")
	pod := w.machine(web, 2).pod("api")
	crashing(pod)
	pod.CreationTimestamp, pod.Status.Conditions[0].LastTransitionTime = ago(90*time.Second), ago(90*time.Second)
	if !crashes {
		pod.Status.ContainerStatuses = nil
	}
	const warning = "Moved pods of Deployment shop/api have crashed or failed to start."
	explained := w.onMonday("explain web").prose()
	Expect(explained).To(HavePrefix("web: Progressing"))
	Expect(strings.Contains(explained, "Warning: "+warning)).To(Equal(crashes), explained)
	// wait goes by the real clock.
	pod.CreationTimestamp = metav1.NewTime(time.Now().Add(-90 * time.Second))
	pod.Status.Conditions[0].LastTransitionTime = pod.CreationTimestamp
	waited := w.run("", "wait web --for=rolled-out --timeout=0").err
	Expect(strings.Contains(waited, warning)).To(Equal(crashes), waited)
},
	Entry("warn of one that crashes", true),
	Entry("do not warn of one that is only slow", false),
)

var _ = Describe("While moved pods are failing", func() {
	const freeze = `kubectl patch nodepool/batch nodepool/web --type=json -p '[{"op":"add","path":"/spec/disruption/budgets/0"`

	It("explain stops every pool of the NodeClass, and leads back", func() {
		expectGolden("explain-pods-failing.txt", badImage("{}").onMonday("explain web"))
	})

	It("no advice frees a node in those pools", func() {
		w := badImage("{}")
		Expect(w.onMonday("explain batch").out).To(And(ContainSubstring(freeze), Not(ContainSubstring("kubectl annotate"))))
		Expect(w.onMonday("blockers batch web").prose()).To(And(ContainSubstring("Free no node yet"), Not(ContainSubstring("kubectl annotate"))))
		Expect(w.onMonday("explain gpu").out).To(And(ContainSubstring("kubectl annotate"), Not(ContainSubstring("Free no node"))))
	})

	It("nor does the fix for an outage", func() {
		w := badImage("{template: {spec: {terminationGracePeriod: 1h}}}")
		Expect(w.outages("")).To(ConsistOf(HaveField("Fix", HavePrefix("Free no node yet"))))
	})

	It("the command leaves out a pool that it has frozen already", func() {
		o := badImage(`{disruption: {budgets: [{nodes: "0%", reasons: [Drifted]}, {nodes: "1"}]}}`).onMonday("explain web")
		Expect(o.out).To(And(HavePrefix("web: Stalled (PodsFailing"), ContainSubstring("kubectl patch nodepool/batch --type=json")))
	})

	It("the command does not take the user's own freeze for its own", func() {
		Expect(badImage(`{disruption: {budgets: [{nodes: "0", reasons: [Drifted]}]}}`).onMonday("explain web").out).To(ContainSubstring(freeze))
	})

	It("after the revert, one command ends the freeze in all those pools", func() {
		w, frozen := newWorld(), `{disruption: {budgets: [{nodes: "0%", reasons: [Drifted]}, {nodes: "1"}]}}`
		w.machine(w.pool("web", frozen), 1).drifted()
		w.machine(w.pool("batch", frozen), 1)
		Expect(w.onMonday("explain web").out).To(ContainSubstring(`kubectl patch nodepool/batch nodepool/web --type=json -p '[{"op":"test"`))
	})

	It("status and the gate fail, whatever --max-held says", func() {
		w := badImage("{}")
		Expect(w.onMonday("status web --check").code).To(Equal(1))
		o := w.run("", "wait web --for=rolled-out --fail-on-stall --max-held=100%")
		Expect(o.code).To(Equal(1))
		Expect(o.prose() + o.err).To(MatchRegexp(`Stalled \(PodsFailing\).*Deployment shop/api \(CrashLoopBackOff\)`))
		Expect(strings.Count(o.err, "Stalled (PodsFailing)")).To(Equal(1))
	})
})

var _ = DescribeTable("wait --max-held, on a pool of four nodes", func(flags string, code int, want string, build func(*world, *karpv1.NodePool, machine)) {
	w := newWorld()
	pool := w.pool("apps", "{}")
	for n := range 3 {
		w.machine(pool, n+2)
	}
	build(w, pool, w.machine(pool, 1).drifted())
	o := w.run("", "wait apps --for=rolled-out --timeout=0 "+flags)
	Expect(o.out + o.err).To(ContainSubstring(want))
	Expect(o.code).To(Equal(code))
},
	Entry("passes and names a node that a job pins", "--max-held=1 --fail-on-stall", 0,
		"rolled-out\n  still outdated and held: ip-apps-1 (PodDoNotDisrupt: Deployment shop/train)\n", pinPod),
	Entry("passes none by default", "--fail-on-stall", 1, "the rollout is stalled", pinPod),
	Entry("takes a percentage", "--max-held=25%", 0, "ip-apps-1", pinPod),
	Entry("rounds it down", "--max-held=24% --fail-on-stall", 1, "the rollout is stalled", pinPod),
	Entry("refuses what is neither", "--max-held=-1", 2, "a whole number such as 2", pinPod),
	Entry("passes a drain that a PodDisruptionBudget forbids", "--max-held=1", 0, "(PodDisruptionBudget: shop/db)",
		func(w *world, _ *karpv1.NodePool, m machine) {
			m.draining(time.Hour).pod("db")
			w.pdb("db", "db", 0, 1, 1)
		}),
	Entry("does not pass one that waits for a pod to be Ready", "--max-held=1", 1, "timed out",
		func(w *world, _ *karpv1.NodePool, m machine) { m.pod("db"); w.pdb("db", "db", 1, 3, 2) }),
	Entry("does not pass a node that nothing holds", "--max-held=1", 1, "timed out",
		func(*world, *karpv1.NodePool, machine) {}),
	Entry("does not pass one that has only just been pinned", "--max-held=1 --fail-on-stall", 1, "held for a minute",
		func(_ *world, _ *karpv1.NodePool, m machine) {
			pod := m.pod("train")
			pod.Annotations, pod.CreationTimestamp = pinned, metav1.Now()
		}),
	Entry("does not pass a pool that is not Ready", "--max-held=1", 1, "timed out",
		func(w *world, pool *karpv1.NodePool, m machine) {
			pinPod(w, pool, m)
			pool.Status.Conditions[2].Status = metav1.ConditionFalse
		}),
	Entry("still waits for a moved pod, and does not fail meanwhile", "--max-held=1 --fail-on-stall", 1, "have not recovered",
		func(w *world, pool *karpv1.NodePool, m machine) {
			pinPod(w, pool, m)
			m.pod("api")
			pod := w.machine(pool, 9).pod("api")
			crashing(pod)
			pod.CreationTimestamp, pod.Status.Conditions[0].LastTransitionTime = metav1.Now(), metav1.Now()
		}),
)

func pinPod(_ *world, _ *karpv1.NodePool, m machine) { m.pod("train").Annotations = pinned }
