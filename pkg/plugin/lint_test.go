package plugin_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
)

type finding struct {
	NodePool, Code, Severity, Message, Fix string
	BudgetIndex                            *int
}

func lint(manifest string, args ...string) []finding {
	GinkgoHelper()
	o := run(manifest, append(args, "lint", "-f", "-", "--at", monday, "-o", "json")...)
	findings := decode[struct{ Findings []finding }](o).Findings
	Expect(o.code).To(Equal(min(1, len(findings))))
	return findings
}

// codes gives each finding as Code or Code[index].
func codes(findings []finding) []string {
	return lo.Map(findings, func(f finding, _ int) string {
		if f.BudgetIndex == nil {
			return f.Code
		}
		return fmt.Sprintf("%s[%d]", f.Code, *f.BudgetIndex)
	})
}

func during(nodes, schedule, duration string) string {
	return fmt.Sprintf("{nodes: %q, schedule: %q, duration: %s}", nodes, schedule, duration)
}

var _ = Describe("lint", func() {
	const tenth = `{nodes: 10%}`

	DescribeTable("finds nothing in", func(manifest string) {
		o := run(manifest, "lint", "-f", "-", "-o", "json")
		Expect(o.out).To(ContainSubstring(`"findings": []`))
		Expect(o.code).To(BeZero())
	},
		Entry("the default", poolWith("{}")),
		Entry("a percentage, a cap and freezes", pool(tenth, `{nodes: "5"}`, during("0", "0 9 * * mon-fri", "8h"), during("0", "0 0 24 12 *", "72h"))),
		Entry("windows that complement each other", pool(during("40%", "0 11 * * *", "15m"), during("0", "15 11 * * *", "23h45m"))),
		Entry("a stricter budget for one reason", pool(tenth, `{nodes: "1", reasons: [Drifted]}`)),
		Entry("no budget for disabled reasons", poolWith(`{disruption: {consolidateAfter: Never, budgets: [{reasons: [Drifted]}]}}`)),
		Entry("a budget for repair alone", pool(tenth, `{nodes: "1", reasons: [Unhealthy]}`)),
		Entry("a freeze that matters only when a leap day falls on a weekend", pool(tenth, during("0", "0 0 * * mon-fri", "24h"), during("0", "0 0 29 2 *", "1h"))),
	)

	DescribeTable("finds", func(manifest string, want ...string) {
		findings := lint(manifest)
		Expect(codes(findings)).To(Equal(want))
		Expect(findings).To(HaveEach(And(HaveField("NodePool", "web"), HaveField("Severity", BeElementOf("error", "warning")), HaveField("Fix", Not(BeEmpty())))))
	},
		Entry("a schedule that does not parse", pool(during("0", "0 0 * * sat-sun", "24h")), "InvalidBudget[0]"),
		Entry("a count that does not parse", pool(tenth, `{nodes: "99999999999999999999"}`), "InvalidBudget[1]"),
		Entry("a schedule read as an allow-window", pool(during("1", "0 2 * * sun", "2h")), "UnlimitedOutsideWindow[0]"),
		Entry("a freeze without a limit beside it", pool(during("0", "0 9 * * *", "8h")), "UnlimitedOutsideWindow[0]"),
		Entry("a gap of one minute", pool(during("1", "0 0 * * *", "12h"), during("0", "0 12 * * *", "11h59m")), "UnlimitedOutsideWindow[0]"),
		Entry("a gap only on leap days", pool(during("1", "0 0 1 1 *", "8760h")), "UnlimitedOutsideWindow[0]"),
		Entry("an empty list", pool(), "NoBudget"),
		Entry("a forgotten reason", pool(`{nodes: "1", reasons: [Drifted, Empty]}`), "NoBudget"),
		Entry("a later budget meant to win", pool(tenth, during("30%", "0 21 * * *", "5h")), "ShadowedBudget[1]"),
		Entry("a percentage beside one node", pool(tenth, `{nodes: "1"}`), "ShadowedBudget[0]"),
		Entry("only the later of two equal budgets", pool(tenth, tenth), "ShadowedBudget[1]"),
		Entry("a shadow that two sizes cast together", pool(`{nodes: 50%}`, `{nodes: "2"}`, `{nodes: 40%}`), "ShadowedBudget[2]"),
		Entry("a shadow that two windows cast together", pool(`{nodes: "9"}`, during("1", "0 0 * * *", "12h"), during("2", "0 12 * * *", "12h")), "ShadowedBudget[0]"),
		Entry("a freeze with a window meant to lift it", pool(`{nodes: "0"}`, during("10%", "0 2 * * *", "2h")), "AlwaysBlocked[0]", "ShadowedBudget[1]"),
		Entry("freezes that leave no gap", pool(during("0", "0 * * * *", "1h")), "AlwaysBlocked[0]"),
		Entry("a date that never comes", pool(tenth, during("1", "0 0 30 2 *", "1h")), "ScheduleNeverFires[1]", "ShadowedBudget[0]"),
		Entry("a zero duration", pool(tenth, during("0", "0 9 * * *", "0m")), "ZeroDuration[1]"),
		Entry("empty reasons", pool(tenth, `{nodes: "0", reasons: []}`), "EmptyReasons[1]"),
		Entry("a count that wraps", pool(`{nodes: "4294967296"}`), "CountWraps[0]", "AlwaysBlocked[0]"),
	)

	It("says when a gap first opens", func() {
		Expect(lint(pool(during("1", "0 8 * * *", "4h30m")))[0].Message).To(HaveSuffix("first at Mon 2026-03-02 12:30 UTC."))
	})

	DescribeTable("mends a weekday range", func(broken, mended string) {
		Expect(lint(pool(during("0", "0 0 * * "+broken, "1h")))[0].Fix).To(HaveSuffix(`Write "0 0 * * ` + mended + `".`))
	}, Entry(nil, "sat-sun", "sat,sun"), Entry(nil, "FRI-SUN", "fri-sat,sun"), Entry(nil, "1-7", "1-6,0"), Entry(nil, "7", "0"))

	It("lets an annotation suppress a code, and warns of one that it does not know", func() {
		manifest := strings.Replace(pool(`{nodes: "0"}`, tenth), "  name:", "  annotations: {disruption-status/lint-ignore: 'AlwaysBlocked, Shadowed'}\n  name:", 1)
		Expect(codes(lint(manifest))).To(Equal([]string{"ShadowedBudget[1]"}))
		Expect(run(manifest, "lint", "-f", "-").err).To(ContainSubstring(`"Shadowed"`))
	})

	It("calls budgets shadowed only if Karpenter's library gives the same limits without them", func() {
		d := newDice()
		for checked := 0; checked < 40; {
			budgets := d.budgets()
			findings := codes(lint(pool(budgets...)))
			kept := lo.Reject(budgets, func(_ string, i int) bool { return slices.Contains(findings, fmt.Sprintf("ShadowedBudget[%d]", i)) })
			if len(kept) == len(budgets) {
				continue
			}
			checked++
			with, without := karpenter(pool(budgets...)), karpenter(pool(kept...))
			for range 1000 {
				at, nodes, reason := time.Date(2026, 4, 1, 0, d.IntN(365*24*60), 0, 0, time.UTC), 1+d.IntN(1<<d.IntN(12)), d.pick(allReasons...)
				Expect(without(at, nodes, reason)).To(Equal(with(at, nodes, reason)), "%v", budgets)
			}
		}
	})
})
