package karpenter_test

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

const atOnce = `{disruption: {consolidateAfter: 0s}}`

// Each of these pools has one node, which stays for a cause of its own.
var unconsolidated = []struct {
	pool string
	// spec is the pool's from the start, and edit comes once its pod runs.
	spec, edit   string
	doNotDisrupt bool
}{
	{pool: "never", edit: `{disruption: {consolidateAfter: Never}}`},
	{pool: "not-empty", edit: `{disruption: {consolidateAfter: 0s, consolidationPolicy: WhenEmpty}}`},
	{pool: "young"},
	{pool: "busy", edit: `{disruption: {consolidateAfter: 45s, budgets: [{nodes: "0"}]}}`},
	{pool: "closed", edit: `{disruption: {consolidateAfter: 0s, budgets: [{nodes: "0", reasons: [Underutilized]}]}}`},
	{pool: "notebook", edit: atOnce, doNotDisrupt: true},
	{pool: "cheapest", edit: atOnce},
	{pool: "spot", edit: atOnce, spec: `{template: {spec: {requirements: [
		{key: node.kubernetes.io/instance-type, operator: In, values: [c-2x-amd64-linux]},
		{key: karpenter.sh/capacity-type, operator: In, values: [spot]}]}}}`},
	{pool: "kept", edit: `{disruption: {consolidateAfter: 0s, consolidationPolicy: WhenEmpty}}`,
		spec: `{template: {metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}}}}`},
}

func launchUnconsolidated() {
	for _, c := range unconsolidated {
		spec := strings.ReplaceAll(c.spec, "\t", " ")
		if c.doNotDisrupt {
			launch(c.pool, one, spec, 1, doNotDisrupt)
		} else {
			launch(c.pool, one, spec, 1)
		}
	}
}

func editUnconsolidated() {
	for _, c := range unconsolidated {
		if c.edit != "" {
			env.EditPool(c.pool, c.edit)
		}
	}
	Expect(env.Client.Delete(ctx, fixtures.NewWorkload("kept", 1))).To(Succeed())
}

// awaitUnconsolidatable comes while no pod needs a new node. Karpenter would otherwise give another reason,
// and it gives only one in fifteen minutes.
func awaitUnconsolidatable() {
	for _, pool := range []string{"cheapest", "spot"} {
		weight := 0
		Eventually(func() ([]corev1.Event, error) {
			// Karpenter searches again only after a change, and its last search can have passed over a node that was nominated.
			weight++
			env.EditPool(pool, fmt.Sprintf("{weight: %d}", weight))
			return eventsOn(pool)
		}, 2*time.Minute, 2*time.Second).Should(ContainElement(HaveField("Reason", "Unconsolidatable")))
	}
}

func eventsOn(pool string) ([]corev1.Event, error) {
	var events corev1.EventList
	err := env.Client.List(ctx, &events, client.MatchingFields{"involvedObject.name": env.NodeClaims(pool)[0].Name})
	return events.Items, err
}

// opening is the verdict of an explanation and its cause, unwrapped.
func opening(args ...string) string {
	GinkgoHelper()
	out := plugin(append([]string{"explain"}, args...)...)
	GinkgoWriter.Print(out)
	out, _, _ = strings.Cut(out, "\nFix:")
	return strings.Join(strings.Fields(out), " ")
}

func consolidationSpecs() {
	DescribeTable("a node stays", func(pool, cause, evidence string, isConsolidatable bool) {
		Eventually(opening, 2*time.Minute, time.Second).WithArguments(pool).Should(And(
			HavePrefix(pool+": up to date, and nothing consolidates ("+cause+")"), ContainSubstring(evidence),
		))
		Expect(env.NodeClaims(pool)).To(ConsistOf(HaveField("DeletionTimestamp", BeNil())))
		Eventually(func() bool { return len(env.NodeClaims(pool, karpv1.ConditionTypeConsolidatable)) == 1 }).Should(Equal(isConsolidatable))
	},
		Entry("for consolidateAfter: Never", "never", "Disabled", "consolidateAfter: Never", false),
		Entry("until consolidateAfter has passed", "young", "ConsolidateAfter", "consolidateAfter (1h) has not passed for 1 node", false),
		Entry("for its pods, under WhenEmpty", "not-empty", "NotEmpty", "WhenEmpty, and 1 node is not empty", true),
		Entry("for a budget", "closed", "ZeroBudget", "The budget for Underutilized keeps 1 node", true),
		Entry("for a pod's annotation", "notebook", "PodDoNotDisrupt", "Deployment default/notebook", true),
		Entry("for its own annotation, though empty", "kept", "NodeDoNotDisrupt", "do-not-disrupt is set on 1 consolidation candidate", true),
		Entry("for lack of a cheaper one", "cheapest", "NoCheaperNode", "Can't replace with a cheaper node", true),
		Entry("for being a spot node", "spot", "SpotToSpot", "SpotToSpotConsolidation is disabled", true),
	)

	It("pods keep resetting consolidateAfter", func() {
		Eventually(func() string {
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: corev1.NamespaceDefault, GenerateName: "brief-"}, Spec: corev1.PodSpec{
				NodeName: env.Nodes("busy")[0].Name, Containers: []corev1.Container{{Name: "app", Image: "never-pulled"}},
			}}
			Expect(env.Client.Create(ctx, pod)).To(Succeed())
			Expect(env.Client.Delete(ctx, pod)).To(Succeed())
			return opening("busy")
		}, 2*time.Minute, 2*time.Second).Should(And(ContainSubstring("(PodChurn)"), ContainSubstring("have reset consolidateAfter (45s) on 1 node")))
	})
}
