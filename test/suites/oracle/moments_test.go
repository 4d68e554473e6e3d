package oracle_test

import (
	"fmt"
	"math/rand/v2"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// scheduleEdge is a freeze that ends while the other scenarios run.
type scheduleEdge struct {
	*scenario
	end      time.Time
	foretold v1.ReasonStatus
}

func newScheduleEdge(random *rand.Rand) *scheduleEdge {
	e, limit := &scheduleEdge{}, 1+random.IntN(2)
	e.scenario = &scenario{pool: &pool{name: "edge", size: 3}, budgets: `[{nodes: "0"}]`, arrange: func(p *pool) {
		p.emptyAndDrift()
		p.shield(false)
		e.end = time.Now().UTC().Add(90 * time.Second).Truncate(time.Minute)
		start := e.end.Add(-time.Hour)
		p.SetBudgets(p.name, fmt.Sprintf(`[{nodes: "%d"}, {nodes: "0", schedule: "%d %d * * *", duration: 1h}]`, limit, start.Minute(), start.Hour()))
		e.foretold = p.AwaitCurrent(p.name).Reason(v1.ReasonDrifted)
	}}
	return e
}

func (e *scheduleEdge) specs(on *stage) {
	It("it starts nothing before the nextChangeTime of a freeze, and then as many as the limit", func() {
		Expect(e.foretold.State).To(Equal(v1.StateZeroBudget))
		Expect(e.foretold.NextChangeTime.Time).To(BeTemporally("==", e.end))
		Eventually(e.Poll(e.name), 2*time.Minute).Should(HaveField("Condition().Reason", Not(BeEquivalentTo(v1.StateZeroBudget))))
		limit := int(*e.Pool(e.name).Reason(v1.ReasonDrifted).Limit)
		on.awaitPicks(e.pool, time.Time{}, limit)
		awaitIdleRound(on.Env).expectAgreement(e.pool)
		on.expectSpent(e.pool, v1.ReasonDrifted, time.Time{}, limit)
		first := on.firstPickIn(e.name)
		Expect(first).To(BeTemporally(">=", e.end))
		AddReportEntry("from the end of the freeze to the first disruption", first.Sub(e.end).Round(100*time.Millisecond))
	})
}

func rebootSpecs(on *stage) {
	It("a node stops using up budget when its reboot ends", func() {
		p := on.pool("reboot")
		node := p.nodes[0]
		has := func(condition string) bool { return p.claimOf(node).StatusConditions().IsTrue(condition) }
		Eventually(has).WithArguments("Rebooting").Should(BeTrue())
		p.shield(true)
		p.setFault(node, needsRebooting, corev1.ConditionFalse)
		p.SetNodeReady(node.Name, corev1.ConditionTrue, time.Now())
		Eventually(has).WithArguments("Rebooting").Should(BeFalse())
		ended := time.Now()
		Eventually(has).WithArguments(karpv1.ConditionTypeDisruptionReason).Should(BeFalse())
		AddReportEntry("from the end of a reboot until its mark is cleared", time.Since(ended).Round(100*time.Millisecond))

		awaitIdleRound(on.Env).expectAgreement(p)
		Expect(p.Pool(p.name).Disruption()).To(And(HaveField("Nodes", int32(4)), HaveField("NodeClaims", Not(ContainElement(HaveField("NodeName", node.Name))))))
	})
}

func restartSpecs(on *stage) {
	It("the status follows when Karpenter restarts and forgets whom it had picked", func() {
		p := on.pool("drift")
		marked := func() int { return len(p.NodeClaims(p.name, karpv1.ConditionTypeDisruptionReason)) }
		p.shield(false)
		Eventually(p.Poll(p.name), 2*time.Minute).Should(HaveField("Condition().Reason", BeEquivalentTo(v1.StateBudgetExhausted)))
		p.shield(true)

		on.KillKarpenter()
		Expect(marked()).To(BeNumerically(">", 0))
		Expect(on.StartKarpenter()).To(Succeed())
		restarted := time.Now()
		Eventually(marked, 2*time.Minute).Should(BeZero())
		AddReportEntry("from Karpenter's new start until its old marks are cleared", time.Since(restarted).Round(100*time.Millisecond))

		fresh := awaitIdleRound(on.Env)
		Eventually(p.Poll(p.name)).Should(HaveField("Disruption().Disrupting", BeZero()))
		fresh.expectAgreement(p)
		fresh.expectAgreement(on.pool("deletion"))

		promised := int(p.Pool(p.name).Reason(v1.ReasonDrifted).Allowed)
		p.shield(false)
		on.awaitPicks(p, restarted, promised)
		awaitIdleRound(on.Env).expectAgreement(p)
		on.expectSpent(p, v1.ReasonDrifted, restarted, promised)
	})
}
