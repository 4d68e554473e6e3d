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

// transcript runs commands on a recorded cluster, and gives the exit code of the first.
func transcript(name string, lines ...string) (all outcome) {
	for i, line := range lines {
		o := recorded(name).onMonday(line)
		if all.out += "$ " + line + "\n" + o.out + o.err; i == 0 {
			all.code = o.code
		}
	}
	return all
}

var _ = DescribeTable("the answer on a recorded cluster", func(
	name string, checkCode int, subjects []string, want ...string,
) {
	lines := []string{"status --check", "explain"}
	for _, subject := range subjects {
		lines = append(lines, "explain "+subject)
	}
	o := transcript(name, lines...)
	expectGolden(name+".txt", o)
	Expect(o.code).To(Equal(checkCode))
	for _, text := range want {
		Expect(o.prose()).To(ContainSubstring(text))
	}
	Expect(o.prose()).NotTo(ContainSubstring("Unknown:"))
},
	Entry(nil, "gpu-never-initialized", 1, []string{"node/node-1", "pod/train-1 -n ml"},
		"apps: 1 node is stuck", "Initializing for 20h", `"nvidia.com/gpu" was requested but not registered`,
		"pod ml/train-1: pending for 20h1m, and waits for a stuck node"),
	Entry(nil, "pool-deleted-claim-stuck", 1, []string{"nodeclaim/apps-1", "node/node-1"},
		"apps Deleted 1 stuck", "Draining for 7h", "node/node-1: stuck for 7h"),
	Entry(nil, "drain-never-evicts", 1, []string{"pod/cache-1 -n shop"},
		"2 pods are left: kube-system/lb-controller-6c9d7-1 and shop/cache-1", "restart Karpenter"),
	Entry(nil, "volume-on-v1-0", 1, []string{"node/node-1"},
		"2 left, 1 stuck", "VolumeAttached", "No pod is left to evict", "being disrupted (Drifted)"),
	Entry(nil, "repair-blocked", 0, []string{"node/node-1"},
		"node/node-1: unreachable for 3h", "more than 20% nodes are unhealthy", "No budget lifts that limit"),
	Entry(nil, "when-empty-one-pod", 0, []string{}, "not empty. That is because of Deployment net/typha."),
)

// pending adds the pod shop/web-1, with events on it as pairs of a reason and a message, the oldest first.
func (w *world) pending(events ...string) *world {
	w.add("pods", &corev1.Pod{
		TypeMeta: servedKinds["pods"], Status: corev1.PodStatus{Phase: corev1.PodPending},
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web-1", CreationTimestamp: ago(time.Hour)},
	})
	for i := 0; i < len(events); i += 2 {
		w.add("events", &corev1.Event{
			TypeMeta:       servedKinds["events"],
			ObjectMeta:     metav1.ObjectMeta{Namespace: "shop", Name: "web-1." + strings.Repeat("1", i+1)},
			InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: "shop", Name: "web-1"},
			Reason:         events[i], Message: events[i+1],
			LastTimestamp: ago(time.Duration(len(events)-i) * time.Minute),
		})
	}
	return w
}

var _ = Describe("explain", func() {
	const noNode = "0/3 nodes are available: 3 Insufficient cpu."
	const noPool = "Failed to schedule pod, incompatible requirements"

	DescribeTable("says of a pending pod", func(want string, events ...string) {
		w := newWorld()
		w.machine(w.pool("web", "{}"), 1)
		Expect(w.pending(events...).onMonday("explain pod/web-1 -n shop")).To(And(
			HaveField("Code()", 0), HaveField("Text()",
				And(HavePrefix("pod shop/web-1: pending for 1h"), ContainSubstring(want)))))
	},
		Entry("that nothing tells why", "No event that could be read says why"),
		Entry("what the scheduler said, if Karpenter is silent", "The scheduler said, 2m ago: "+noNode,
			"FailedScheduling", noNode),
		Entry("why Karpenter launches nothing, and not the scheduler's later word", noPool,
			"Nominated", "Pod should schedule on: nodeclaim/web-9", "FailedScheduling", noPool, "FailedScheduling",
			noNode),
		Entry("that its node is gone", "That node is gone", "Nominated", "Pod should schedule on: nodeclaim/web-9"),
		Entry("that its node is not Karpenter's", "That node is in no NodePool",
			"Nominated", "Pod should schedule on: node/mng-1"),
		Entry("that Karpenter and the scheduler disagree", "fit on a node that has started",
			"Nominated", "Pod should schedule on: nodeclaim/web-1, node/ip-web-1"),
	)

	It("answers for a pending pod in a pool without nodes", func() {
		w := newWorld()
		w.pool("web", "{}")
		Expect(w.pending("FailedScheduling",
			noPool).onMonday("explain pod/web-1 -n shop").prose()).To(ContainSubstring(noPool))
	})

	DescribeTable("points to the commands for a workload", func(arg string) {
		Expect(run("", "explain", arg, "-n", "shop")).To(And(HaveField("Code()", 2),
			HaveField("Text()", And(ContainSubstring("blockers -n shop"), ContainSubstring("history -n shop")))))
	}, Entry(nil, "deployment/web"), Entry(nil, "Deployments.apps/web"), Entry(nil, "sts/db"), Entry(nil, "job/train"))

	DescribeTable("quotes what Karpenter says of this pool, and not of the others", func(others, own, want string) {
		w := newWorld()
		web := w.pool("web", "{template: {spec: {taints: [{key: dedicated, value: web, effect: NoSchedule}]}}}")
		message := "Not all pods would schedule, shop/web-on-web-1 => " + others + "; " + own + "; " + others + " "
		w.machine(web, 1).drifted().event("DisruptionBlocked", message, time.Minute).pod("web")
		Expect(w.onMonday("explain web").prose()).To(And(ContainSubstring("=> [...] "+want),
			Not(ContainSubstring("batch"))))
	},
		Entry("for a new taint, where no clause names a pool",
			"incompatible requirements, key team, team In [shop] not in team In [batch"+strings.Repeat(" x", 200)+"]; "+
				"did not tolerate taint (taint=batch:NoSchedule)",
			"did not tolerate taint (taint=dedicated=web:NoSchedule)",
			"did not tolerate taint (taint=dedicated=web:NoSchedule)"),
		Entry("for a new taint, on the first releases",
			`incompatible with nodepool "batch", daemonset overhead={"pods":"2"}, `+
				`did not tolerate dedicated=batch:NoSchedule`,
			`incompatible with nodepool "web", daemonset overhead={"pods":"2"}, `+
				`did not tolerate dedicated=web:NoSchedule`,
			`incompatible with nodepool "web", did not tolerate dedicated=web:NoSchedule`),
		Entry("where only the others can be told",
			"incompatible requirements, key karpenter.sh/nodepool, "+
				"karpenter.sh/nodepool In [web] not in karpenter.sh/nodepool In [batch]",
			"no instance type has enough resources", "no instance type has enough resources"),
	)

	It("does not call a node up to date that is NotReady, though it leaves budget", func() {
		w := newWorld()
		m := w.machine(w.pool("web", `{disruption: {budgets: [{nodes: "5"}]}}`), 1)
		ready := &m.node.Status.Conditions[0]
		ready.Status, ready.LastTransitionTime = corev1.ConditionFalse, ago(time.Hour)
		Expect(w.onMonday("explain web").prose()).To(ContainSubstring("ip-web-1, of NodeClaim web-1: NotReady for 1h."))
		Expect(w.onMonday("explain node/ip-web-1").out).To(HavePrefix("node/ip-web-1: NotReady for 1h\n"))
	})
})

var _ = Describe("status", func() {
	It("shows in the row that a pool is not Ready, even beside another cause", func() {
		w := newWorld()
		web := w.pool("web", "{}")
		web.Status.Conditions[2].Status = metav1.ConditionFalse
		w.pdb("web", "web", 0, 1, 1)
		w.machine(web, 1).draining(time.Hour).pod("web")
		Expect(w.onMonday("status").out).To(MatchRegexp(
			`\nweb +Complete +1 stuck .* NodePoolNotReady, PodDisruptionBudget`))
	})

	It("passes the check for the NodeClaims of a deleted pool while they go", func() {
		w := newWorld()
		w.machine(&karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: "old"}}, 1).draining(5 * time.Minute).pod("web")
		Expect(w.onMonday("status --check")).To(And(HaveField("Code()", 0),
			HaveField("Text()", HaveSuffix("old Deleted - - -"))))
		Expect(w.onMonday("explain old").prose()).To(
			HavePrefix("old: deleted Cause: The NodePool is gone, and has left 1 NodeClaim behind."))
	})
})

var _ = Describe("wait --fail-on-stall, on a pool whose NodeClass is not ready,", func() {
	var w *world
	var web *karpv1.NodePool
	BeforeEach(func() {
		w = newWorld()
		web = w.pool("web", "{}")
		w.machine(web, 1)
		web.Status.Conditions[1].Status, web.Status.Conditions[2].Status = metav1.ConditionFalse, metav1.ConditionFalse
	})
	expectError := func(text string) {
		GinkgoHelper()
		Expect(w.run("", "wait --for=rolled-out --fail-on-stall --timeout=0")).To(And(
			HaveField("Code()", 1), HaveField("Text()", ContainSubstring(text))))
	}

	It("fails", func() { expectError("so it can launch no node") })

	It("waits for the first two minutes", func() {
		web.Status.Conditions[2].LastTransitionTime = metav1.Now()
		expectError("timed out")
	})

	It("waits just after an edit, which may be the cure", func() {
		web.ManagedFields[0].Time = new(metav1.Now())
		expectError("timed out")
	})
})

var _ = It("finds a stuck NodeClaim in kubectl's output of a cluster whose only pool is gone", func() {
	o := run("", "status", "--check", "--snapshot", "testdata/clusters/pool-deleted-claim-stuck.yaml")
	Expect(o.out).To(ContainSubstring("1 stuck"))
	Expect(o.err).To(ContainSubstring("deleting NodeClaims but no NodePool"))
	Expect(o.code).To(Equal(1))
})
