package plugin_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

type explanation struct {
	Name       string
	Disruption v1.DisruptionStatus
}

func explained(manifest string) explanation {
	GinkgoHelper()
	o := run(manifest, "explain", "-f", "-", "--nodes", "20", "--at", monday, "-o", "json")
	Expect(o.code).To(BeZero(), o.err)
	items := decode[struct{ Items []explanation }](o).Items
	Expect(items).To(HaveLen(1))
	return items[0]
}

var _ = Describe("explain", func() {
	It("gives a pool without disruption settings the CRD's 10%, with consolidation on", func() {
		for _, spec := range []string{"{}", "{disruption: {}}", "{disruption: {budgets: null}}", "{disruption: {budgets: [{}]}}"} {
			item := explained(poolWith(spec))
			Expect(item.Name).To(Equal("web"))
			Expect(item.Disruption.Reasons).To(HaveEach(And(HaveField("State", v1.StateBudgetAvailable), HaveField("Allowed", int32(2)))), spec)
		}
	})

	It("exits 0 for an invalid schedule, and reports it as the pool's state", func() {
		item := explained(pool(`{nodes: "0", schedule: "0 0 * * sat-sun", duration: 1h}`))
		Expect(item.Disruption.Reasons).To(HaveEach(HaveField("State", v1.StateInvalidBudget)))
	})

	DescribeTable("says in plain words", func(manifest, want string) {
		Expect(run(manifest, "explain", "-f", "-", "--nodes", "20", "--at", monday).prose()).To(ContainSubstring(want))
	},
		Entry("that a limit is so many at a time", pool(`{nodes: 10%}`), "budgets[0] (10%) allows 2 at a time."),
		Entry("that the smallest budget wins, not the last", pool(`{nodes: "1"}`, `{nodes: 50%}`), "budgets[0] (1) allows 1 at a time."),
		Entry("that there is no limit outside a schedule", pool(`{nodes: "1", schedule: "0 2 * * sun", duration: 2h}`),
			"outside its schedule a budget limits nothing. Karpenter may disrupt every node at once. That holds until Sun 2026-03-08 02:00 UTC (in 5d17h); then: 1 at a time."),
		Entry("when touching freezes end", pool(`{nodes: "2"}`, `{nodes: "0", schedule: "0 9 * * *", duration: 1h}`, `{nodes: "0", schedule: "0 10 * * *", duration: 1h}`),
			"until Mon 2026-03-02 11:00 UTC (in 2h); then: 2 at a time."),
		Entry("that expiry ignores a freeze", pool(`{nodes: "0"}`), "Expiry ignores the freeze. Each node is still drained when it is 720h old"),
		Entry("what disables a reason", poolWith("{replicas: 3}"), "because of spec.replicas."),
	)

	It("speaks of no end of a freeze that has none", func() {
		w := newWorld()
		w.machine(w.pool("web", `{disruption: {budgets: [{nodes: "0"}]}}`), 1)
		Expect(w.onMonday("explain --verbose").prose()).To(And(ContainSubstring("No end is scheduled"), ContainSubstring("It will take 1 node if the freeze goes on")))
	})

	It("says nothing of expiry where nodes never expire", func() {
		o := run(poolWith(`{template: {spec: {expireAfter: Never}}, disruption: {budgets: [{nodes: "0"}]}}`), "explain", "-f", "-")
		Expect(o.out).To(And(ContainSubstring("frozen"), Not(ContainSubstring("Expiry"))))
	})

	It("says where the size of a pool comes from when it is not given", func() {
		Expect(run(pool(), "explain", "-f", "-").out).To(HavePrefix("web: 100 nodes (assumed; set --nodes)"))
		Expect(run(poolWith("{replicas: 7}"), "explain", "-f", "-").out).To(HavePrefix("web: 7 nodes (spec.replicas)"))
	})
})
