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
	size          int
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
		pool: &pool{name: "expiry"}, story: "a node has expired", size: 3, budgets: only(anyForm(between(2, 3), 4)),
		arrange:    func(p *pool) { p.addExpiringNode("20s"); p.emptyAndDrift() },
		extraNodes: 1, causes: []v1.Cause{v1.CauseExpired}, reason: v1.ReasonDrifted, state: v1.StateBudgetAvailable,
	}, {
		// Its candidates, one for each reason, also keep Karpenter's gauges fresh.
		pool: &pool{name: "frozen"}, story: "the budget is zero", size: 2, budgets: only("0"), spec: consolidateAtOnce,
		arrange: func(p *pool) {
			p.empty(p.nodes[0])
			p.setFault(p.nodes[0], needsReplacing, corev1.ConditionTrue)
			p.Drift(p.name)
			p.shield(false)
		},
		reason: v1.ReasonDrifted, state: v1.StateZeroBudget,
	}, {
		pool: &pool{name: "drift"}, story: "busy nodes have drifted", size: busy, budgets: only(lowest(between(2, busy/2), busy)),
		arrange: func(p *pool) { p.DriftAndHold(p.name) },
		reason:  v1.ReasonDrifted, state: v1.StateBudgetAvailable,
	}, {
		pool: &pool{name: "emptiness"}, story: "nodes are empty", size: idle, spec: consolidateAtOnce,
		budgets: fmt.Sprintf(`[{nodes: "0", reasons: [Drifted, Underutilized]}, {nodes: %q, reasons: [Empty]}, {nodes: "100%%"}]`, anyForm(between(1, idle-1), idle)),
		arrange: (*pool).emptyAndDrift,
		reason:  v1.ReasonEmpty, state: v1.StateBudgetAvailable,
	}, {
		// Karpenter takes 15 seconds over each node, so one will do.
		pool: &pool{name: "consolidation"}, story: "cheaper nodes would do", size: 2, spec: consolidateAtOnce,
		budgets: `[{nodes: "5"}, {nodes: "1", reasons: [Underutilized]}]`,
		arrange: func(p *pool) { p.EditPool(p.name, instanceTypes("c-1x-amd64-linux, c-2x-amd64-linux")) },
		reason:  v1.ReasonUnderutilized, state: v1.StateBudgetAvailable,
	}, {
		pool: &pool{name: "deletion"}, story: "a node was deleted by hand", size: 4, budgets: only(anyForm(between(2, 3), 4)),
		arrange: func(p *pool) {
			p.emptyAndDrift()
			Expect(p.Client.Delete(ctx, &p.nodes[0])).To(Succeed())
		},
		causes: []v1.Cause{v1.CauseDeleted}, reason: v1.ReasonDrifted, state: v1.StateBudgetAvailable,
	}, {
		pool: &pool{name: "terminating"}, story: "an instance is terminating", size: 4, budgets: only(highest(between(1, 2), 3)),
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
		pool: &pool{name: "not-ready"}, story: "a node is NotReady", size: 4, budgets: only(anyForm(2, 4)),
		arrange: func(p *pool) {
			p.emptyAndDrift()
			p.makeNotReady(p.nodes[0])
			// Disrupting this one would cost no further budget, so Karpenter could then start one more.
			p.nodes = p.nodes[1:]
		},
		causes: []v1.Cause{v1.CauseNotReady}, reason: v1.ReasonDrifted, state: v1.StateBudgetAvailable,
	}, {
		pool: &pool{name: "counted-once"}, story: "a NotReady node is being replaced", size: 3, budgets: only(anyForm(2, 3)),
		arrange: func(p *pool) {
			p.DriftAndHold(p.name)
			p.makeNotReady(p.nodes[0])
			p.editNode(p.nodes[0], fmt.Sprintf(`{"annotations": {%q: null}}`, karpv1.DoNotDisruptAnnotationKey))
		},
		causes: []v1.Cause{v1.Cause(v1.ReasonDrifted)}, reason: v1.ReasonDrifted, state: v1.StateBudgetAvailable,
	}, {
		pool: &pool{name: "starting"}, story: "a node is still starting", size: 3, budgets: only(highest(between(1, 2), 3)),
		arrange: func(p *pool) { p.emptyAndDrift(); p.addPods(3, 1) },
		arrived: func(g Gomega, p *pool) {
			g.Expect(p.NodeClaims(p.name, karpv1.ConditionTypeRegistered)).To(HaveLen(4))
		},
		reason: v1.ReasonDrifted, state: v1.StateBudgetAvailable,
	}, {
		pool: &pool{name: "static"}, story: "a static pool has drifted", needs: withStaticPools, size: 3, static: true,
		budgets: only(anyForm(between(1, 2), 3)), spec: "{replicas: 3}",
		arrange: func(p *pool) { p.refuseScaleDown(); p.DriftAndHold(p.name) },
		reason:  v1.ReasonDrifted, state: v1.StateBudgetAvailable,
	}, {
		pool: &pool{name: "invalid"}, story: "another reason's schedule does not parse", size: 1,
		budgets: `[{nodes: "100%"}, {nodes: "1", reasons: [Empty], schedule: "0 0 * * sat-sun", duration: 1h}]`,
		arrange: (*pool).emptyAndDrift, reason: v1.ReasonDrifted, state: v1.StateInvalidBudget,
	}, {
		pool: &pool{name: "never-fires"}, story: "a freeze never fires", size: 1, budgets: `[{nodes: "0", schedule: "0 0 30 2 *", duration: 1m}]`,
		arrange: (*pool).emptyAndDrift, reason: v1.ReasonDrifted, state: v1.StateZeroBudget,
	}, {
		pool: &pool{name: "unlimited"}, story: "no budget covers any reason", size: 2, budgets: `[{nodes: "0", reasons: []}]`,
		arrange: (*pool).emptyAndDrift, reason: v1.ReasonDrifted, state: v1.StateUnlimited,
	}, {
		pool: &pool{name: "disabled"}, story: "consolidation is off", size: 1, budgets: only("100%"), spec: "{disruption: {consolidateAfter: Never}}",
		arrange: func(p *pool) { p.empty(p.nodes...) }, reason: v1.ReasonEmpty, state: v1.StateDisabled,
	}, {
		// With more than a fifth of a pool unhealthy, rounded up, Karpenter repairs nothing.
		pool: &pool{name: "repair"}, story: "NotReady nodes need repair", needs: withBudgetedRepair, size: 6, budgets: only(anyForm(1, 6)),
		arrange: func(p *pool) {
			p.DriftAndHold(p.name)
			for _, node := range p.nodes[:2] {
				p.makeNotReady(node)
				p.setFault(node, needsReplacing, corev1.ConditionTrue)
			}
		},
		causes: []v1.Cause{v1.CauseNotReady, v1.CauseNotReady}, reason: v1.ReasonUnhealthy, state: v1.StateBudgetAvailable,
	}, {
		pool: &pool{name: "reboot"}, story: "a node is rebooting", needs: withBudgetedRepair, size: 4, budgets: only(lowest(between(2, 3), 4)),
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
