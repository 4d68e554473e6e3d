package plugin_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

func writeOf(fields string, age time.Duration) metav1.ManagedFieldsEntry {
	return metav1.ManagedFieldsEntry{Time: new(ago(age)), FieldsV1: &metav1.FieldsV1{Raw: []byte(fields)}}
}

func setReady(class *unstructured.Unstructured, status, message string) {
	ready := map[string]any{"type": "Ready", "status": status, "reason": "Checked", "message": message}
	lo.Must0(unstructured.SetNestedSlice(class.Object, []any{ready}, "status", "conditions"))
}

var _ = Describe("What the cluster does not show", func() {
	DescribeTable("of a duration in do-not-disrupt is said", func(conditions string, isInDoubt bool) {
		w := newWorld()
		web := w.pool("web", "{}")
		web.ManagedFields = append(web.ManagedFields, writeOf(`{"f:status": {"f:conditions": `+conditions+`}}`, time.Hour))
		m := w.machine(web, 1).drifted()
		m.pod("web").Annotations = map[string]string{karpv1.DoNotDisruptAnnotationKey: "96h"}
		doubt := ContainSubstring("protects nothing before Karpenter v1.12")
		for _, line := range []string{"blockers", "explain web"} {
			Expect(w.onMonday(line).prose()).To(And(ContainSubstring("do-not-disrupt"), lo.Ternary(isInDoubt, doubt, Not(doubt))))
		}
		w.expectSameFromSnapshot("", "blockers")
	},
		Entry("up to v1.12, whose conditions are one field", "{}", true),
		Entry("and not for a later release", `{"k:{\"type\":\"Ready\"}": {}}`, false),
	)

	DescribeTable("of Karpenter after an edit of a NodeClass is said by wait", func(statusAge time.Duration, isInDoubt bool) {
		w, class := classWorld("ec2nodeclasses")
		class.SetGeneration(2)
		class.SetManagedFields([]metav1.ManagedFieldsEntry{writeOf(`{"f:spec": {}}`, time.Hour), writeOf(`{"f:status": {}}`, statusAge)})
		setReady(class, "True", "")
		o, doubt := w.run("", "wait web --for=rolled-out --settle=0s --timeout=0"), ContainSubstring("Nothing shows that Karpenter")
		Expect(o).To(And(HaveField("Code()", 0), HaveField("Text()", lo.Ternary(isInDoubt, doubt, Not(doubt)))))
	}, Entry("where nothing has been written since", 2*time.Hour, true), Entry("and not otherwise", time.Minute, false))

	DescribeTable("of a rollout's past makes no stall of an old event", func(eventAge time.Duration, want string) {
		w := newWorld()
		web := w.pool("web", "{}")
		old := w.machine(web, 1).drifted()
		old.pod("web")
		old.event("DisruptionBlocked", "Not all pods would schedule, shop/web-on-web-1 => incompatible requirements", eventAge)
		w.machine(web, 2).claim.Status.Conditions[2].LastTransitionTime = ago(3 * time.Minute)
		Expect(w.onMonday("status").out).To(MatchRegexp(`web +` + want + ` .* PodsUnschedulable`))
	},
		Entry("if a node has come up since", 8*time.Minute, "Progressing"),
		Entry("unless Karpenter has repeated it", time.Minute, "Stalled"),
	)
})

var _ = DescribeTable("A provider's message shows no user data", func(message string) {
	w, class := classWorld("ec2nodeclasses")
	setReady(class, "False", message)
	m := w.machine(w.objects["nodepools"][0].(*karpv1.NodePool), 3)
	m.claim.Status.ProviderID, m.claim.Status.Conditions = "", m.claim.Status.Conditions[:1]
	launched := &m.claim.Status.Conditions[0]
	launched.Status, launched.Reason, launched.Message = metav1.ConditionUnknown, "LaunchFailed", message
	m.event("InsufficientCapacityError", message, time.Minute)
	for _, line := range []string{"explain web", "explain web -o json", "explain nodeclaim/web-3 -o json"} {
		Expect(w.onMonday(line).Text()).To(And(ContainSubstring("withheld"), Not(ContainSubstring(secret))), line)
	}
	Expect(w.run("", "snapshot").Text()).To(And(ContainSubstring("withheld"), Not(ContainSubstring(secret))))
	w.expectSameFromSnapshot("", "explain web -o json")
},
	Entry("of AL2023", "parsing custom UserData, parsing content, TOKEN="+secret+", unexpected EOF"),
	Entry("of AL2", "parsing custom user data input malformed MIME header line: TOKEN="+secret),
	Entry("of Bottlerocket", "invalid UserData toml: key "+secret+" is already defined"),
)

var _ = DescribeTable("Repair is reported without the flag", func(reason string, isReported bool) {
	w := newWorld()
	w.machine(w.pool("web", `{disruption: {budgets: [{nodes: "0", reasons: [`+reason+`]}]}}`), 1)
	reported := ContainSubstring(`"reason": "Unhealthy"`)
	Expect(w.onMonday("status -o json").out).To(lo.Ternary(isReported, reported, Not(reported)))
}, Entry("where a budget names it", "Unhealthy", true), Entry("and not elsewhere", "Empty", false))
