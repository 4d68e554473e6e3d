package cluster

import (
	"encoding/json"
	"testing"
	"time"
	"unicode/utf8"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apijson "k8s.io/apimachinery/pkg/util/json"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
)

// FuzzNodePool checks that any pool that decodes can be evaluated, and that we read the same settings
// from it as Karpenter's own type does.
func FuzzNodePool(f *testing.F) {
	f.Add(`{"metadata":{"name":"web","generation":4},"spec":{"replicas":3,"template":{"spec":{"expireAfter":"720h"}},"disruption":{
		"consolidateAfter":"Never","consolidationPolicy":"WhenEmpty",
		"budgets":[{"nodes":"10%"},{"nodes":"0","reasons":[],"schedule":"0 9 * * mon-fri","duration":"8h"},{"nodes":"1","reasons":["Empty"]}]}},
		"status":{"conditions":[{"type":"Ready","status":"True"},{"type":"DisruptionBlocked","lastTransitionTime":"2026-03-02T10:01:05Z"}],
		"disruption":{"nodes":2,"reasons":[{"reason":"Drifted","limit":1}]}}}`)
	f.Add(`{"spec":{"disruption":{"consolidateAfter":"0s","budgets":[{"nodes":"1","schedule":"@daily","duration":"9999999h"}]}},"status":{"disruption":[1],"conditions":[7,null]}}`)
	f.Add(`{"status":null}`)

	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		var object nodePoolObject
		if !decodesAsServed(text, &object) {
			return
		}
		pool := trimPool(&object)
		result := budget.NewPolicy(pool.Spec, pool.Generation, true).Evaluate(&budget.Tally{Nodes: 10}, time.Unix(1772445600, 0))
		g.Expect(result.Condition.Message).NotTo(BeEmpty())
		if i := pool.Status.ConditionIndex(v1.ConditionTypeDisruptionBlocked); i >= 0 {
			var stored metav1.Condition
			g.Expect(json.Unmarshal(pool.Status.RawConditions[i], &stored)).To(Succeed())
			g.Expect(stored).To(Equal(pool.Status.Conditions[i]))
		}

		var theirs karpv1.NodePool
		if !decodesAsServed(text, &theirs) {
			return
		}
		isDisabled := pool.Spec.DisabledBy(v1.ReasonEmpty) != ""
		g.Expect(isDisabled).To(Equal(theirs.Spec.Replicas != nil || theirs.Spec.Disruption.ConsolidateAfter.Duration == nil))
		g.Expect(pool.Spec.Disruption.Budgets).To(HaveLen(len(theirs.Spec.Disruption.Budgets)))
		for i, budget := range theirs.Spec.Disruption.Budgets {
			ours := pool.Spec.Disruption.Budgets[i]
			g.Expect(ours.Nodes).To(Equal(budget.Nodes))
			g.Expect(ours.Schedule).To(Equal(budget.Schedule))
			g.Expect(ours.Duration == nil).To(Equal(budget.Duration == nil))
			g.Expect(ours.Reasons == nil).To(Equal(budget.Reasons == nil))
			g.Expect(ours.Reasons).To(HaveExactElements(lo.Map(budget.Reasons, func(r karpv1.DisruptionReason, _ int) v1.Reason { return v1.Reason(r) })))
		}
	})
}

// FuzzMachine checks that any NodeClaim and Node that decode give a tally that adds up, in which the
// machine is NotReady only if its Node is, and that they leave nothing behind.
func FuzzMachine(f *testing.F) {
	const node = `{"metadata":{"name":"n","labels":{"karpenter.sh/nodepool":"web","karpenter.sh/registered":"true","karpenter.sh/initialized":"true"}},
		"spec":{"providerID":"p","taints":[{"key":"karpenter.sh/disrupted","effect":"NoSchedule"}]},"status":{"conditions":[{"type":"Ready","status":"True"}]}}`
	claim := func(conditions string) string {
		return `{"metadata":{"name":"c","labels":{"karpenter.sh/nodepool":"web"},"creationTimestamp":"2026-03-02T09:00:00Z","deletionTimestamp":"2026-03-02T10:00:00Z"},
			"spec":{"expireAfter":"1h"},"status":{"providerID":"p","nodeName":"n","conditions":[` + conditions + `]}}`
	}
	f.Add(claim(`{"type":"Drifted","status":"True"}`), node)
	f.Add(claim(`{"type":"DisruptionReason","status":"True","reason":"DisruptionReason","message":"Empty","lastTransitionTime":"2026-03-02T09:59:00Z"}`), node)
	f.Add(claim(`{"type":"DisruptionReason","status":"True","reason":"NotReady"}`), node)
	f.Add(claim(`{"type":"Rebooting","status":"True"}`), `{}`)
	f.Add(claim(`{"type":"InstanceTerminating","status":"True"}`), node)

	f.Fuzz(func(t *testing.T, claimText, nodeText string) {
		g := NewWithT(t)
		var claimObject nodeClaimObject
		var nodeObject corev1.Node
		if !decodesAsServed(claimText, &claimObject) || !decodesAsServed(nodeText, &nodeObject) {
			return
		}
		claim, node, inventory := trimNodeClaim(&claimObject), trimNode(&nodeObject), newInventory()
		inventory.claims.Put(claim)
		inventory.nodes.Put(node)
		for _, pool := range []string{claim.Pool, node.Pool} {
			tally := tallyOf(inventory, pool)
			g.Expect(tally.Nodes).To(BeNumerically("<=", 1))
			g.Expect(tally.Consumers).To(HaveLen(int(tally.Disrupting + tally.NotReady)))
			g.Expect(tally.NotReady > 0 && node.Ready).To(BeFalse(), "a Ready node counts as NotReady")
			for _, user := range tally.Consumers {
				g.Expect(utf8.RuneCountInString(string(user.Cause))).To(And(BeNumerically(">", 0), BeNumerically("<=", maxCauseRunes)))
			}
		}
		inventory.claims.Delete(claim)
		inventory.nodes.Delete(node)
		inventory.refresh()
		g.Expect(inventory.members).To(BeEmpty())
	})
}

// decodesAsServed decodes as a client does, after dropping repeated fields, which no API server sends.
func decodesAsServed[T any](text string, into *T) bool {
	var fields map[string]any
	return apijson.Unmarshal([]byte(text), &fields) == nil && apijson.Unmarshal(lo.Must(json.Marshal(fields)), into) == nil
}
