package cluster

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// overlaid decodes a YAML object and then the changes to it.
func overlaid[T any](base, changes string) *T {
	object := new(T)
	Expect(yaml.Unmarshal([]byte(base), object)).To(Succeed())
	Expect(yaml.Unmarshal([]byte(changes), object)).To(Succeed())
	return object
}

func nodeWith(name, changes string) *snapshot.Node {
	return trimNode(overlaid[corev1.Node](fmt.Sprintf(`{
		metadata: {name: node-%[1]s, labels: {karpenter.sh/nodepool: web, karpenter.sh/registered: "true", karpenter.sh/initialized: "true"}},
		spec: {providerID: id-%[1]s}, status: {conditions: [{type: Ready, status: "True"}]}}`, name), changes))
}

func claimWith(name, changes string) *snapshot.NodeClaim {
	return trimNodeClaim(overlaid[nodeClaimObject](fmt.Sprintf(`{
		metadata: {name: %[1]s, creationTimestamp: "2026-03-01T00:00:00Z", labels: {karpenter.sh/nodepool: web}},
		spec: {expireAfter: 24h}, status: {providerID: id-%[1]s}}`, name), changes))
}

func membersOf(inventory *Inventory, pool string) []snapshot.Member {
	return inventory.Snapshot(&snapshot.Pool{Name: pool}).Members
}

func tallyOf(inventory *Inventory, pool string) *budget.Tally {
	return budget.Count(membersOf(inventory, pool))
}

func conditionAt(conditionType, status, reason, message string) string {
	return fmt.Sprintf(`{type: %s, status: %q, reason: %q, message: %q, lastTransitionTime: "2026-03-01T10:00:00Z"}`, conditionType, status, reason, message)
}

const (
	tainted       = `spec: {taints: [{key: karpenter.sh/disrupted, effect: NoSchedule}]}`
	notReady      = `status: {conditions: [{type: Ready, status: Unknown, lastTransitionTime: "2026-03-01T08:00:00Z"}]}`
	uninitialized = `metadata: {labels: {karpenter.sh/initialized: ""}}`
)

var _ = Describe("the inventory", func() {
	var inventory *Inventory
	BeforeEach(func() { inventory = newInventory() })

	It("keeps no second copy of a record that a new list repeats", func() {
		held := nodeWith("a", "{}")
		inventory.nodes.Put(held)
		trim := reusing(inventory.nodes, func(changes string) *snapshot.Node { return nodeWith("a", changes) })
		Expect(trim("{}")).To(BeIdenticalTo(held))
		Expect(trim(notReady).Ready).To(BeFalse())
	})

	add := func(name, claimChanges, nodeChanges string) {
		inventory.claims.Put(claimWith(name, claimChanges))
		inventory.nodes.Put(nodeWith(name, nodeChanges))
	}
	conditions := func(list string) string { return "status: {conditions: [" + list + "]}" }

	DescribeTable("leaves out",
		func(claimChanges, nodeChanges string) {
			add("a", claimChanges, nodeChanges)
			Expect(tallyOf(inventory, "web")).To(Equal(&budget.Tally{}))
		},
		Entry("a node that is still starting", "", uninitialized),
		Entry("a node whose instance is terminating", conditions(conditionAt("InstanceTerminating", "True", "", "")), ""),
		Entry("a node that no NodeClaim has the provider ID of", "status: {providerID: other}", ""),
		Entry("a node and a NodeClaim that both lack a provider ID", `status: {providerID: ""}`, `spec: {providerID: ""}`),
		Entry("a node that is labelled for another pool", "", "metadata: {labels: {karpenter.sh/nodepool: batch}}"),
	)

	DescribeTable("gives the first cause that fits",
		func(claimChanges, nodeChanges, want string) {
			add("a", claimChanges, nodeChanges)
			tally := tallyOf(inventory, "web")
			Expect(json.Marshal(tally.Consumers)).To(MatchYAML("[{name: a, nodeName: node-a, " + want + "}]"))
			Expect(tally.Nodes).To(BeEquivalentTo(1))
			Expect(tally.Disrupting + tally.NotReady).To(BeEquivalentTo(1))
			Expect(tally.NotReady).To(BeEquivalentTo(lo.Ternary(tally.Consumers[0].Cause == v1.CauseNotReady, 1, 0)))
		},
		Entry("rebooting, even while uninitialized", conditions(conditionAt("DisruptionReason", "True", "Unhealthy", "")+","+conditionAt("Rebooting", "True", "", "")), uninitialized,
			`cause: Rebooting, startTime: "2026-03-01T10:00:00Z"`),
		Entry("picked, though deleted and NotReady too", conditions(conditionAt("DisruptionReason", "True", "Empty", "free text"))+"\n"+`metadata: {deletionTimestamp: "2026-03-03T00:00:00Z"}`, notReady,
			`cause: Empty, startTime: "2026-03-01T10:00:00Z"`),
		Entry("picked, as v1.2.0 writes it", conditions(conditionAt("DisruptionReason", "True", "DisruptionReason", "Drifted")), "",
			`cause: Drifted, startTime: "2026-03-01T10:00:00Z"`),
		Entry("deleted at its expiry", `metadata: {deletionTimestamp: "2026-03-02T00:00:00Z"}`, tainted, `cause: Expired, startTime: "2026-03-02T00:00:00Z"`),
		Entry("deleted before it", `metadata: {deletionTimestamp: "2026-03-01T23:59:59Z"}`, "", `cause: Deleted, startTime: "2026-03-01T23:59:59Z"`),
		Entry("deleted, and never expiring", `{metadata: {deletionTimestamp: "2030-01-01T00:00:00Z"}, spec: {expireAfter: Never}}`, "", `cause: Deleted, startTime: "2030-01-01T00:00:00Z"`),
		Entry("tainted only, as in v1.0", "", tainted+"\n"+notReady, `cause: Unspecified`),
		Entry("NotReady, with a pick that is over", conditions(conditionAt("DisruptionReason", "False", "Drifted", "")), notReady, `cause: NotReady, startTime: "2026-03-01T08:00:00Z"`),
		Entry("without a Ready condition", "", `status: {conditions: []}`, `cause: NotReady`),
	)

	It("lists the disrupting before the NotReady, each by start time and then by name", func() {
		add("a", "", notReady)
		add("b", "", tainted)
		add("c", `metadata: {deletionTimestamp: "2026-03-01T12:00:00Z"}`, "")
		add("e", `metadata: {deletionTimestamp: "2026-03-01T11:00:00Z"}`, "")
		add("d", `metadata: {deletionTimestamp: "2026-03-01T11:00:00Z"}`, "")
		add("f", conditions(conditionAt("Drifted", "True", "", "")), "")
		tally := tallyOf(inventory, "web")
		Expect(lo.Map(tally.Consumers, func(user v1.NodeClaimStatus, _ int) string { return user.Name })).To(Equal([]string{"d", "e", "c", "b", "a"}))
		Expect([]int32{tally.Nodes, tally.Disrupting, tally.NotReady, tally.Drifted}).To(Equal([]int32{6, 4, 1, 1}))
	})

	It("counts a machine once when it has registered under two names", func() {
		add("a", "", notReady)
		inventory.nodes.Put(nodeWith("a", "metadata: {name: again}"))
		Expect(tallyOf(inventory, "web")).To(Equal(&budget.Tally{Nodes: 1}))
	})

	It("keeps the same members through a heartbeat, and the same tally through a change that it does not count", func() {
		add("a", "", "")
		add("b", "", "")
		before := membersOf(inventory, "web")
		add("a", "", `status: {conditions: [{type: Ready, status: "True", lastHeartbeatTime: "2026-03-01T08:00:00Z"}]}`)
		Expect(&membersOf(inventory, "web")[0]).To(BeIdenticalTo(&before[0]))
		add("a", conditions(conditionAt("Consolidatable", "True", "", "")), "")
		Expect(tallyOf(inventory, "web")).To(Equal(budget.Count(before)))
	})

	It("reports each departure once, also one that only a new list shows", func() {
		pool := &snapshot.Pool{Name: "web"}
		add("a", "", "")
		add("b", "", uninitialized)
		Expect(inventory.Snapshot(pool).Starting).To(ConsistOf(HaveField("Name", "b")))
		inventory.claims.Delete(claimWith("a", ""))
		inventory.claims.Replace(nil)
		Expect(inventory.Snapshot(pool).Departures).To(HaveExactElements(HaveField("IsInitialized()", true), HaveField("IsInitialized()", false)))
		Expect(inventory.Snapshot(pool)).To(Equal(snapshot.Snapshot{Pool: pool}))
	})

	It("agrees with a recount after any sequence of events and re-lists, and keeps nothing of what is gone", func() {
		random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))
		pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		name := func() string { return fmt.Sprint(random.IntN(12)) }
		often := func() bool { return random.IntN(5) > 0 }
		since := func() time.Time { return time.Unix(int64(random.IntN(3)), 0).UTC() }
		nodes, claims := map[string]*snapshot.Node{}, map[string]*snapshot.NodeClaim{}

		for step := range 5000 {
			node := &snapshot.Node{Name: name(), ProviderID: pick(name(), name(), ""), Pool: pick("a", "b"), NotReadySince: since(),
				Ready: often(), Registered: often(), Initialized: often(), Tainted: !often()}
			claim := &snapshot.NodeClaim{Name: name(), ProviderID: pick(name(), name(), ""), Pool: pick("a", "b"), Created: since(),
				Cause: v1.Cause(pick("", "", "Drifted", "Rebooting")), CauseTime: since(), Drifted: often(), InstanceTerminating: !often()}
			switch random.IntN(10) {
			case 0:
				delete(nodes, node.Name)
				inventory.nodes.Delete(node)
			case 1:
				delete(claims, claim.Name)
				inventory.claims.Delete(claim)
			case 2:
				delete(nodes, name())
				delete(claims, name())
				nodes[node.Name], claims[claim.Name] = node, claim
				inventory.nodes.Replace(lo.Values(nodes))
				inventory.claims.Replace(lo.Values(claims))
			default:
				nodes[node.Name], claims[claim.Name] = node, claim
				inventory.nodes.Put(node)
				inventory.claims.Put(claim)
			}

			for _, pool := range []string{"a", "b"} {
				counted := lo.Filter(membersOf(inventory, pool), func(m snapshot.Member, _ int) bool { return m.Counted })
				Expect(counted).To(ConsistOf(countedByBruteForce(pool, nodes, claims)), "step %d, seed %d", step, GinkgoRandomSeed())
			}
		}
		inventory.nodes.Replace(nil)
		inventory.claims.Replace(nil)
		inventory.refresh()
		Expect([]int{
			len(inventory.members), len(inventory.starting), len(inventory.nodesByID), len(inventory.claimsByID),
			len(inventory.nodesByPool), len(inventory.claimsByPool),
		}).To(HaveEach(0))
	})
})

// countedByBruteForce shares no code with the inventory. The oracle suite holds the rules against Karpenter.
func countedByBruteForce(pool string, nodes map[string]*snapshot.Node, claims map[string]*snapshot.NodeClaim) (counted []snapshot.Member) {
	for _, claim := range claims {
		isOutranked := lo.SomeBy(lo.Values(claims), func(other *snapshot.NodeClaim) bool {
			return other.ProviderID == claim.ProviderID && (other.Created.After(claim.Created) || other.Created.Equal(claim.Created) && other.Name < claim.Name)
		})
		if claim.ProviderID == "" || isOutranked || claim.InstanceTerminating {
			continue
		}
		var node *snapshot.Node
		for _, other := range nodes {
			if other.ProviderID == claim.ProviderID && (node == nil || other.Ready && !node.Ready || other.Ready == node.Ready && other.Name < node.Name) {
				node = other
			}
		}
		label := claim.Pool
		if node != nil && node.Registered {
			label = node.Pool
		}
		if label == pool && (claim.Cause == "Rebooting" || node != nil && node.Initialized) {
			counted = append(counted, snapshot.Member{Claim: claim, Node: node, Counted: true})
		}
	}
	return counted
}
