package karpenter_test

import (
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/meta"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// The pool "web" has 10 nodes and a budget of 20%.

func expectOpenBudget() {
	Eventually(env.Poll("web")).Should(HaveField("Disruption()", And(HaveField("Nodes", int32(10)), HaveField("Allowed", int32(2)))))
	// Karpenter fills in NODES in its own time.
	Eventually(env.Kubectl).WithArguments("get", "nodepool", "web").Should(MatchRegexp(`web +default +10 +True +2 +0 +BudgetAvailable`))
}

func expectUsedBudget() {
	Eventually(env.Poll("web"), 3*time.Minute).Should(HaveField("Disruption()", And(HaveField("Disrupting", int32(2)), HaveField("Drifted", int32(10)))))
	Eventually(func(g Gomega) {
		picked := env.NodeClaims("web", karpv1.ConditionTypeDisruptionReason)
		g.Expect(picked).To(HaveLen(2))
		g.Expect(env.Pool("web").Disruption().NodeClaims).To(ConsistOf(lo.Map(picked, func(claim karpv1.NodeClaim, _ int) v1.NodeClaimStatus {
			since := claim.StatusConditions().Get(karpv1.ConditionTypeDisruptionReason).LastTransitionTime
			return v1.NodeClaimStatus{Name: claim.Name, NodeName: claim.Status.NodeName, Cause: "Drifted", StartTime: &since}
		})))
	}).Should(Succeed())

	pool := env.Pool("web")
	Expect(pool.Disruption()).To(And(HaveField("Nodes", int32(10)), HaveField("Allowed", int32(0)), HaveField("BlockedSummary", "All")))
	Expect(pool.Condition().Message).To(ContainSubstring("budgets[0] (20%) allows 2 at a time and 2 nodes are disrupting"))
	Expect(meta.IsStatusConditionTrue(pool.Status.Conditions, "Ready")).To(BeTrue())
	Expect(env.Kubectl("wait", "nodepool/web", "--for=condition=DisruptionBlocked", "--timeout=30s")).To(ContainSubstring("condition met"))
	Eventually(env.EventReasons).WithArguments("web").Should(ConsistOf(v1.EventRolloutStarted, v1.EventZeroDisruptionsAllowed))
	Expect(env.Kubectl("describe", "nodepool", "web")).To(MatchRegexp(`Normal +ZeroDisruptionsAllowed .* disruption-status`))
}

func expectReopenedBudget() {
	Eventually(func(g Gomega) {
		// Karpenter is free to launch a spare node for a pod that it has evicted. 20% is rounded up.
		nodes := int32(len(env.Nodes("web")))
		g.Expect(nodes).To(BeNumerically(">=", 10))
		g.Expect(env.Pool("web").Disruption()).To(And(
			HaveField("Drifted", int32(0)), HaveField("Disrupting", int32(0)),
			HaveField("Nodes", nodes), HaveField("Allowed", (nodes+4)/5),
		))
	}, 6*time.Minute, 500*time.Millisecond).Should(Succeed())
	Expect(env.Pool("web").Condition()).To(And(HaveField("Status", BeEquivalentTo("False")), HaveField("Reason", "BudgetAvailable")))
	Eventually(func() string {
		return lo.LastOrEmpty(lo.Without(env.EventReasons("web"), v1.EventRolloutCompleted))
	}).Should(Equal(v1.EventDisruptionUnblocked))
	Eventually(env.Poll("web")).Should(HaveField("Rollout()", And(
		HaveField("State", v1.RolloutComplete), HaveField("Replaced", int32(10)), HaveField("SecondsAtLimit", BeNumerically(">", 0)),
	)))
}
