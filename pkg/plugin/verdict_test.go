package plugin_test

import (
	"fmt"
	"strings"
	"time"

	"github.com/awslabs/operatorpkg/status"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

func (o outcome) opening() string {
	GinkgoHelper()
	Expect(o.code).To(BeZero(), o.err)
	opening, _, _ := strings.Cut(o.out, "\nBudget:")
	return outcome{out: opening}.prose()
}

func (m machine) candidate() machine {
	return m.with(karpv1.ConditionTypeConsolidatable, "Consolidatable", time.Hour)
}

const overLimits = `Not all pods would schedule, shop/web-on-web-1 => incompatible with nodepool "batch", taints not tolerated; ` +
	`all available instance types exceed limits for nodepool "web"; incompatible with nodepool "gpu", taints not tolerated`

var _ = Describe("explain, on a cluster,", func() {
	var w *world
	var web *karpv1.NodePool
	BeforeEach(func() {
		w = newWorld()
		web = w.pool("web", "{}")
	})

	DescribeTable("opens with the cause", func(arrange func(machine), want ...string) {
		arrange(w.machine(web, 1))
		for _, text := range want {
			Expect(w.onMonday("explain web").opening()).To(ContainSubstring(text))
		}
	},
		Entry("for limits", func(m machine) { m.drifted().event("DisruptionBlocked", overLimits, time.Minute).pod("web") },
			"web: Stalled (NodePoolLimits)", "Fix: First give Deployment shop/web"),
		Entry("for pods that fit nowhere", func(m machine) {
			m.drifted().event("DisruptionBlocked", "Not all pods would schedule, shop/web-on-web-1 => incompatible requirements", time.Minute).pod("web")
		}, "Stalled (PodsUnschedulable)", "(Deployment shop/web)"),
		Entry("for an app that is sick", func(m machine) {
			m.drifted().pod("web")
			m.pdb("web", "web", 1, 3, 2)
		}, "Progressing and held (PodDisruptionBudget)", "only 2 of 3 pods healthy", "Fix: Find out why pods of Deployment shop/web are not Ready"),
		Entry("for an app whose pod has just moved", func(m machine) {
			m.drifted().pod("web")
			m.pdb("web", "web", 1, 3, 2).Status.Conditions[0].LastTransitionTime = ago(3 * time.Minute)
		}, "Progressing and held (PodDisruptionBudget)", "This is usual while a moved pod starts"),
		Entry("for a drain that has only just begun to wait", func(m machine) {
			m.drifted().draining(10 * time.Second).pod("web")
			m.pdb("web", "web", 1, 3, 2)
		}, "web-1 is draining. PodDisruptionBudget shop/web allows no eviction"),
		Entry("for a volume", func(m machine) {
			m.drifted().draining(10*time.Minute).with(karpv1.ConditionTypeVolumesDetached, "AwaitingVolumeDetachment", 9*time.Minute)
			m.claim.Status.Conditions[len(m.claim.Status.Conditions)-1].Status = metav1.ConditionUnknown
		}, "(VolumeAttached)", "(ip-web-1)"),
		Entry("for a NotReady node that uses up the budget", func(m machine) { m.drifted().node.Status.Conditions[0].Status = corev1.ConditionFalse },
			"Stalled (NodesNotReady)", "1 node is NotReady"),
		Entry("for a NodeClaim of another pool that has no instance, which stops consolidation too", func(m machine) {
			m.candidate().pod("web")
			other := m.machine(m.pool("other", "{}"), 1)
			other.claim.Status, other.node.Spec.ProviderID = karpv1.NodeClaimStatus{}, "test://gone"
		}, "nothing consolidates (NodeClaimNotLaunched)", "NodeClaim other-1 has no instance"),
		Entry("for pods that keep resetting consolidateAfter", func(m machine) { m.claim.Status.LastPodEventTime = ago(10 * time.Minute) },
			"(PodChurn)", "due Mon 2026-03-02 09:50 UTC (in 50m)"),
	)

	It("gives no advice between two nodes of a healthy rollout", func() {
		w.machine(web, 1).with(karpv1.ConditionTypeDrifted, "AMIDrift", 20*time.Second)
		w.machine(web, 2).with(karpv1.ConditionTypeDrifted, "AMIDrift", 20*time.Second).draining(10*time.Second).
			with(karpv1.ConditionTypeInstanceTerminating, "InstanceTerminating", 5*time.Second)
		Expect(w.onMonday("explain web").prose()).To(And(
			ContainSubstring("Now: Karpenter has not picked the next node yet"), Not(ContainSubstring("Fix:"))))
	})

	It("links to the manual for a hold that the status does not list yet", func() {
		w.machine(web, 1).drifted().draining(10 * time.Second).pod("web")
		w.pdb("web", "web", 1, 3, 2)
		Expect(w.onMonday("explain web").out).To(ContainSubstring("docs/on-call.md#poddisruptionbudget"))
	})

	It("shows the clause of an event that is about this pool, marks the cuts, and groups whichever pod is named", func() {
		for n := 1; n <= 2; n++ {
			w.machine(web, n).drifted().event("DisruptionBlocked", strings.Replace(overLimits, "web-1", fmt.Sprint("web-", n), 1), time.Minute)
		}
		Expect(w.onMonday("explain web --verbose").prose()).To(ContainSubstring(`DisruptionBlocked on 2 NodeClaims, 1m ago: Not all pods would schedule, ` +
			`shop/web-on-web-1 => [...] all available instance types exceed limits for nodepool "web" [...] Changed:`))
	})

	DescribeTable("leaves out an event", func(arrange func(machine)) {
		arrange(w.machine(web, 1))
		Expect(w.onMonday("explain web --verbose").out).NotTo(Or(ContainSubstring("DisruptionBlocked"), ContainSubstring("Stalled")))
	},
		Entry("that Karpenter has stopped repeating", func(m machine) { m.drifted().event("DisruptionBlocked", overLimits, 20*time.Minute) }),
		Entry("about a pod that was pending minutes ago", func(m machine) {
			m.drifted().event("DisruptionBlocked", "Node is nominated for a pending pod", 4*time.Minute)
		}),
		Entry("about a pod that was pending once, as on every new node", func(m machine) {
			m.drifted().eventSince("DisruptionBlocked", "Node is nominated for a pending pod", time.Minute, time.Minute)
		}),
		Entry("from after the time of --at", func(m machine) { m.drifted().event("DisruptionBlocked", overLimits, -time.Minute) }),
		Entry("on a node that does not wait", func(m machine) { m.event("DisruptionBlocked", overLimits, time.Minute) }),
		Entry("about a hold that has ended", func(m machine) {
			m.drifted().event("DisruptionBlocked", "Pdb prevents pod evictions (PodDisruptionBudget=[shop/web])", time.Minute)
		}),
	)

	It("leaves out the warning about pods once the drain has gone on to the volumes", func() {
		m := w.machine(web, 1).drifted().draining(10*time.Minute).event("FailedDraining", "1 pods are waiting to be evicted", time.Minute)
		for _, event := range w.objects["events"] {
			event.(*corev1.Event).Type = corev1.EventTypeWarning
		}
		Expect(w.onMonday("explain web --verbose").out).To(ContainSubstring("FailedDraining"))
		m.with(karpv1.ConditionTypeVolumesDetached, "AwaitingVolumeDetachment", time.Minute)
		m.claim.Status.Conditions[len(m.claim.Status.Conditions)-1].Status = metav1.ConditionUnknown
		Expect(w.onMonday("explain web --verbose").out).NotTo(ContainSubstring("FailedDraining"))
	})

	It("names the NodeClass of a pool that is not Ready", func() {
		web.Spec.Template.Spec.NodeClassRef.Name = "misspelt"
		web.Status.Conditions = []status.Condition{{Type: status.ConditionReady, Status: metav1.ConditionFalse, Reason: "NodeClassNotFound", LastTransitionTime: ago(time.Hour)}}
		w.machine(web, 1).drifted()
		Expect(w.onMonday("explain web").prose()).To(ContainSubstring(`Fix: Create the NodeClass "misspelt", or point spec.template.spec.nodeClassRef`))
	})

	It("says where the time of a rollout went", func() {
		Expect(midRollout(v1.RolloutProgressing).onMonday("explain web --verbose").prose()).To(And(
			HavePrefix("web: Progressing, 6 of 8 nodes replaced"), ContainSubstring("It spent 25m at the budget's limit, 0s waiting for a window and 0s stalled."),
		))
	})

	It("stays under 100 lines for 500 PodDisruptionBudgets, which hide no other kind of hold", func() {
		for n := range 500 {
			app := fmt.Sprint("app", n)
			w.pdb(app, app, 0, 1, 1)
			w.machine(web, n).drifted().event("DisruptionBlocked", "Pdb prevents pod evictions (PodDisruptionBudget=[shop/"+app+"])", time.Minute).pod(app)
		}
		w.machine(web, 999).drifted().node.Annotations = map[string]string{karpv1.DoNotDisruptAnnotationKey: "true"}
		Expect(w.onMonday("explain web").prose()).To(ContainSubstring("Also: 500 more (PodDisruptionBudget and NodeDoNotDisrupt)"))
		o := w.onMonday("explain web --verbose")
		Expect(strings.Count(o.out, "\n")).To(BeNumerically("<", 100))
		Expect(o.out).To(And(ContainSubstring("and 496 more"), ContainSubstring("kubectl annotate node/ip-web-999 karpenter.sh/do-not-disrupt-\n")))
	})

	It("gives the evidence on only the ten most urgent of many pools", func() {
		for n := range 30 {
			w.pool(fmt.Sprint("idle-", n), "{}")
		}
		w.machine(web, 1).drifted()
		o := w.onMonday("explain")
		Expect(strings.Count(o.out, ": up to date\n")).To(Equal(9))
		Expect(o.out).To(And(ContainSubstring("\nweb: Progressing"), ContainSubstring("the other 21 pools")))
	})

	It("reads one namespace for a user who may read no more, and all for one who may", func() {
		w = fleet()
		Expect(w.onMonday("explain pdb -n other").opening()).To(ContainSubstring("shop/checkout"))
		w.forbidden = []string{"pods", "poddisruptionbudgets"}
		Expect(w.onMonday("explain pdb -n shop").opening()).To(ContainSubstring("shop/checkout"))
		Expect(w.onMonday("explain pdb -n other").opening()).To(ContainSubstring("A hold may be hidden"))
	})

	DescribeTable("says of a node or a pod", func(subject, want string) {
		Expect(fleet().onMonday("explain " + subject).prose()).To(MatchRegexp(want))
	},
		Entry(nil, "node/ip-frozen-1", `^node/ip-frozen-1: outdated .* not be replaced before the window opens, Mon 2026-03-02 17:00 .* It expires Mon 2026-03-02 11:00`),
		Entry(nil, "nodeclaim.karpenter.sh/in-use-1", `^node/ip-in-use-1: being disrupted .* waits for its replacement. It holds up 1 other`),
		Entry(nil, "Node/ip-done-1", `^node/ip-done-1: up to date Status: No rollout will replace it`),
		Entry(nil, "pod/checkout-on-pdb-1 -n shop", `^pod shop/checkout-on-pdb-1: holds its node \(PodDisruptionBudget\)`),
		Entry(nil, "pod/queue-on-grace-2 -n shop", `does not hold its node yet, but will hold its drain`),
		Entry(nil, "po/web-on-in-use-2 -n shop", `^pod shop/web-on-in-use-2: does not hold its node .* It is not what holds up`),
	)

	DescribeTable("exits 2 and names the cause", func(subject, cause string) {
		o := fleet().onMonday("explain " + subject)
		Expect(o.code).To(Equal(2))
		Expect(o.err).To(ContainSubstring(cause))
	},
		Entry(nil, "node/nowhere", `found no Node or NodeClaim "nowhere"`),
		Entry(nil, "node/", "lacks a name"),
		Entry(nil, "pod/checkout-on-pdb-1", `in the namespace "default"`),
		Entry(nil, "pdb node/ip-pdb-1", "is explained by itself"),
	)
})
