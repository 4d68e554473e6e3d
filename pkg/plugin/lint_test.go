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
	Line                                   int
}

type lintReport struct {
	Findings           []finding
	Errors             []struct{ Origin, Message string }
	Skipped            []struct{ Origin, Why string }
	NodePools, Patches int
}

func lint(manifest string, args ...string) []finding {
	GinkgoHelper()
	o := run(manifest, append(args, "lint", "-f", "-", "--at", monday, "-o", "json")...)
	findings := decode[lintReport](o).Findings
	Expect(o.code).To(Equal(min(1, lo.CountBy(findings, func(f finding) bool { return f.Severity != "note" }))), o.err)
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

// lasting returns a pool with more fields in its template.
func lasting(fields string, budgets ...string) string {
	return strings.Replace(pool(budgets...), template(""), template(fields), 1)
}

var _ = Describe("lint", func() {
	const tenth = `{nodes: 10%}`

	DescribeTable("finds nothing in", func(manifest string) {
		o := run(manifest, "lint", "-f", "-", "-o", "json")
		Expect(o.out).To(ContainSubstring(`"findings": []`))
		Expect(o.code).To(BeZero())
	},
		Entry("the default", poolWith("{"+template("")+"}")),
		Entry("a percentage, a cap and freezes", pool(tenth, `{nodes: "5"}`, during("0", "0 9 * * mon-fri", "8h"), during("0", "0 0 24 12 *", "72h"))),
		Entry("windows that complement each other", pool(during("40%", "0 11 * * *", "15m"), during("0", "15 11 * * *", "23h45m"))),
		Entry("a stricter budget for one reason", pool(tenth, `{nodes: "1", reasons: [Drifted]}`)),
		Entry("no budget for disabled reasons", poolWith(`{`+template("")+`, disruption: {consolidateAfter: Never, budgets: [{reasons: [Drifted]}]}}`)),
		Entry("a budget for repair alone", pool(tenth, `{nodes: "1", reasons: [Unhealthy]}`)),
		Entry("a freeze that matters only when a leap day falls on a weekend", pool(tenth, during("0", "0 0 * * mon-fri", "24h"), during("0", "0 0 29 2 *", "1h"))),
		Entry("a range of hours, each frozen for an hour", pool(tenth, during("0", "0 8-16 * * mon-fri", "1h"))),
		Entry("a range of hours with some overlap", pool(tenth, during("0", "0 8-16 * * mon-fri", "2h"))),
		Entry("a range of minutes", pool(tenth, during("0", "* 8-16 * * mon-fri", "1m"))),
		Entry("hours with a step or in a list", pool(tenth, during("0", "0 */6 * * mon", "3h"), during("0", "0 8,20 * * tue", "4h"))),
		Entry("dates or weekdays alone", pool(tenth, during("0", "0 0 22-28 11 ?", "24h"), during("0", "0 0 * 12 thu", "24h"))),
		Entry("a static pool with room, or without a limit", poolWith("{replicas: 3, limits: {nodes: 4}}")+"---\n"+poolWith("{replicas: 3}")),
		Entry("a static pool that is scaled to nothing", poolWith("{replicas: 0, limits: {nodes: 0}}")),
		Entry("do-not-disrupt that is off", poolWith(`{template: {metadata: {annotations: {karpenter.sh/do-not-disrupt: "false"}}}}`)),
		Entry("nodes that outlive a freeze", lasting("expireAfter: 48h", tenth, during("0", "0 0 * * sat", "48h"))),
		Entry("short lives, where only consolidation is frozen",
			lasting("expireAfter: 1h", tenth, `{nodes: "0", reasons: [Underutilized], schedule: "0 0 * * sat", duration: 48h}`)),
		Entry("a grace period that fits the window", lasting("terminationGracePeriod: 3h", tenth, during("0", "0 5 * * *", "21h"))),
		Entry("a grace period without any freeze", lasting("terminationGracePeriod: 9000h", tenth)),
	)

	DescribeTable("finds", func(manifest string, want ...string) {
		findings := lint(manifest)
		Expect(codes(findings)).To(Equal(want))
		Expect(findings).To(HaveEach(And(HaveField("NodePool", "web"), HaveField("Severity", BeElementOf("error", "warning", "note")), HaveField("Fix", Not(BeEmpty())))))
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
		Entry("a static pool above its limit", poolWith(`{replicas: 3, limits: {nodes: "2"}}`), "StaticPoolAtLimit"),
		Entry("freezes that outlast nodes only together",
			lasting("expireAfter: 30h", tenth, during("0", "0 0 * * sat", "24h"), during("0", "0 0 * * sun", "24h")), "ExpiryDuringFreeze"),
		Entry("a yearly freeze that outlasts the default lifetime", pool(tenth, during("0", "0 0 15 11 *", "1200h")), "ExpiryDuringFreeze"),
		Entry("a fault in the budget of a patch", poolWith("{disruption: {budgets: ["+during("0", "0 0 * * 7", "1h")+"]}}"), "InvalidBudget[0]"),
		Entry("a later Karpenter's field in the spec", poolWith("{rolloutPolicy: {surge: 1}}"), "UnknownField"),
		Entry("one in a budget, beside the other findings", pool(`{nodes: "0", topologyKey: zone}`), "AlwaysBlocked[0]", "UnknownField"),
	)

	DescribeTable("says how long a restarting window lasts, as Karpenter's library has it", func(schedule, duration, until, end string) {
		manifest := pool(tenth, during("0", schedule, duration))
		Expect(lint(manifest)).To(ConsistOf(And(HaveField("Code", "WindowRestarts"), HaveField("Message", HaveSuffix("lasts until "+until+".")))))
		at := lo.Must(time.Parse(time.RFC3339, end))
		Expect(karpenter(manifest)(at.Add(-time.Minute), 10, "Drifted")).To(BeZero())
		Expect(karpenter(manifest)(at, 10, "Drifted")).To(Equal(1))
	},
		Entry(nil, "0 8-16 * * mon", "8h", "24:00 UTC", "2026-03-03T00:00:00Z"),
		Entry(nil, "30 9-11 * * *", "2h", "13:30 UTC", "2026-03-02T13:30:00Z"),
		Entry(nil, "0 22-23,0-5 * * *", "8h", "13:00 UTC", "2026-03-02T13:00:00Z"),
		Entry(nil, "* * * * mon", "24h", "23:59 UTC, 1 day later", "2026-03-03T23:59:00Z"),
	)

	It("counts the days of combined day fields as Karpenter's library does", func() {
		manifest := pool(tenth, during("0", "0 5 22-28 11 thu", "96h"))
		limitAt, frozen := karpenter(manifest), map[int]bool{}
		for at := time.Date(2026, 10, 1, 0, 0, 0, 0, time.UTC); at.Year() == 2026; at = at.Add(time.Hour) {
			if limitAt(at, 10, "Drifted") == 0 {
				frozen[at.YearDay()] = true
			}
		}
		Expect(lint(manifest)[0].Message).To(HaveSuffix("starts on 10 days, not on the 1 that would fit both, and freezes on %d days.", len(frozen)))
	})

	It("fails for a note only with --strict", func() {
		manifest := lasting("expireAfter: 1h", tenth, during("0", "0 0 * * sat", "48h"))
		Expect(run(manifest, "lint", "-f", "-").code).To(BeZero())
		Expect(run(manifest, "lint", "-f", "-", "--strict").code).To(Equal(1))
	})

	It("lets the annotation accept a new field that looks like a mistake", func() {
		manifest := pool(`{nodes: "1", timeZone: Europe/Berlin}`)
		Expect(run(manifest, "lint", "-f", "-").code).To(Equal(2))
		Expect(lint(strings.Replace(manifest, "  name:", "  annotations: {disruption-status/lint-ignore: UnknownField}\n  name:", 1))).To(BeEmpty())
	})

	DescribeTable("reports a progress deadline that would be ignored", func(value string, want ...string) {
		annotations := "  annotations: {disruption-status/progress-deadline: '" + value + "'}\n  name:"
		Expect(codes(lint(strings.Replace(pool(tenth), "  name:", annotations, 1)))).To(ConsistOf(want))
	},
		Entry(nil, "4d"), Entry(nil, "1h30m"), Entry(nil, "0"), Entry(nil, "${DEADLINE}"),
		Entry(nil, "4 days", "InvalidProgressDeadline"),
		Entry(nil, "30", "InvalidProgressDeadline"),
		Entry(nil, "-1h", "InvalidProgressDeadline"),
		Entry(nil, "", "InvalidProgressDeadline"),
	)

	It("checks the pools of a cluster", func() {
		w := newWorld()
		w.pool("pinned", `{template: {metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}}}}`)
		Expect(w.run("", "lint -o github").out).To(HavePrefix(`::warning title=TemplateDoNotDisrupt::NodePool "pinned": `))
	})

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
		for checked := 0; checked < 20; {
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
