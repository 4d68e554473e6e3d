package plugin_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/awslabs/operatorpkg/status"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// unbroken is a line that holds only a command or a link, which must stay whole to be copied.
var unbroken = regexp.MustCompile(`^( +kubectl |More: +https://)`)

// rows is the height of a text on a terminal of 80 columns.
func rows(text string) (count int) {
	for line := range strings.Lines(text) {
		if count++; !unbroken.MatchString(line) {
			count += max(0, utf8.RuneCountInString(line)-2) / 80
		}
	}
	return count
}

// expectOneScreen explains each pool, node and pod.
func (w *world) expectOneScreen() {
	GinkgoHelper()
	for kind, prefix := range map[string]string{"nodepools": "", "nodeclaims": "nodeclaim/", "pods": "pod/"} {
		for _, object := range w.objects[kind] {
			namespace := lo.CoalesceOrEmpty(object.GetNamespace(), "default")
			o := w.onMonday("explain -n " + namespace + " " + prefix + object.GetName())
			GinkgoWriter.Println(o.out)
			Expect(o.code).To(BeZero(), o.err)
			Expect(rows(o.out)).To(BeNumerically("<=", 24), o.out)
			Expect(lo.FindDuplicates(regexp.MustCompile(`(?m)^(Cause|Fix|Stuck|Changed): .*\n( .*\n)*`).
				FindAllString(o.out, -1))).To(BeEmpty(), o.out)
		}
	}
}

func (m machine) awaiting(conditionType, reason string, age time.Duration) machine {
	m.with(conditionType, reason, age).claim.Status.Conditions[len(m.claim.Status.Conditions)-1].Status = metav1.ConditionUnknown
	return m
}

// booting makes the NodeClaim one that has an instance, and has not initialized.
func (m machine) booting(age time.Duration) machine {
	m.claim.CreationTimestamp, m.claim.Status.Conditions = ago(age), nil
	delete(m.node.Labels, karpv1.NodeInitializedLabelKey)
	return m.with(karpv1.ConditionTypeLaunched, "Launched", age).with(karpv1.ConditionTypeRegistered, "Registered", age)
}

// onOneNode builds the pool web, with one node that runs a single replica, whose advice is the longest.
func onOneNode(arrange func(*karpv1.NodePool, machine, *corev1.Pod)) func() *world {
	return func() *world {
		w := newWorld()
		web := w.pool("web", "{}")
		m := w.machine(web, 1)
		m.node.Name = "ip-10-20-130-45.eu-west-1.compute.internal"
		m.claim.Status.NodeName = m.node.Name
		arrange(web, m, m.pod("checkout-service"))
		return w
	}
}

func blockedBy(message string) func() *world {
	return onOneNode(func(_ *karpv1.NodePool, m machine, _ *corev1.Pod) {
		m.drifted().event("DisruptionBlocked", message, 10*time.Second)
	})
}

func replayed(name string) func() *world { return func() *world { return recorded(name) } }

// heldBy has a cluster for each kind of hold, whose first pool has that as its cause.
var heldBy = map[v1.HoldKind]func() *world{
	v1.HoldPodsFailing:          func() *world { return badImage("{}") },
	v1.HoldDriftLoop:            replayed("loop-security-group"),
	v1.HoldInsufficientCapacity: replayed("reservation-full"),
	v1.HoldVolumeAttached:       replayed("volume-on-v1-0"),
	v1.HoldPodsUnschedulable:    blockedBy("Not all pods would schedule, shop/checkout-service-on-web-1 => incompatible requirements"),
	v1.HoldNodeNominated:        blockedBy("Node is nominated for a pending pod"),
	v1.HoldKarpenterInactive: onOneNode(func(_ *karpv1.NodePool, m machine, _ *corev1.Pod) {
		m.claim.Annotations = hashOf("1")
	}),
	v1.HoldNodeClaimNotLaunched: onOneNode(func(_ *karpv1.NodePool, m machine, _ *corev1.Pod) {
		other := m.drifted().machine(m.pool("other", "{}"), 1)
		other.claim.Status, other.node.Spec.ProviderID = karpv1.NodeClaimStatus{}, "test://gone"
	}),
	v1.HoldNodePoolNotReady: onOneNode(func(web *karpv1.NodePool, m machine, _ *corev1.Pod) {
		m.drifted()
		web.Status.Conditions = []status.Condition{condition(status.ConditionReady, "NodeClassNotFound", time.Hour)}
		web.Status.Conditions[0].Status = metav1.ConditionFalse
	}),
	v1.HoldNodePoolLimits: onOneNode(func(web *karpv1.NodePool, m machine, _ *corev1.Pod) {
		m.drifted()
		web.Spec.Replicas, web.Spec.Limits = new(int64(1)), karpv1.Limits{"nodes": resource.MustParse("1")}
	}),
	v1.HoldReplacementNotReady: onOneNode(func(web *karpv1.NodePool, m machine, _ *corev1.Pod) {
		m.drifted().picked(8*time.Minute).machine(web, 2).booting(8 * time.Minute)
	}),
	v1.HoldPodDisruptionBudget: onOneNode(func(_ *karpv1.NodePool, m machine, _ *corev1.Pod) {
		m.drifted().draining(time.Hour).pdb("checkout-service", "checkout-service", 0, 1, 1)
	}),
	v1.HoldOverlappingPodDisruptionBudgets: onOneNode(func(_ *karpv1.NodePool, m machine, _ *corev1.Pod) {
		m.drifted().pdb("team", "checkout-service", 1, 1, 1)
		m.pdb("platform", "checkout-service", 1, 1, 1)
	}),
	v1.HoldPodDoNotDisrupt: onOneNode(func(_ *karpv1.NodePool, m machine, pod *corev1.Pod) {
		m.drifted().draining(time.Hour)
		pod.Annotations = pinned
	}),
	v1.HoldNodeDoNotDisrupt: onOneNode(func(_ *karpv1.NodePool, m machine, _ *corev1.Pod) {
		m.drifted().node.Annotations = pinned
	}),
	v1.HoldNodeNotInitialized: onOneNode(func(_ *karpv1.NodePool, m machine, _ *corev1.Pod) {
		m.booting(4 * time.Hour).drifted()
	}),
	v1.HoldNodeMissing: onOneNode(func(_ *karpv1.NodePool, m machine, _ *corev1.Pod) {
		m.drifted().objects["nodes"], m.objects["pods"] = nil, nil
	}),
	v1.HoldPodTerminating: onOneNode(func(_ *karpv1.NodePool, m machine, pod *corev1.Pod) {
		m.drifted().draining(10 * time.Minute)
		pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = new(ago(-50*time.Minute)), new(int64(3600))
	}),
	v1.HoldInstanceTerminating: onOneNode(func(_ *karpv1.NodePool, m machine, _ *corev1.Pod) {
		m.drifted().draining(time.Hour).with(karpv1.ConditionTypeInstanceTerminating, "InstanceTerminating", 20*time.Minute)
	}),
	v1.HoldOtherNodePool: onOneNode(func(_ *karpv1.NodePool, m machine, _ *corev1.Pod) {
		m.claim.Annotations = hashOf("1")
		m.with(karpv1.ConditionTypeDrifted, "NodePoolDrifted", 10*time.Minute)
		other := m.pool("other", `{disruption: {budgets: [{nodes: "2"}]}}`)
		m.machine(other, 1).drifted().picked(10 * time.Second)
		m.machine(other, 2).drifted()
	}),
	v1.HoldUnknown: onOneNode(func(_ *karpv1.NodePool, m machine, _ *corev1.Pod) {
		m.drifted().draining(time.Hour).awaiting(karpv1.ConditionTypeDrained, "Draining", time.Hour)
	}),
}

var _ = Describe("explain fits one screen", func() {
	for _, path := range lo.Must(filepath.Glob("testdata/clusters/*.yaml")) {
		name := strings.TrimSuffix(filepath.Base(path), ".yaml")
		It("on the recorded cluster "+name, func() { recorded(name).expectOneScreen() })
	}

	api := string(lo.Must(os.ReadFile("../apis/v1/rollout.go")))
	for _, declared := range regexp.MustCompile(`HoldKind = "(\w+)"`).FindAllStringSubmatch(api, -1) {
		kind := declared[1]
		It("for the hold "+kind+", with the fix and a link to the manual", func() {
			Expect(heldBy).To(HaveKey(v1.HoldKind(kind)))
			w := heldBy[v1.HoldKind(kind)]()
			w.expectOneScreen()

			line := "explain " + w.objects["nodepools"][0].GetName()
			// A node that is stuck for no known cause is told by its step.
			section := lo.Ternary(kind == string(v1.HoldUnknown), "stuck-nodes", strings.ToLower(kind))
			text := w.onMonday(line).out
			Expect(text).To(MatchRegexp(`(?s)^\S+: .*\n\nCause: .*\nFix: .*\nMore: +https://\S+/on-call.md#%s\n`, section))
			verdict := decode[struct {
				Items []struct{ Verdict map[string]any }
			}](w.onMonday(line + " -o json")).Items[0].Verdict
			for field, command := range verdict {
				if strings.HasSuffix(strings.ToLower(field), "command") {
					Expect(text).To(ContainSubstring(fmt.Sprintf(" %s\n", command)))
				}
			}
		})
	}

	It("with a link to a section on stuck nodes that the manual has", func() {
		Expect(os.ReadFile("../../docs/on-call.md")).To(ContainSubstring("# Stuck nodes\n"))
	})

	It("and tells of an unread Lease only where the verdict is the controller's", func() {
		w := newWorld()
		web := w.pool("web", "{}")
		w.machine(web, 1).drifted()
		w.forbidden = []string{"leases"}
		Expect(w.onMonday("explain web").out).NotTo(ContainSubstring("Lease"))
		storeConditions(web, v1.RolloutStalled)
		Expect(w.onMonday("explain web").out).To(ContainSubstring("Lease could not be read"))
	})

	DescribeTable("and gives a healthy pool advice only with --verbose", func(pool string) {
		Expect(fleet().onMonday("explain " + pool).out).To(And(HavePrefix(pool+": "), Not(ContainSubstring("Fix:"))))
		Expect(fleet().onMonday("explain --verbose " + pool).out).To(ContainSubstring("Fix:"))
	}, Entry(nil, "done"), Entry(nil, "in-use"), Entry(nil, "frozen"))
})
