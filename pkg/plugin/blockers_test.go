package plugin_test

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

type blocker struct {
	Kind, Namespace, Workload string
	Lasting                   bool
	Forced                    *bool
	Objects, NodePools, Nodes []string
}

func (b blocker) String() string {
	words := []string{b.Kind, fmt.Sprint(b.Objects), lo.Ternary(b.Lasting, "lasting", ""), lo.Ternary(lo.FromPtr(b.Forced), "forced", "")}
	return strings.Join(lo.Compact(append(words, b.Nodes...)), " ")
}

func (w *world) blockers(flags string) []blocker {
	GinkgoHelper()
	return decode[struct{ Items []blocker }](w.onMonday("blockers -o json " + flags)).Items
}

func annotated(value string) map[string]string {
	return map[string]string{karpv1.DoNotDisruptAnnotationKey: value}
}

// beforeUpgrade has nothing drifted, and two teams in the way.
func beforeUpgrade() *world {
	w := newWorld()
	web, batch := w.pool("web", "{}"), w.pool("batch", "{template: {spec: {terminationGracePeriod: 1h, expireAfter: Never}}}")
	w.pdb("checkout", "checkout", 0, 3, 3)
	w.machine(web, 1).pod("checkout")
	w.machine(web, 2).pod("checkout")
	w.machine(batch, 1).pod("checkout")
	w.pdb("cart", "cart", 1, 2, 2)
	w.machine(web, 3).pod("cart")
	w.machine(web, 4).node.Annotations = annotated("true")
	train := w.machine(web, 5).pod("train")
	train.Namespace, train.Annotations = "ml", annotated("41h")
	return w
}

// clusterWide is what the owner of a namespace may not list outside it.
var clusterWide = []string{"nodepools", "nodeclaims", "nodes", "leases", "pods", "poddisruptionbudgets"}

var _ = Describe("blockers", func() {
	for name, flags := range map[string]string{"blockers": "", "blockers-by-node": " --by node"} {
		It("has the recorded output for "+name, func() {
			expectGolden(name+".txt", beforeUpgrade().onMonday("blockers"+flags))
			expectGolden(name+"-json.txt", beforeUpgrade().onMonday("blockers -o json"+flags))
		})
	}

	DescribeTable("lists, for a node that has not drifted,", func(spec string, arrange func(machine), checkCode int, want ...string) {
		w := newWorld()
		arrange(w.machine(w.pool("web", spec), 1))
		Expect(lo.Map(w.blockers(""), func(b blocker, _ int) string { return b.String() })).To(ConsistOf(want))
		Expect(w.onMonday("blockers --check").code).To(Equal(checkCode))
		Expect(w.onMonday("blockers").code).To(BeZero())
	},
		Entry("nothing for a PodDisruptionBudget with room", "{}", func(m machine) { m.pod("web"); m.pdb("web", "web", 1, 2, 2) }, 0),
		Entry("nothing for an annotation that has lapsed", "{}", func(m machine) { m.pod("web").Annotations = annotated("1h") }, 0),
		Entry("one that waits for a pod to be Ready", "{}", func(m machine) { m.pod("web"); m.pdb("web", "web", 1, 2, 1) }, 0,
			"PodDisruptionBudget [shop/web] ip-web-1"),
		Entry("a lasting cause behind a grace period", "{template: {spec: {terminationGracePeriod: 1h}}}",
			func(m machine) { m.pod("web").Annotations = annotated("true") }, 1, "PodDoNotDisrupt [Deployment shop/web] lasting forced ip-web-1"),
		Entry("a pod that ends by itself", "{}", func(m machine) {
			pod := m.pod("web")
			pod.Annotations, pod.Spec.RestartPolicy = annotated("true"), corev1.RestartPolicyNever
		}, 0, "PodDoNotDisrupt [Deployment shop/web] ip-web-1"),
		Entry("an overlap", "{}", func(m machine) { m.pod("web"); m.pdb("a", "web", 1, 2, 2); m.pdb("b", "web", 1, 2, 2) }, 1,
			"OverlappingPodDisruptionBudgets [shop/a shop/b] lasting ip-web-1"),
		Entry("each cause that another hides", "{}", func(m machine) {
			m.node.Annotations, m.pod("web").Annotations = annotated("true"), annotated("41h")
			m.pdb("web", "web", 0, 1, 1)
		}, 1, "NodeDoNotDisrupt [ip-web-1] lasting ip-web-1", "PodDoNotDisrupt [Deployment shop/web] ip-web-1", "PodDisruptionBudget [shop/web] lasting ip-web-1"),
		Entry("a selector that stops all disruption", "{}", func(m machine) { m.pdb("bad", "no spaces", 1, 2, 2) }, 1,
			"PodDisruptionBudget [shop/bad] lasting ip-web-1"),
		Entry("a static pool without room", "{replicas: 1, limits: {nodes: 1}}", func(machine) {}, 1, "NodePoolLimits [web] lasting ip-web-1"),
		Entry("limits below the usage, unless it is empty", "{limits: {cpu: 1}}", func(m machine) {
			pool := m.objects["nodepools"][0].(*karpv1.NodePool)
			pool.Status.Resources = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("4")}
			m.machine(pool, 2).pod("web")
		}, 1, "NodePoolLimits [web] lasting ip-web-2"),
		Entry("nothing while it starts", "{}", func(m machine) {
			m.claim.CreationTimestamp, m.claim.Status.Conditions = ago(30*time.Second), m.claim.Status.Conditions[:2]
			delete(m.node.Labels, karpv1.NodeInitializedLabelKey)
		}, 0),
	)

	It("lists what holds a rollout, and what is left of it first", func() {
		w := fleet()
		Expect(w.blockers("pdb grace")).To(HaveExactElements(
			HaveField("String()", "PodDisruptionBudget [shop/checkout] lasting ip-pdb-1 ip-pdb-2"),
			HaveField("String()", "PodDisruptionBudget [shop/queue] lasting forced ip-grace-1"),
			HaveField("String()", "PodDisruptionBudget [shop/queue] lasting forced ip-grace-2"),
		))
		Expect(w.onMonday("blockers candidate frozen --by node").prose()).To(MatchRegexp(
			`ip-frozen-1 frozen 2d2h yes in 2h - ip-candidate-1 candidate 2d2h no .* in frozen, the budgets allow no drift now \(ZeroBudget\)`))
	})

	It("fails the check for a drain that is stuck, and says that it keeps the others", func() {
		o := recorded("stuck-deletion").onMonday("blockers --check")
		Expect(o.code).To(Equal(1))
		Expect(o.prose()).To(And(ContainSubstring("VolumeAttached: 1 node of apps would be blocked"),
			ContainSubstring("the other nodes would wait too")))
	})

	It("warns of a stall that no hold explains", func() {
		w := newWorld()
		web := w.pool("web", "{}")
		w.machine(web, 1).drifted()
		stalled := condition("RolledOut", "Stalled", time.Hour)
		stalled.Status = metav1.ConditionFalse
		web.Status.Conditions = append(web.Status.Conditions, stalled)
		Expect(w.onMonday("blockers").prose()).To(ContainSubstring("in web, the rollout is Stalled"))
	})

	It("leaves explain to tell of a cause once", func() {
		Expect(strings.Count(recorded("nodeclaim-without-node").onMonday("explain nodeclaim/apps-2").prose(), "Karpenter never picks it")).To(Equal(1))
	})

	It("gives pods that fit nowhere to their team", func() {
		w := newWorld()
		m := w.machine(w.pool("web", "{}"), 1).drifted()
		m.event("DisruptionBlocked", "Not all pods would schedule, shop/"+m.pod("cart").Name+" => incompatible requirements", time.Minute)
		Expect(w.blockers("-n shop")).To(ConsistOf(And(HaveField("Kind", "PodsUnschedulable"), HaveField("Workload", "Deployment shop/cart"))))
	})

	It("selects a namespace's workloads with -n, and their nodes", func() {
		w := beforeUpgrade()
		Expect(w.blockers("-n ml")).To(ConsistOf(HaveField("Workload", "Deployment ml/train")))
		Expect(w.onMonday("blockers -n ml --check").code).To(BeZero())
		Expect(w.onMonday("blockers -n shop --check").code).To(Equal(1))
		Expect(w.onMonday("blockers -n ml --by node").out).To(And(ContainSubstring("ip-web-5"), Not(ContainSubstring("ip-web-4"))))
		Expect(w.onMonday("blockers -n shpo").out).To(HavePrefix("Found no pod of the namespace shpo"))
	})

	It("answers someone who may read only one namespace, and claims nothing about the nodes", func() {
		w := beforeUpgrade()
		w.forbidden = clusterWide
		expectGolden("blockers-namespace.txt", w.onMonday("blockers -n shop --check"))
		Expect(w.blockers("-n shop")).To(Equal([]blocker{{
			Kind: "PodDisruptionBudget", Namespace: "shop", Workload: "Deployment shop/checkout", Lasting: true,
			Objects: []string{"shop/checkout"}, Nodes: []string{"ip-batch-1", "ip-web-1", "ip-web-2"},
		}}))
		Expect(w.onMonday("blockers -n ml --check").code).To(BeZero())
		Expect(w.onMonday("blockers -n ml --by node").prose()).To(ContainSubstring("ip-web-5 unknown unknown unknown unknown PodDoNotDisrupt"))
	})

	DescribeTable("exits 2", func(flags, cause string, forbidden ...string) {
		w := newWorld()
		w.machine(w.pool("web", "{}"), 1).pod("web")
		w.forbidden = forbidden
		o := w.onMonday("blockers " + flags)
		Expect(o.code).To(Equal(2))
		Expect(o.err).To(ContainSubstring(cause))
	},
		Entry(nil, "--by team", "use one of workload, node"),
		Entry(nil, "wep", `did you mean "web"?`),
		Entry(nil, "--namespace=", "not the name of a namespace"),
		Entry(nil, "--check", "without the pods and the PodDisruptionBudgets", "poddisruptionbudgets"),
		Entry(nil, "--check", "cannot check the whole cluster", "pods"),
		Entry(nil, "--check", "cannot check the whole cluster", "nodes"),
		Entry(nil, "web -n shop", "forbidden", "nodes"),
	)

	It("bounds its text, and lists all as JSON", func() {
		w := newWorld()
		web := w.pool("web", "{}")
		for n := range 400 {
			pod := w.machine(web, n).pod(fmt.Sprint("app-", n))
			pod.Namespace, pod.Annotations = fmt.Sprint("team-", n%20), annotated("true")
		}
		text := w.onMonday("blockers")
		Expect(strings.Count(text.out, "\n")).To(BeNumerically("<", 300))
		Expect(regexp.MustCompile(`(?m)^ *kubectl .*`).ReplaceAllString(text.out, "")).NotTo(MatchRegexp(`.{81}`))
		Expect(text.prose()).To(And(ContainSubstring("400 would be blocked"), ContainSubstring("and 18 more; see -n team-0"), ContainSubstring("and 7 more; -n lists")))
		Expect(w.onMonday("blockers --by node").out).To(ContainSubstring("and 300 more nodes"))
		Expect(w.blockers("")).To(HaveLen(400))
	})

	It("lets no owner's name act on the terminal", func() {
		w := newWorld()
		pod := w.machine(w.pool("web", "{}"), 1).pod("web")
		pod.Annotations, pod.OwnerReferences = annotated("true"), []metav1.OwnerReference{{Kind: "App", Name: "a\x1b[2J\nb", Controller: new(true)}}
		for _, flags := range []string{"", "--by node"} {
			Expect(w.onMonday("blockers " + flags).out).To(And(ContainSubstring(`a\x1b[2J\nb`), Not(ContainSubstring("\x1b"))))
		}
	})
})

var _ = DescribeTable("explain says of a pod whose node has not drifted", func(pod, want string, forbidden []string) {
	w := beforeUpgrade()
	w.forbidden = forbidden
	o := w.onMonday("explain -n shop pod/" + pod)
	Expect(o.code).To(BeZero(), o.err)
	Expect(o.prose()).To(MatchRegexp(want))
},
	Entry("that it would hold it", "checkout-on-web-1",
		`: does not hold its node now, but would hold the node if it drifted \(PodDisruptionBudget\) .* kubectl patch pdb/checkout -n shop`, nil),
	Entry("that it would be killed", "checkout-on-batch-1", `until it is killed.* terminationGracePeriod \(1h\)`, nil),
	Entry("that nothing would", "cart-on-web-3", `: does not hold its node; its workload would go down .* Outage: `, nil),
	Entry("the same to the owner of its namespace", "checkout-on-web-1",
		`^pod shop/checkout-on-web-1: would hold the node .* on node ip-web-1.* kubectl patch pdb/checkout .* Not shown: NodePools .* outside the namespace shop`, clusterWide),
	Entry("no more than that owner can know", "cart-on-web-3", `would not hold its node .* Not shown: NodePools`, clusterWide),
	Entry("the same to someone who may read pools, but no nodes", "checkout-on-web-1", `: would hold the node`, []string{"nodes"}),
)
