package plugin_test

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

const (
	one   = `[{nodes: "1"}]`
	grace = `{template: {spec: {terminationGracePeriod: 1h}}}`
)

// freeze began within the last two hours, and has two or more to go.
var freeze = fmt.Sprintf(`[{nodes: "1"}, {nodes: "0", schedule: "0 %d * * *", duration: 4h}]`, time.Now().UTC().Add(-time.Hour).Hour())

var stalls = []struct {
	pool, budgets, spec string
	nodes               int32
	doNotDisrupt        bool
	// pdbs are the maxUnavailable of each PodDisruptionBudget.
	pdbs []int
}{
	{pool: "in-use", budgets: one, nodes: 2},
	{pool: "scheduled", budgets: freeze, nodes: 1},
	{pool: "invalid", budgets: `[{nodes: "1"}, {nodes: "0", schedule: "0 0 * * sat-sun", duration: 24h}]`, nodes: 1},
	{pool: "pdb", budgets: one, nodes: 2, pdbs: []int{0}},
	{pool: "overlap", budgets: one, nodes: 1, pdbs: []int{1, 1}},
	{pool: "pod", budgets: one, nodes: 1, doNotDisrupt: true},
	{pool: "node", budgets: one, nodes: 1, spec: `{template: {metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}}, spec: {terminationGracePeriod: 1h}}}`},
	{pool: "grace", budgets: one, nodes: 2, pdbs: []int{0}, spec: grace},
	{pool: "expiring", budgets: freeze, nodes: 1, doNotDisrupt: true, spec: `{template: {spec: {expireAfter: 90s}}}`},
	{pool: "freezing", budgets: one, nodes: 1},
}

// exactly keeps a busy Karpenter from launching a node too many, until awaitNodes lifts the limit.
func exactly(nodes int32) string {
	return fmt.Sprintf("{limits: {cpu: %d}}", 2*nodes)
}

func awaitNodes(pool string, nodes int32) {
	env.AwaitWorkload(pool)
	Eventually(func() int { return len(env.NodeClaims(pool, karpv1.ConditionTypeInitialized)) }).Should(BeEquivalentTo(nodes), pool)
	env.EditPool(pool, "{limits: null}")
}

func createStalls() {
	for _, stall := range stalls {
		env.CreatePool(stall.pool, stall.budgets, lo.Compact([]string{stall.spec, exactly(stall.nodes)})...)
		workload := fixtures.NewWorkload(stall.pool, stall.nodes)
		if stall.doNotDisrupt {
			workload.Spec.Template.Annotations = map[string]string{karpv1.DoNotDisruptAnnotationKey: "true"}
		}
		Expect(env.Client.Create(context.Background(), workload)).To(Succeed())
		for i, unavailable := range stall.pdbs {
			apply(fmt.Sprintf(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %[1]s-%[2]d}, spec: {maxUnavailable: %[3]d, selector: {matchLabels: {app: %[1]s}}}}`, stall.pool, i, unavailable))
		}
	}
}

func driftStalls() {
	for _, stall := range stalls {
		awaitNodes(stall.pool, stall.nodes)
	}
	for _, stall := range stalls {
		if stall.pool == "in-use" || stall.pool == "freezing" {
			env.DriftAndHold(stall.pool)
		} else {
			env.Drift(stall.pool)
		}
	}
}

type hold struct {
	Kind, Stage                       string
	PodDisruptionBudgets, Pods, Nodes []string
	Deadline                          time.Time
}

type explanation struct {
	Name, NodesBasis string
	Disruption       *v1.DisruptionStatus
	Holds            []hold
	Events           []struct{ Reason, Message string }
	Expiry           struct{ Expiring []string }
}

func (e explanation) Drift() v1.ReasonStatus { return e.Disruption.Reasons[0] }

// explained waits until the pool's explanation matches.
func explained(pool string, matchers ...OmegaMatcher) (e explanation) {
	GinkgoHelper()
	Eventually(func() explanation {
		e = items[explanation]("explain", pool)[0]
		return e
	}, 3*time.Minute, time.Second).Should(And(matchers...))
	return e
}

func drifted(nodes int32) OmegaMatcher { return HaveField("Disruption.Drifted", nodes) }

// karpenterSays is Karpenter's own account of why it does not pick a node.
func karpenterSays(text string) OmegaMatcher {
	return HaveField("Events", ContainElement(And(HaveField("Reason", "DisruptionBlocked"), HaveField("Message", ContainSubstring(text)))))
}

var _ = Describe("beside the real Karpenter, explain names", func() {
	It("a budget that is in use, and who uses it", func() {
		e := explained("in-use", drifted(2), HaveField("Drift().State", v1.StateBudgetExhausted), HaveField("Disruption.NodeClaims", ConsistOf(HaveField("Cause", v1.Cause("Drifted")))))
		picked := env.NodeClaims("in-use", karpv1.ConditionTypeDisruptionReason)
		Expect(picked).To(HaveLen(1))
		Expect(e.Holds).To(BeEmpty())
		Expect(prose("explain", "in-use")).To(And(ContainSubstring("budgets[0] (1) allows 1 at a time, but 1 is disrupting."), MatchRegexp(picked[0].Name+` Drifted \d`)))
	})

	It("a schedule, and when it ends", func() {
		e := explained("scheduled", drifted(1), HaveField("Drift().State", v1.StateZeroBudget))
		Expect(e.Disruption.Disrupting).To(BeZero())
		Expect(e.Drift().NextChangeTime.Time).To(BeTemporally("~", time.Now().Add(150*time.Minute), time.Hour))
		Expect(prose("explain", "scheduled")).To(MatchRegexp(`frozen \(ZeroBudget\) budgets\[1\] .* That holds until .* then: 1 at a time`))
	})

	It("an invalid schedule, which lint finds too", func() {
		explained("invalid", drifted(1), HaveField("Drift().State", v1.StateInvalidBudget), HaveField("Disruption.Disrupting", int32(0)))
		Expect(prose("explain", "invalid")).To(ContainSubstring(`budgets[1] is invalid: schedule "0 0 * * sat-sun" does not parse`))
		lint := start("lint").Wait()
		Expect(lint.ExitCode()).To(Equal(1))
		Expect(string(lint.Out.Contents())).To(ContainSubstring("invalid: error: InvalidBudget"))
	})

	It("a PodDisruptionBudget", func() {
		e := explained("pdb", drifted(2), karpenterSays("default/pdb-0"))
		Expect(e.Drift().State).To(Equal(v1.StateBudgetAvailable))
		Expect(e.Holds).To(ConsistOf(And(HaveField("Kind", "PodDisruptionBudget"), HaveField("Stage", "Drifted"), HaveField("Nodes", HaveLen(2)))))
		Expect(prose("explain", "pdb")).To(MatchRegexp(`PodDisruptionBudget default/pdb-0 allows no eviction from 2 drifted nodes .* will not pick`))
	})

	It("PodDisruptionBudgets that overlap", func() {
		e := explained("overlap", drifted(1), karpenterSays("multiple PDBs"))
		Expect(e.Holds).To(ConsistOf(HaveField("PodDisruptionBudgets", ConsistOf("default/overlap-0", "default/overlap-1"))))
		Expect(prose("explain", "overlap")).To(ContainSubstring("overlap, so Kubernetes refuses to evict pod default/overlap-"))
	})

	It("do-not-disrupt on a pod", func() {
		e := explained("pod", drifted(1), karpenterSays("do-not-disrupt"))
		Expect(e.Holds).To(ConsistOf(HaveField("Kind", "PodDoNotDisrupt")))
		Expect(e).To(karpenterSays(e.Holds[0].Pods[0]))
		Expect(prose("explain", "pod")).To(ContainSubstring("do-not-disrupt is set on pod " + e.Holds[0].Pods[0]))
	})

	It("do-not-disrupt on a node, which no terminationGracePeriod overrides", func() {
		e := explained("node", drifted(1), karpenterSays("do-not-disrupt"), HaveField("Disruption.Disrupting", int32(0)))
		Expect(e.Holds).To(ConsistOf(hold{Kind: "NodeDoNotDisrupt", Stage: "Drifted", Nodes: []string{env.Nodes("node")[0].Name}}))
		Expect(prose("explain", "node")).To(ContainSubstring("even with a terminationGracePeriod"))
	})

	It("the deadline that a terminationGracePeriod sets for a drain", func() {
		e := explained("grace", HaveField("Holds", HaveExactElements(HaveField("Stage", "Draining"), HaveField("Stage", "Drifted"))))
		Eventually(env.NodeClaims).WithArguments("grace", karpv1.ConditionTypeDisruptionReason).Should(ConsistOf(
			HaveField("Annotations", HaveKeyWithValue(karpv1.NodeClaimTerminationTimestampAnnotationKey, e.Holds[0].Deadline.Format(time.RFC3339))),
		))
		Expect(prose("explain", "grace")).To(And(ContainSubstring("terminationGracePeriod (1h) ends the wait"), ContainSubstring("Karpenter goes ahead anyway")))
	})

	It("expiry that takes a node past a freeze", func() {
		explained("expiring", HaveField("Drift().State", v1.StateZeroBudget), HaveField("Expiry.Expiring", Not(BeEmpty())))
		Expect(prose("explain", "expiring")).To(And(MatchRegexp(`Expiry ignores the freeze It is taking \d node`), ContainSubstring("keeps using the budget")))
	})
})
