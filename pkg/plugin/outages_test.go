package plugin_test

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

type outage struct {
	Kind, Workload, Message, Fix, Command string
	Pods, NodePools, Nodes                []string
}

func (w *world) outages(flags string) []outage {
	GinkgoHelper()
	return decode[struct{ Outages []outage }](w.onMonday("blockers -o json " + flags)).Outages
}

func ownedBy(kind string, pod *corev1.Pod) *corev1.Pod {
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: kind, Name: "web", Controller: new(true)}}
	return pod
}

// replica adds one more pod of shop/web to a node that may have one.
func (m machine) replica() *corev1.Pod {
	pod := m.pod("web")
	pod.Name += fmt.Sprint("-", len(m.objects["pods"]))
	return pod
}

var _ = Describe("who will go down", func() {
	const (
		grace     = "{template: {spec: {terminationGracePeriod: 1h}}}"
		createPDB = "kubectl create pdb web -n shop --selector=app=web --min-available=1"
		scale     = "kubectl scale deployment/web -n shop --current-replicas=1 --replicas=2 && "
		annotate  = "kubectl annotate pod/web-on-web-0 -n shop karpenter.sh/do-not-disrupt=true --overwrite"
	)
	budgets := func(list string) string { return "{disruption: {budgets: [" + list + "]}}" }
	one := func(change func(*corev1.Pod)) func([]machine) { return func(m []machine) { change(m[0].pod("web")) } }
	annotatedWith := func(pairs ...string) func([]machine) {
		return one(func(pod *corev1.Pod) {
			pod.Annotations = lo.SliceToMap(lo.Chunk(pairs, 2), func(p []string) (string, string) { return p[0], p[1] })
		})
	}
	single := one(func(*corev1.Pod) {})
	together := func(m []machine) { m[0].replica(); m[0].replica() }
	apart := func(m []machine) { m[0].replica(); m[1].replica() }
	under := func(arrange func([]machine), maxUnavailable, pods int32) func([]machine) {
		return func(m []machine) { arrange(m); m[0].pdb("web", "web", maxUnavailable, pods, pods) }
	}
	tolerate := func(pod *corev1.Pod) {
		pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	evict := map[string]string{"karpenter.sh/do-not-evict": "true"}

	DescribeTable("is", func(spec string, arrange func([]machine), kind, command string) {
		w, machines := fourNodes(spec)
		arrange(machines)
		Expect(w.outages("")).To(ConsistOf(And(
			HaveField("Kind", kind), HaveField("Fix", Not(BeEmpty())), HaveField("Command", HavePrefix(command)),
			HaveField("Command", lo.Ternary(command == "", BeEmpty(), Not(BeEmpty()))),
		)))
	},
		Entry("one with do-not-evict", "{}",
			annotatedWith("karpenter.sh/do-not-evict", "true"), "IgnoredAnnotation", annotate),
		Entry("one with the Cluster Autoscaler's annotation", "{}",
			annotatedWith("cluster-autoscaler.kubernetes.io/safe-to-evict", "false"), "IgnoredAnnotation", annotate),
		Entry("one with a do-not-disrupt that Karpenter cannot read", "{}",
			annotatedWith("karpenter.sh/do-not-disrupt", "True"), "IgnoredAnnotation", annotate),
		Entry("a Job with do-not-evict", "{}",
			one(func(p *corev1.Pod) { ownedBy("Job", p).Annotations = evict }), "IgnoredAnnotation", annotate),
		Entry("a DaemonSet with it, which must not be made to hold every node", "{}",
			one(func(p *corev1.Pod) { ownedBy("DaemonSet", p).Annotations = evict }), "IgnoredAnnotation", ""),
		Entry("one that tolerates everything, whatever protects it", "{}", under(one(tolerate), 0, 1), "NeverEvicted", ""),
		Entry("a pod with no owner", "{}", one(func(p *corev1.Pod) { p.OwnerReferences = nil }), "NoOwner", ""),
		Entry("a single replica", "{}", single, "SingleReplica", scale+createPDB),
		Entry("one that says that it may go", "{}", annotatedWith("karpenter.sh/do-not-disrupt", "false",
			"cluster-autoscaler.kubernetes.io/safe-to-evict", "true"), "SingleReplica", scale),
		Entry("one whose annotation will lapse", "{}",
			annotatedWith("karpenter.sh/do-not-disrupt", "41h"), "SingleReplica", scale),
		Entry("one whose PodDisruptionBudget lets it go", "{}",
			under(single, 1, 1), "SingleReplica", scale+"kubectl patch pdb/web"),
		Entry("one whose PodDisruptionBudget a grace period overrides", grace, under(single, 0, 1), "SingleReplica", scale),
		Entry("one whose annotation it overrides", grace,
			annotatedWith("karpenter.sh/do-not-disrupt", "true"), "SingleReplica", scale),
		Entry("one whose second pod is not Ready", "{}",
			func(m []machine) { single(m); m[1].replica().Status.Conditions = nil }, "SingleReplica", createPDB),
		Entry("a StatefulSet of one, which is never scaled", "{}",
			one(func(p *corev1.Pod) { ownedBy("StatefulSet", p) }), "SingleReplica", ""),
		Entry("one whose name a PodDisruptionBudget has taken", "{}",
			func(m []machine) { single(m); m[0].pdb("web", "old", 0, 0, 0) },
			"SingleReplica", scale+"kubectl create pdb web-2 "),
		Entry("one whose PodDisruptionBudget has no status yet", "{}",
			func(m []machine) { single(m); unseen(m[0].pdb("web", "web", 1, 1, 1)) }, "SingleReplica", scale),
		Entry("one that shares it with a pod that is starting", "{}", func(m []machine) {
			single(m)
			for _, pod := range []*corev1.Pod{m[1].pod("api"), m[2].pod("api"), justStarted(m[3].pod("api"))} {
				pod.Labels["app"] = "web"
			}
			m[0].pdb("team", "web", 1, 4, 3)
		}, "SingleReplica", ""),
		Entry("a quorum that a grace period forces out, which is to lose only one pod", grace, under(func(m []machine) {
			for range 3 {
				ownedBy("StatefulSet", m[0].replica())
			}
		}, 0, 3), "ReplicasTogether", `kubectl patch pdb/web -n shop -p '{"spec":{"maxUnavailable":1}}'`),
		Entry("a StatefulSet with no PodDisruptionBudget, which may need a quorum too", "{}", func(m []machine) {
			for range 3 {
				ownedBy("StatefulSet", m[0].replica())
			}
		}, "ReplicasTogether", "kubectl create pdb web -n shop --selector=app=web --max-unavailable=1"),
		Entry("replicas on one node", "{}", together, "ReplicasTogether", createPDB),
		Entry("replicas that their PodDisruptionBudget lets go together", "{}", under(together, 2, 2),
			"ReplicasTogether", "kubectl patch pdb/web"),
		Entry("replicas on two nodes of four, at 50%", budgets("{nodes: 50%}"), apart, "ReplicasTogether", createPDB),
		Entry("the same in a freeze", budgets(`{nodes: 50%}, {nodes: "0"}`), apart, "ReplicasTogether", createPDB),
		Entry("the same with no limit at night", budgets(`{nodes: "1", schedule: "0 8 * * *", duration: 10h}`), apart,
			"ReplicasTogether", createPDB),
		Entry("replicas in two pools", "{}",
			func(m []machine) { single(m); m[0].machine(m[0].pool("other", "{}"), 0).replica() },
			"ReplicasTogether", createPDB),
	)

	DescribeTable("is not", func(spec string, arrange func([]machine)) {
		w, machines := fourNodes(spec)
		arrange(machines)
		Expect(w.outages("")).To(And(Not(BeNil()), BeEmpty()))
	},
		Entry("a single replica that a PodDisruptionBudget keeps", "{}", under(single, 0, 1)),
		Entry("one that has both annotations", "{}",
			annotatedWith("karpenter.sh/do-not-evict", "true", "karpenter.sh/do-not-disrupt", "true")),
		Entry("one on an annotated node", grace, func(m []machine) { single(m); m[0].node.Annotations = annotated("true") }),
		Entry("one that is down already", "{}", one(func(p *corev1.Pod) { p.Status.Conditions = nil })),
		Entry("a DaemonSet", "{}", one(func(p *corev1.Pod) { tolerate(ownedBy("DaemonSet", p)) })),
		Entry("a mirror pod", "{}", one(func(p *corev1.Pod) { ownedBy("Node", p).OwnerReferences[0].APIVersion = "v1" })),
		Entry("a pod that ends by itself", "{}",
			one(func(p *corev1.Pod) { p.OwnerReferences, p.Spec.RestartPolicy = nil, corev1.RestartPolicyNever })),
		Entry("replicas that move one at a time, even under a grace period", grace, under(together, 1, 2)),
		Entry("replicas on more nodes than go at once", "{}", apart),
		Entry("the same in a pool that has only a freeze", budgets(`{nodes: "0"}`), apart),
		Entry("the same where two windows leave no gap", budgets(`{nodes: "1", schedule: "0 8 * * *", duration: 12h},
			{nodes: "0", schedule: "0 20 * * *", duration: 12h}`), apart),
		Entry("one with a replica outside the pools", "{}",
			func(m []machine) { single(m); m[0].replica().Spec.NodeName = "fixed" }),
	)

	It("changes no exit code, and is told to the owner of a namespace with what could not be seen", func() {
		w, machines := fourNodes("{}")
		together(machines)
		Expect(w.onMonday("blockers --check").code).To(BeZero())
		Expect(w.outages("-n other")).To(BeEmpty())
		w.forbidden = clusterWide
		Expect(w.outages("-n shop")).To(ConsistOf(And(HaveField("NodePools", BeNil()), HaveField("Pods", HaveLen(2)))))
		for _, command := range []string{"blockers", "explain pod/web-on-web-0-1"} {
			Expect(w.onMonday(command + " -n shop").prose()).To(And(
				ContainSubstring("(ReplicasTogether)"), ContainSubstring("which nodes can go together, is unknown")))
		}
	})

	It("is planned by the nodes that an edit outdates in all pools, and by the new budgets", func() {
		w, machines := fourNodes("{}")
		apart(machines)
		w.machine(w.pool("other", "{}"), 0).replica()
		planned := func(manifests string) []int {
			o := w.run(manifests, "plan -f - -o json --at "+monday)
			items := decode[struct{ Items []struct{ Outages []outage } }](o).Items
			return lo.Map(items, func(item struct{ Outages []outage }, _ int) int { return len(item.Outages) })
		}
		wide, other := edited("web", `{`+relabel+`, disruption: {budgets: [{nodes: "2"}]}}`), edited("other", "{"+relabel+"}")
		Expect(planned(wide)).To(Equal([]int{0}))
		Expect(planned(edited("web", "{"+relabel+"}") + other)).To(Equal([]int{0, 0}))
		Expect(planned(wide + other)).To(Equal([]int{1, 1}))
	})

	It("is bounded in the text, and whole in the JSON", func() {
		w, machines := fourNodes("{}")
		for n := range 5000 {
			pod := machines[n%4].pod(fmt.Sprint("app-", n))
			if pod.Namespace = fmt.Sprint("team-", n%20); n < 100 {
				pod.Annotations = annotated("true")
			}
		}
		Expect(strings.Count(w.onMonday("blockers").out, "\n")).To(BeNumerically("<", 350))
		Expect(strings.Count(w.plan(edited("web", "{"+relabel+"}")).out, "\n")).To(BeNumerically("<", 150))
		Expect(w.outages("")).To(HaveLen(4900))
	})

	for name, pod := range map[string]string{
		"single-replica-downtime": "api-6c9d7-1 -n shop", "old-annotation": "report-1 -n batch",
	} {
		It("has the recorded output for "+name, func() {
			expectGolden(name+".txt", recorded(name).onMonday("blockers"))
			expectGolden(name+"-json.txt", recorded(name).onMonday("blockers -o json"))
			expectGolden(name+"-pod.txt", recorded(name).onMonday("explain pod/"+pod))
		})
	}
})

var _ = It("tells who went down, each outage once, and for which edit", func() {
	down := func(name string, since, length time.Duration) v1.Workload {
		workload := deployment("shop", name, false)
		workload.Outage = &v1.Outage{StartTime: ago(since), EndTime: lo.Ternary(length > 0, new(ago(since-length)), nil)}
		return workload
	}
	w, api := newWorld(), down("api", 2*time.Hour, time.Hour+26*time.Second)
	w.machine(w.pool("web", "{}"), 1)
	w.went("web", "Drifted", 2*time.Hour, 10*time.Hour, api, deployment("shop", "cart", false))
	w.went("web", "Drifted", 2*time.Hour, 10*time.Hour, api)
	for _, record := range w.objects[v1.RecordResource] {
		record.(*v1.DisruptionRecord).Change = &v1.Change{
			Object: "EC2NodeClass/web", Field: "image", Before: "ami-1", After: "ami-2", Manager: "helm",
		}
	}
	w.went("web", v1.CauseInterrupted, 5*time.Minute, time.Hour, down("queue", 4*time.Minute, 0))
	expectGolden("history.txt", w.onMonday("history"))
	Expect(w.onMonday("explain node/ip-gone-0").prose()).To(And(
		ContainSubstring("It took down Deployment shop/api (1h0m26s)."),
		ContainSubstring("image changed from ami-1 to ami-2")))
})
