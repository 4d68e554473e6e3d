package plugin_test

import (
	"encoding/json"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// windowed returns a pool with the budgets that window or freeze prints.
func windowed(o outcome) string {
	GinkgoHelper()
	Expect(o.code).To(BeZero(), o.err)
	return "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: web}\n" + o.out + "  " + template("") + "\n"
}

// budgetsIn returns the list that a command prints as JSON.
func budgetsIn(o outcome) json.RawMessage {
	GinkgoHelper()
	return decode[struct {
		Spec struct {
			Disruption struct{ Budgets json.RawMessage }
		}
	}](o).Spec.Disruption.Budgets
}

var _ = Describe("window", func() {
	window := func(args string) outcome { return run("", strings.Fields("window "+args)...) }
	const saturday = "--reasons Drifted --nodes 10% --days Saturday --start 02:00 --end 06:00 --timezone Europe/Berlin"

	It("freezes the rest of the week, and says what the change of clocks costs", func() {
		o := window(saturday + " -o json")
		Expect(o.out).To(MatchJSON(`{"spec": {"disruption": {"budgets": [{"nodes": "10%"}, {"nodes": "0", "reasons": ["Drifted"], "schedule": "0 4 * * sat", "duration": "165h"}]}}}`))
		Expect(strings.Join(strings.Fields(o.err), " ")).To(ContainSubstring("1h of its 4h a week is given up. It is open sat 02:00 to 05:00 in CET (UTC+01:00), and sat 03:00 to 06:00 in CEST"))
	})

	It("keeps the whole window with --widen", func() {
		Expect(window(saturday + " --widen").out).To(And(ContainSubstring(`"0 5 * * sat"`), ContainSubstring("163h")))
	})

	It("keeps the default for repair when asked", func() {
		Expect(window("--nodes 3 --start 1am --end 4am --budgeted-repair").out).To(ContainSubstring("reasons: [Empty, Underutilized, Unhealthy]"))
	})

	DescribeTable("refuses", func(args, cause string) {
		o := window(args)
		Expect(o.code).To(Equal(2))
		Expect(o.out).To(BeEmpty())
		Expect(o.err).To(ContainSubstring(cause))
	},
		Entry("a window of which nothing would be left", "--start 02:00 --end 03:00 --timezone Europe/Berlin", "nothing would be left"),
		Entry("equal ends", "--start 02:00 --end 02:00", "use 00:00 to 24:00"),
		Entry("a limit of nothing", "--start 02:00 --end 03:00 --nodes 0%", "would allow nothing"),
		Entry("a limit that wraps", "--start 02:00 --end 03:00 --nodes 4294967297", "more than Karpenter can count"),
		Entry("an unknown day", "--start 02:00 --end 03:00 --days s", "not a weekday"),
		Entry("no day", "--start 02:00 --end 03:00 --days=", "not a weekday"),
		Entry("no reason", "--start 02:00 --end 03:00 --reasons=", "use one of Drifted"),
		Entry("one of two windows of which nothing would be left", "--start 02:00 --end 03:00 --start 10:00 --end 14:00 --timezone CET", "daily 02:00"),
		Entry("a window without an end", "--start 02:00 --start 10:00 --end 12:00", "give each window its own"),
		Entry("days for only one of two windows", "--days sat --start 02:00 --end 03:00 --start 10:00 --end 12:00", "give each window its own"),
		Entry("flags that are not grouped by window", "--days sat --days sun --start 1am --end 2am --start 3am --end 4am", "give each window its own"),
		Entry("a limit for each window", "--start 1am --end 2am --nodes 1 --start 3am --end 4am --nodes 2", "given twice"),
		Entry("reasons for each window", "--reasons Empty --start 1am --end 2am --reasons Drifted --start 3am --end 4am", "give it once"),
		Entry("two pools", "-f testdata/pools.yaml --start 1am --end 2am", "name one of web and batch"),
		Entry("a window that the pool keeps frozen", "web -f testdata/pools.yaml --days mon --start 10am --end 11am", "--replace would lift that"),
		Entry("--replace without a pool", "--start 1am --end 2am --replace", "name one"),
	)

	It("writes two windows with different hours, which timeline and lint read from a pipe", func() {
		for _, format := range []string{"", " -o json", " -o yaml"} {
			patch := window("--days tue --start 10:00 --end 12:00 --days sat --start 02:00 --end 06:00" + format).out
			Expect(run(patch, "timeline", "-f", "-", "--from", monday).prose()).To(MatchRegexp(
				`Tue 2026-03-03 10:00 UTC 2h 10 at a time .* Tue 2026-03-03 12:00 UTC 3d14h frozen .* Sat 2026-03-07 02:00 UTC 4h 10 at a time`))
			Expect(run(patch, "lint", "-f", "-")).To(Equal(outcome{out: "No findings in 1 patch.\n"}))
		}
	})

	DescribeTable("takes other ways to name days", func(days, same string) {
		Expect(windowed(window("--start 1am --end 2am --days " + days))).To(Equal(windowed(window("--start 1am --end 2am --days " + same))))
	}, Entry(nil, "Weekdays", "mon-fri"), Entry(nil, "weekends", "sat,sun"), Entry(nil, "tue --days thu", "tue,thu"))

	Context("with a pool", func() {
		const (
			sunday  = "--days sun --start 02:00 --end 06:00 -o json"
			closed  = `{nodes: "0", reasons: [Drifted], schedule: "0 6 * * sun", duration: 164h}`
			holiday = `{nodes: "0", schedule: "0 0 24 12 *", duration: 72h}`
		)
		from := func(manifest, args string) outcome { return run(manifest, strings.Fields("window -f - "+args)...) }

		It("keeps the budgets of a file, and adds nothing twice", func() {
			once := from(pool(`{nodes: "30%"}`, holiday), sunday)
			Expect(budgetsIn(once)).To(MatchYAML(`[{nodes: "30%"}, ` + holiday + `, ` + closed + `]`))
			Expect(from(once.out, sunday).out).To(Equal(once.out))
		})

		It("keeps those of a live pool", func() {
			w := newWorld()
			w.pool("web", `{disruption: {budgets: [{nodes: "4"}]}}`)
			w.pool("other", "{}")
			Expect(budgetsIn(w.run("", "window web "+sunday))).To(MatchYAML(`[{nodes: "4"}, ` + closed + `]`))
		})

		It("adds a limit where the window would have none", func() {
			Expect(budgetsIn(from(pool(), sunday))).To(MatchYAML(`[{nodes: 10%, reasons: [Drifted]}, ` + closed + `]`))
		})

		It("says what the pool's own budgets take from the window", func() {
			o := from(pool(`{nodes: "2"}`, during("0", "0 5 * * *", "3h")), sunday+" --nodes 5")
			Expect(strings.Join(strings.Fields(o.err), " ")).To(And(
				ContainSubstring("1h a week of the window stays frozen by budgets[1]"), ContainSubstring("budgets[0] (2) still applies")))
		})

		It("moves a window with --replace, and leaves other reasons and dated freezes alone", func() {
			manifest := pool(`{nodes: "2"}`, holiday, `{nodes: "0", reasons: [Drifted, Empty], schedule: "0 6 * * sat", duration: 164h}`)
			Expect(budgetsIn(from(manifest, sunday+" --replace --nodes 5"))).To(MatchYAML(`[{nodes: "2", reasons: [Empty, Underutilized]}, ` + holiday +
				`, {nodes: "0", reasons: [Empty], schedule: "0 6 * * sat", duration: 164h}, {nodes: "5", reasons: [Drifted]}, ` + closed + `]`))
		})

		DescribeTable("refuses what it could not keep", func(manifest, cause string) {
			Expect(from(manifest, sunday)).To(refusal(cause))
		},
			Entry("the budgets behind a patch", poolWith("{weight: 1}"), "those to keep are unknown"),
			Entry("more budgets than the CRD allows", pool(slices.Repeat([]string{`{nodes: "1"}`}, 50)...), "at most 50"),
		)
	})
})

// refusal matches an outcome with nothing but an error.
func refusal(cause string) OmegaMatcher {
	return WithTransform(func(o outcome) []any { return []any{o.code, o.out, o.err} }, HaveExactElements(2, "", ContainSubstring(cause)))
}
