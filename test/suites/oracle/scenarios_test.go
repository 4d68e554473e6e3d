package oracle_test

import (
	"fmt"
	"math/rand/v2"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// scenario brings a pool into a state in which Karpenter has more candidates than budget.
type scenario struct {
	*pool
	story, needs  string
	budgets, spec string
	static        bool
	arrange       func(p *pool)
	// arrived waits for what the status cannot show.
	arrived func(g Gomega, p *pool)

	// The state, once it has settled: how the count differs from the size, and who uses up budget.
	extraNodes int
	causes     []v1.Cause
	reason     v1.Reason
	state      v1.State
}

const consolidateAtOnce = "{disruption: {consolidateAfter: 0s}}"

func scenarios(random *rand.Rand) []*scenario {
	between := func(low, high int) int { return low + random.IntN(high-low+1) }
	// The lowest percentage that allows so many depends on rounding up, and the highest on the exact count.
	lowest := func(limit, nodes int) string { return fmt.Sprint((limit-1)*100/nodes+1, "%") }
	highest := func(limit, nodes int) string { return fmt.Sprint(limit*100/nodes, "%") }
	anyForm := func(limit, nodes int) string {
		return []string{fmt.Sprint(limit), lowest(limit, nodes), highest(limit, nodes)}[random.IntN(3)]
	}
	only := func(nodes string) string { return fmt.Sprintf("[{nodes: %q}]", nodes) }
	busy, idle := between(4, 6), between(3, 5)

	return []*scenario{{
		pool: &pool{name: "expiry", size: 3}, story: "a node has expired", budgets: only(anyForm(between(2, 3), 4)),
		arrange:    func(p *pool) { p.addExpiringNode("20s"); p.emptyAndDrift() },
		extraNodes: 1, causes: []v1.Cause{v1.CauseExpired}, reason: v1.ReasonDrifted, state: v1.StateBudgetAvailable,
	}, {
		// Its candidates, one for each reason, also keep Karpenter's gauges fresh.
		pool: &pool{name: "frozen", size: 2}, story: "the budget is zero", budgets: only("0"), spec: consolidateAtOnce,
		arrange: func(p *pool) {
			p.empty(p.nodes[0])
			p.setFault(p.nodes[0], needsReplacing, corev1.ConditionTrue)
			p.Drift(p.name)
			p.shield(false)
		},
		reason: v1.ReasonDrifted, state: v1.StateZeroBudget,
	}, {
		pool: &pool{name: "drift", size: busy}, story: "busy nodes have drifted",
		budgets: only(lowest(between(2, busy/2), busy)),
		arrange: func(p *pool) { p.DriftAndHold(p.name) },
		reason:  v1.ReasonDrifted, state: v1.StateBudgetAvailable,
	}, {
		pool: &pool{name: "emptiness", size: idle}, story: "nodes are empty", spec: consolidateAtOnce,
		budgets: fmt.Sprintf(`[{nodes: "0", reasons: [Drifted, Underutilized]}, {nodes: %q, reasons: [Empty]}, {nodes: "100%%"}]`, anyForm(between(1, idle-1), idle)),
		arrange: (*pool).emptyAndDrift,
		reason:  v1.ReasonEmpty, state: v1.StateBudgetAvailable,
	}, {
		// Karpenter takes 15 seconds over each node, so one will do.
		pool: &pool{name: "consolidation", size: 2}, story: "cheaper nodes would do", spec: consolidateAtOnce,
		budgets: `[{nodes: "5"}, {nodes: "1", reasons: [Underutilized]}]`,
		arrange: func(p *pool) { p.EditPool(p.name, instanceTypes("c-1x-amd64-linux, c-2x-amd64-linux")) },
		reason:  v1.ReasonUnderutilized, state: v1.StateBudgetAvailable,
	}, {
		pool: &pool{name: "deletion", size: 4}, story: "a node was deleted by hand",
		budgets: only(anyForm(between(2, 3), 4)),
		arrange: func(p *pool) {
			p.emptyAndDrift()
			Expect(p.Client.Delete(ctx, &p.nodes[0])).To(Succeed())
		},
		causes: []v1.Cause{v1.CauseDeleted}, reason: v1.ReasonDrifted, state: v1.StateBudgetAvailable,
	}, {
		pool: &pool{name: "terminating", size: 4}, story: "an instance is terminating",
		budgets: only(highest(between(1, 2), 3)),
		arrange: func(p *pool) {
			p.emptyAndDrift()
			p.editNode(p.nodes[0], `{"finalizers": ["test.invalid/linger"]}`)
			Expect(p.Client.Delete(ctx, volumeOn(p.nodes[0].Name))).To(Succeed())
			Expect(p.Client.Delete(ctx, p.claimOf(p.nodes[0]))).To(Succeed())
		},
		arrived: func(g Gomega, p *pool) {
			g.Expect(p.NodeClaims(p.name, karpv1.ConditionTypeInstanceTerminating)).To(HaveLen(1))
		},
		extraNodes: -1, reason: v1.ReasonDrifted, state: v1.StateBudgetAvailable,
	}, {
		pool: &pool{name: "not-ready", size: 4}, story: "a node is NotReady", budgets: only(anyForm(2, 4)),
		arrange: func(p *pool) {
			p.emptyAndDrift()
			p.makeNotReady(p.nodes[0])
			// Disrupting this one would cost no further budget, so Karpenter could then start one more.
			p.nodes = p.nodes[1:]
		},
		causes: []v1.Cause{v1.CauseNotReady}, reason: v1.ReasonDrifted, state: v1.StateBudgetAvailable,
	}, {
		pool: &pool{name: "counted-once", size: 3}, story: "a NotReady node is being replaced",
		budgets: only(anyForm(2, 3)),
		arrange: func(p *pool) {
			p.DriftAndHold(p.name)
			p.makeNotReady(p.nodes[0])
			p.editNode(p.nodes[0], fmt.Sprintf(`{"annotations": {%q: null}}`, karpv1.DoNotDisruptAnnotationKey))
		},
		causes: []v1.Cause{v1.Cause(v1.ReasonDrifted)}, reason: v1.ReasonDrifted, state: v1.StateBudgetAvailable,
	}, {
		pool: &pool{name: "starting", size: 3}, story: "a node is still starting", budgets: only(highest(between(1, 2), 3)),
		arrange: func(p *pool) { p.emptyAndDrift(); p.addPods(3, 1) },
		arrived: func(g Gomega, p *pool) {
			// Karpenter is free to launch a second one for the pod, which stays starting too.
			g.Expect(len(p.NodeClaims(p.name, karpv1.ConditionTypeRegistered))).To(BeNumerically(">=", 4))
		},
		reason: v1.ReasonDrifted, state: v1.StateBudgetAvailable,
	}, {
		pool: &pool{name: "static", size: 3}, story: "a static pool has drifted", needs: withStaticPools, static: true,
		budgets: only(anyForm(between(1, 2), 3)), spec: "{replicas: 3}",
		arrange: func(p *pool) { p.refuseScaleDown(); p.DriftAndHold(p.name) },
		reason:  v1.ReasonDrifted, state: v1.StateBudgetAvailable,
	}, {
		pool: &pool{name: "invalid", size: 1}, story: "another reason's schedule does not parse",
		budgets: `[{nodes: "100%"}, {nodes: "1", reasons: [Empty], schedule: "0 0 * * sat-sun", duration: 1h}]`,
		arrange: (*pool).emptyAndDrift, reason: v1.ReasonDrifted, state: v1.StateInvalidBudget,
	}, {
		pool: &pool{name: "never-fires", size: 1}, story: "a freeze never fires",
		budgets: `[{nodes: "0", schedule: "0 0 30 2 *", duration: 1m}]`,
		arrange: (*pool).emptyAndDrift, reason: v1.ReasonDrifted, state: v1.StateZeroBudget,
	}, {
		pool: &pool{name: "unlimited", size: 2}, story: "no budget covers any reason",
		budgets: `[{nodes: "0", reasons: []}]`,
		arrange: (*pool).emptyAndDrift, reason: v1.ReasonDrifted, state: v1.StateUnlimited,
	}, {
		pool: &pool{name: "disabled", size: 1}, story: "consolidation is off",
		budgets: only("100%"), spec: "{disruption: {consolidateAfter: Never}}",
		arrange: func(p *pool) { p.empty(p.nodes...) }, reason: v1.ReasonEmpty, state: v1.StateDisabled,
	}, {
		// With more than a fifth of a pool unhealthy, rounded up, Karpenter repairs nothing.
		pool: &pool{name: "repair", size: 6}, story: "NotReady nodes need repair", needs: withBudgetedRepair,
		budgets: only(anyForm(1, 6)),
		arrange: func(p *pool) {
			p.DriftAndHold(p.name)
			for _, node := range p.nodes[:2] {
				p.makeNotReady(node)
				p.setFault(node, needsReplacing, corev1.ConditionTrue)
			}
		},
		causes: []v1.Cause{v1.CauseNotReady, v1.CauseNotReady}, reason: v1.ReasonUnhealthy, state: v1.StateBudgetAvailable,
	}, {
		pool: &pool{name: "reboot", size: 4}, story: "a node is rebooting", needs: withBudgetedRepair,
		budgets: only(lowest(between(2, 3), 4)),
		arrange: func(p *pool) {
			p.emptyAndDrift()
			// A reboot lasts until the node is Ready.
			p.makeNotReady(p.nodes[0])
			p.setFault(p.nodes[0], needsRebooting, corev1.ConditionTrue)
			p.editNode(p.nodes[0], fmt.Sprintf(`{"annotations": {%q: null}}`, doNotRepair))
		},
		arrived: func(g Gomega, p *pool) { g.Expect(lo.CountBy(p.Nodes(p.name), isInitialized)).To(Equal(3)) },
		causes:  []v1.Cause{v1.CauseRebooting}, reason: v1.ReasonDrifted, state: v1.StateBudgetAvailable,
	}}
}
