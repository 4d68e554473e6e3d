package plugin_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

type advice struct{ Fix, Command, OtherFix, OtherCommand string }

func (w *world) nextStep() advice {
	GinkgoHelper()
	return decode[struct{ Items []struct{ Verdict advice } }](w.onMonday("explain web -o json")).Items[0].Verdict
}

// requiring adds a PodDisruptionBudget with a minAvailable that comes to so many of the app's healthy pods.
func (w *world) requiring(app, minAvailable string, desired, pods int32) *policyv1.PodDisruptionBudget {
	pdb := w.pdb(app, app, pods-desired, pods, pods)
	pdb.Spec.MaxUnavailable, pdb.Spec.MinAvailable = nil, new(intstr.Parse(minAvailable))
	return pdb
}

func crashLooping(pod *corev1.Pod) {
	pod.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: ago(30 * time.Second)},
	}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
		RestartCount: 2, State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}},
	}}
}

func justStarted(pod *corev1.Pod) *corev1.Pod {
	pod.CreationTimestamp = ago(10 * time.Second)
	pod.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: pod.CreationTimestamp},
	}
	return pod
}

var _ = Describe("advice", func() {
	const (
		scale    = "kubectl scale deployment/api -n shop --current-replicas=1 --replicas=2"
		create   = "kubectl create pdb api -n shop --selector=app=api --min-available=1"
		annotate = "kubectl annotate pod/api-on-web-1 -n shop karpenter.sh/do-not-disrupt-"
		unpin    = "kubectl annotate node/ip-web-1 karpenter.sh/do-not-disrupt-"
		blockers = "kubectl karpenter-budgets blockers web"
		and      = " && "

		evictBroken = `kubectl patch pdb/web -n shop -p '{"spec":{"unhealthyPodEvictionPolicy":"AlwaysAllow"}}'`
	)
	patch := func(fields string) string { return `kubectl patch pdb/api -n shop -p '{"spec":{` + fields + `}}'` }
	loosen, keepOne := patch(`"maxUnavailable":1`), patch(`"minAvailable":1,"maxUnavailable":null`)
	single := func(edit func(*corev1.Pod)) func(a, b machine) {
		return func(a, _ machine) { edit(a.pod("api")); a.pdb("api", "api", 0, 1, 1) }
	}

	// The pool has two drifted nodes. Only a second choice may take a workload down, and it then names that.
	DescribeTable("has the commands", func(arrange func(a, b machine), first, second, goesDown string) {
		w := newWorld()
		web := w.pool("web", "{}")
		arrange(w.machine(web, 1).drifted(), w.machine(web, 2).drifted())
		got := w.nextStep()
		Expect([]string{got.Command, got.OtherCommand}).To(Equal([]string{first, second}), "%+v", got)
		Expect(got.Fix).NotTo(ContainSubstring("stops the last Ready pod"))
		if goesDown == "" {
			Expect(got.OtherFix).NotTo(ContainSubstring("stops the last Ready pod"))
		} else {
			Expect(got.OtherFix).To(ContainSubstring("stops the last Ready pod of " + goesDown + "."))
		}
	},
		Entry("for two replicas", func(a, b machine) { a.pod("api"); b.pod("api"); a.pdb("api", "api", 0, 2, 2) }, loosen, "", ""),
		Entry("for a minAvailable of all", func(a, b machine) { a.pod("api"); b.pod("api"); a.requiring("api", "2", 2, 2) },
			patch(`"maxUnavailable":1,"minAvailable":null`), "", ""),
		Entry("for pods whose number Kubernetes cannot look up", func(a, b machine) {
			ownedBy("Cluster", a.pod("api"))
			ownedBy("Cluster", b.pod("api"))
			a.requiring("api", "2", 2, 2)
		}, patch(`"minAvailable":1`), "", ""),
		Entry("for one replica", single(func(*corev1.Pod) {}), scale+and+keepOne, loosen, "Deployment shop/api"),
		Entry("for one replica, where a second is enough", func(a, _ machine) { a.pod("api"); a.requiring("api", "50%", 1, 1) },
			scale, patch(`"maxUnavailable":1,"minAvailable":null`), "Deployment shop/api"),
		Entry("for one replica that is still starting", single(func(p *corev1.Pod) { justStarted(p) }),
			scale+and+keepOne, loosen, "Deployment shop/api"),
		Entry("for a StatefulSet", single(func(p *corev1.Pod) { ownedBy("StatefulSet", p) }), "", loosen, "StatefulSet shop/web"),
		Entry("for an operator's pod", single(func(p *corev1.Pod) { ownedBy("Cluster", p) }), "", loosen, "Cluster shop/web"),
		Entry("for a pod with a PersistentVolumeClaim", single(func(p *corev1.Pod) {
			claim := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}
			p.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: claim}}}
		}), "", loosen, "Deployment shop/api"),
		Entry("for a pod with no owner", single(func(p *corev1.Pod) { p.OwnerReferences = nil }),
			"", patch(`"minAvailable":0,"maxUnavailable":null`), "Pod shop/api-on-web-1"),
		Entry("for a single replica that shares its PodDisruptionBudget", func(a, b machine) {
			a.pod("api")
			b.pod("api")
			b.pod("cron").Labels["app"] = "api"
			a.pdb("api", "api", 0, 3, 3)
		}, "kubectl scale deployment/cron -n shop --current-replicas=1 --replicas=2"+and+
			patch(`"minAvailable":3,"maxUnavailable":null`), loosen, "Deployment shop/cron"),
		Entry("for a pod that has just begun to crash on a drifted node", func(a, _ machine) {
			crashLooping(a.pod("api"))
			a.pdb("api", "api", 1, 1, 0).Status.Conditions[0].LastTransitionTime = ago(30 * time.Second)
		}, patch(`"unhealthyPodEvictionPolicy":"AlwaysAllow"`), "", ""),
		Entry("for such pods on two nodes, of which the second has a single replica", func(a, b machine) {
			crashLooping(a.pod("web"))
			crashLooping(b.pod("web"))
			b.pod("api")
			a.pdb("web", "web", 1, 2, 0)
		}, scale+and+create+and+evictBroken, evictBroken, "Deployment shop/api"),
		Entry("for such a pod of an operator's PodDisruptionBudget", func(a, _ machine) {
			crashLooping(a.pod("api"))
			a.pdb("api", "api", 1, 1, 0).OwnerReferences = []metav1.OwnerReference{{Kind: "Cluster", Controller: new(true)}}
		}, "", patch(`"unhealthyPodEvictionPolicy":"AlwaysAllow"`), ""),
		Entry("that free nothing while a moved pod crashes", func(a, _ machine) {
			a.pod("api")
			crashLooping(a.machine(a.objects["nodepools"][0].(*karpv1.NodePool), 3).pod("api"))
			a.pdb("api", "api", 1, 2, 1)
		}, "kubectl describe pod/api-on-web-3 -n shop", "", ""),
		Entry("for a name that a shell would run", func(a, b machine) { a.pod("api"); b.pod("api"); a.pdb("$(x);'", "api", 0, 2, 2) },
			`kubectl patch 'pdb/$(x);'\''' -n shop -p '{"spec":{"maxUnavailable":1}}'`, "", ""),

		Entry("for an annotated single replica", func(a, _ machine) { a.pod("api").Annotations = annotated("true") },
			scale+and+create+and+annotate, annotate, "Deployment shop/api"),
		Entry("for one that is still starting", func(a, _ machine) {
			pod := justStarted(a.pod("api"))
			pod.Annotations, pod.CreationTimestamp = annotated("true"), ago(2*time.Minute)
		}, scale+and+create+and+annotate, annotate, "Deployment shop/api"),
		Entry("for an annotated pod that a PodDisruptionBudget looks after", func(a, b machine) {
			a.pod("api").Annotations = annotated("true")
			b.pod("api")
			a.pdb("api", "api", 1, 2, 2)
		}, annotate, "", ""),
		Entry("that make no PodDisruptionBudget over another workload's pods", func(a, b machine) {
			a.pod("api").Annotations = annotated("true")
			b.pod("canary").Labels["app"] = "api"
		}, blockers, annotate, "Deployment shop/api"),
		Entry("for a single replica on an annotated node", func(a, _ machine) { a.node.Annotations = annotated("true"); a.pod("api") },
			scale+and+create+and+unpin, unpin, "Deployment shop/api"),
		Entry("for an annotated node whose pods have replicas elsewhere", func(a, b machine) {
			a.node.Annotations = annotated("true")
			a.pod("api")
			b.pod("api")
		}, unpin, "", ""),
		Entry("that keep the wider of two PodDisruptionBudgets", func(a, b machine) {
			a.pod("api")
			b.pod("api")
			b.pod("cart")
			a.pdb("api", "api", 1, 2, 2)
			a.pdb("team", "", 1, 3, 3).Spec.Selector = &metav1.LabelSelector{}
			a.machine(a.objects["nodepools"][0].(*karpv1.NodePool), 3).pod("cart")
		}, "kubectl delete pdb/api -n shop", "", ""),
	)

	const frozen = `disruption: {budgets: [{nodes: "0%", reasons: [Drifted]}, {nodes: 50%}]}`
	const forcing = "{" + frozen + ", template: {spec: {terminationGracePeriod: 10m}}}"
	DescribeTable("to end a freeze", func(spec string, arrange func([]machine), first string) {
		w, machines := fourNodes(spec)
		for _, m := range machines {
			m.drifted()
		}
		arrange(machines)
		got := w.nextStep()
		if first == "" {
			Expect(got).To(And(HaveField("Command", HavePrefix("kubectl patch nodepool/")), HaveField("OtherFix", "")))
			return
		}
		Expect(got.Command).To(HavePrefix(first))
		Expect(got.OtherFix).To(ContainSubstring("stops the last Ready pod of Deployment shop/api."))
	},
		Entry("looks after replicas that then go at once", "{"+frozen+"}",
			func(m []machine) { m[0].pod("api"); m[1].pod("api") }, create),
		Entry("but not those on more nodes", "{"+frozen+"}",
			func(m []machine) { m[0].pod("api"); m[1].pod("api"); m[2].pod("api") }, ""),
		Entry("looks after the other pools that it thaws", "{"+frozen+"}",
			func(m []machine) { m[0].machine(m[0].pool("batch", "{"+frozen+"}"), 1).drifted().pod("api") }, scale),
		Entry("trusts a PodDisruptionBudget that keeps a pod, even under a terminationGracePeriod", forcing,
			func(m []machine) { m[0].pod("api"); m[1].pod("api"); m[0].pdb("api", "api", 1, 2, 2) }, ""),
		Entry("but not one that this overrides", forcing,
			func(m []machine) { m[0].pod("api"); m[0].pdb("api", "api", 0, 1, 1) }, scale+and+keepOne),
		Entry("nor do-not-disrupt", forcing,
			func(m []machine) { m[0].pod("api").Annotations = annotated("true") }, blockers),
	)

	DescribeTable("on a pool", func(spec, command string) {
		w := newWorld()
		web := w.pool("web", spec)
		web.Status.Resources = corev1.ResourceList{"cpu": resource.MustParse("8"), "memory": resource.MustParse("31Gi")}
		for n := range 2 {
			w.machine(web, n).drifted().event("DisruptionBlocked",
				`Not all pods would schedule, all available instance types exceed limits for nodepool "web"`, time.Minute)
		}
		if len(web.Spec.Limits) == 0 {
			delete(w.objects, "events")
		}
		Expect(w.nextStep().Command).To(Equal("kubectl patch nodepool/web " + command))
	},
		Entry("raises the limits that lack room for two nodes", "{limits: {cpu: 100, memory: 30Gi}}",
			`--type=merge -p '{"spec":{"limits":{"memory":"62Gi"}}}'`),
		Entry("removes a freeze beside a budget", `{disruption: {budgets: [{nodes: "2"}, {nodes: "0", reasons: [Drifted]}]}}`,
			`--type=json -p '[{"op":"test","path":"/spec/disruption/budgets/1/nodes","value":"0"},`+
				`{"op":"remove","path":"/spec/disruption/budgets/1"}]'`),
		Entry("leaves none without a limit", `{disruption: {budgets: [{nodes: "0"}]}}`,
			`--type=json -p '[{"op":"test","path":"/spec/disruption/budgets/0/nodes","value":"0"},`+
				`{"op":"replace","path":"/spec/disruption/budgets/0/nodes","value":"1"}]'`),
	)

	DescribeTable("is as recorded", func(name string, checkCode int, want, unwanted string) {
		o := recorded(name).onMonday("explain apps")
		expectGolden(name+".txt", o)
		Expect(o.prose()).To(And(ContainSubstring(want), Not(ContainSubstring(unwanted))))
		Expect(recorded(name).onMonday("blockers --check").code).To(Equal(checkCode))
	},
		Entry(nil, "crashloop-pdb", 1, `"unhealthyPodEvictionPolicy":"AlwaysAllow"`, "maxUnavailable"),
		Entry(nil, "crashloop-after-advice", 0, `"unhealthyPodEvictionPolicy":"AlwaysAllow"`, "maxUnavailable"),
		Entry(nil, "mount-pod-annotation", 1, "may never end", "progress-deadline"),
		Entry(nil, "spot-fifteen", 0, "Allow more instance types", "feature gate"),
		Entry(nil, "nodeclass-terminating", 1, "was deleted, and waits for its NodeClaims", "exists and is Ready"),
	)
})

var _ = DescribeTable("blockers --check, unlike the verdict, needs no proof of", func(arrange func(machine), code int) {
	w := newWorld()
	arrange(w.machine(w.pool("web", "{}"), 1).drifted())
	Expect(w.onMonday("blockers --check").code).To(Equal(code))
	Expect(w.onMonday("status").out).NotTo(ContainSubstring("Stalled"))
},
	Entry("a new PodDisruptionBudget that needs all its pods", func(m machine) {
		m.pod("api")
		m.requiring("api", "1", 1, 1).Status.Conditions[0].LastTransitionTime = ago(time.Second)
	}, 1),
	Entry("one that has no status yet", func(m machine) { m.pod("api"); unseen(m.requiring("api", "80%", 1, 1)) }, 1),
	Entry("one whose status is of the spec before", func(m machine) {
		m.pod("api")
		m.requiring("api", "1", 0, 1).Generation = 2
	}, 1),
	Entry("but passes one that will have room", func(m machine) {
		m.pod("api")
		m.pod("api").Name += "-b"
		unseen(m.requiring("api", "1", 1, 2))
	}, 0),
	Entry("a protected pod with no owner that has run for over a day", func(m machine) { protectedTask(m, 25*time.Hour) }, 1),
	Entry("but passes a younger one", func(m machine) { protectedTask(m, 23*time.Hour) }, 0),
	Entry("and a Job's", func(m machine) { ownedBy("Job", protectedTask(m, 25*time.Hour)) }, 0),
)

func unseen(pdb *policyv1.PodDisruptionBudget) {
	pdb.Generation, pdb.CreationTimestamp, pdb.Status = 1, ago(0), policyv1.PodDisruptionBudgetStatus{}
}

func protectedTask(m machine, age time.Duration) *corev1.Pod {
	pod := m.pod("task")
	pod.Annotations, pod.OwnerReferences, pod.CreationTimestamp = annotated("true"), nil, ago(age)
	pod.Spec.RestartPolicy = corev1.RestartPolicyOnFailure
	return pod
}

var _ = DescribeTable("a forecast for four nodes, two at a time,", func(arrange func(*world, *corev1.Pod), estimate, plan string) {
	const spec = `{disruption: {budgets: [{nodes: "2"}]}}`
	w := newWorld()
	web := w.pool("web", spec)
	var pod *corev1.Pod
	for n := range 4 {
		pod = w.machine(web, n).pod("api")
	}
	arrange(w, pod)
	Expect(w.onMonday("estimate web --per-node 10m").prose()).To(MatchRegexp(estimate))
	edited := poolWith(fmt.Sprintf(`{%s, disruption: {consolidateAfter: 1h, budgets: [{nodes: "2"}]}}`, template("expireAfter: 100h")))
	Expect(w.run(edited, "plan -f - --per-node 10m --at "+monday).prose()).To(MatchRegexp(plan))
},
	Entry("names a PodDisruptionBudget that lets fewer pods go", func(w *world, _ *corev1.Pod) { w.pdb("api", "api", 1, 4, 4) },
		`at least 20m .* or later PodDisruptionBudget shop/api lets only 1 pod go at once`,
		`End: in at least 20m, .* PodDisruptionBudget shop/api lets only 1 pod go at once`),
	Entry("is plain where it lets as many", func(w *world, _ *corev1.Pod) { w.pdb("api", "api", 2, 4, 4) },
		`current 2 20m Mon`, `\(in 20m\) at best`),
	Entry("does not end before an annotation lapses", func(_ *world, pod *corev1.Pod) { pod.Annotations = annotated("88h") },
		`at least 2d `, `End: in at least 2d, .* holds 1 node until 2026-03-04T09:00:00Z`),
	Entry("has no end for a new PodDisruptionBudget that needs all its pods", func(w *world, _ *corev1.Pod) {
		unseen(w.requiring("api", "4", 4, 4))
	}, `no end held by PodDisruptionBudget`, `End: none in sight`),
)

var _ = It("advises a whole minAvailable for a PodDisruptionBudget that selects only some replicas", func() {
	w := newWorld()
	web := w.pool("web", "{}")
	w.machine(web, 1).drifted().pod("api")
	w.machine(web, 2).pod("api").Labels["app"] = "other"
	w.pdb("api", "api", 0, 2, 1)
	Expect(w.nextStep().Command).To(Equal(`kubectl patch pdb/api -n shop -p '{"spec":{"minAvailable":0,"maxUnavailable":null}}'`))
})
