package plugin_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

type scenario struct {
	Budget, Why string
	AtATime     int
	Seconds     *int64
}

func estimated(manifest string, args ...string) []scenario {
	GinkgoHelper()
	o := run(manifest, append([]string{"estimate", "-f", "-", "--nodes", "20", "--at", monday, "--per-node", "1h", "-o", "json"}, args...)...)
	return decode[struct {
		Items []struct{ Scenarios []scenario }
	}](o).Items[0].Scenarios
}

func taking(budget string, atATime int, d time.Duration) scenario {
	return scenario{Budget: budget, AtATime: atATime, Seconds: new(int64(d.Seconds()))}
}

var _ = Describe("estimate", func() {
	DescribeTable("replaces 20 nodes of an hour each", func(manifest string, atATime int, d time.Duration) {
		Expect(estimated(manifest)).To(Equal([]scenario{taking("current", atATime, d)}))
	},
		Entry("in waves", pool(`{nodes: "3"}`), 3, 7*time.Hour),
		Entry("all at once without a limit", pool(), 20, time.Hour),
		Entry("after a freeze", pool(`{nodes: 50%}`, during("0", "0 9 * * *", "8h")), 10, 10*time.Hour),
		Entry("finishing what began before a freeze", pool(`{nodes: 50%}`, during("0", "1 10 * * *", "8h")), 10, 2*time.Hour),
		Entry("starting nothing as a freeze begins", pool(`{nodes: 50%}`, during("0", "0 10 * * *", "8h")), 10, 10*time.Hour),
		Entry("topping up when the limit rises", pool(`{nodes: "19"}`, during("1", "0 9 * * *", "30m")), 19, 2*time.Hour),
		Entry("over weeks of short windows", pool(`{nodes: "5"}`, during("0", "0 10 * * mon", "167h")), 5, (3*168+1)*time.Hour),
	)

	It("goes no faster than a static pool's limit leaves room for", func() {
		static := func(limit string) string {
			return poolWith(`{replicas: 20, limits: {nodes: ` + limit + `}, disruption: {budgets: [{nodes: "10"}]}}`)
		}
		Expect(estimated(static("22"))).To(Equal([]scenario{taking("current", 2, 10*time.Hour)}))
		Expect(estimated(static("20"))).To(Equal([]scenario{{Budget: "current", Why: "limits.nodes is not above replicas"}}))
	})

	It("tries each value in place of the standing budgets, and keeps the schedules", func() {
		manifest := pool(`{nodes: 10%}`, `{nodes: "1"}`, during("0", "0 9 * * *", "1h"))
		Expect(estimated(manifest, "--try", "25%, 10")).To(Equal([]scenario{taking("current", 1, 21*time.Hour), taking("25%", 5, 5*time.Hour), taking("10", 10, 3*time.Hour)}))
	})

	It("tries a value in the window of a pool that has only windows, and adds it to a pool that has no limit", func() {
		Expect(estimated(pool(during("1", "0 9 * * *", "4h"), during("0", "0 13 * * *", "20h")), "--try", "5")[1]).To(Equal(taking("5", 5, 4*time.Hour)))
		Expect(estimated(pool(), "--try", "5")[1]).To(Equal(taking("5", 5, 4*time.Hour)))
	})

	DescribeTable("says why a rollout does not end", func(manifest, why string) {
		Expect(estimated(manifest)).To(ConsistOf(And(HaveField("Seconds", BeNil()), HaveField("Why", why))))
	},
		Entry(nil, pool(`{nodes: "0"}`), "Drifted is frozen"),
		Entry(nil, pool(during("1", "0 0 * * 7", "1h")), "a budget is invalid"),
		Entry(nil, pool(`{nodes: "1"}`, during("0", "0 0 1-30 * *", "47h")), "the budgets leave too little time"),
	)
})
