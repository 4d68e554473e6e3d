package plugin_test

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("freeze", func() {
	freeze := func(args string) outcome { return run("", strings.Fields("freeze "+args)...) }
	notes := func(o outcome) string { return strings.Join(strings.Fields(o.err), " ") }
	const holidays = "--from 2036-12-23 --to 2037-01-03 --timezone Europe/Berlin -o json"
	const frozen = `{nodes: "0", schedule: "0 23 22 12 *", duration: 288h}`

	It("freezes both dates in full, and says that cron will repeat it", func() {
		o := freeze(holidays)
		Expect(budgetsIn(o)).To(MatchYAML(`[{nodes: 10%}, ` + frozen + `]`))
		Expect(notes(o)).To(And(ContainSubstring("until Sun 2037-01-04 00:00 CET"), ContainSubstring("repeat this freeze each year")))
	})

	DescribeTable("covers all that was asked for", func(args, schedule, duration string) {
		Expect(budgetsIn(freeze(args + " -o json"))).To(MatchYAML("[{nodes: 10%}, " + during("0", schedule, duration) + "]"))
	},
		Entry("between two times", "--from 2026-12-23T18:00 --to 2026-12-24T08:30 --timezone Asia/Kolkata", "30 12 23 12 *", "14h30m"),
		Entry("with offsets and seconds", "--from 2026-12-23T18:00:30+01:00 --to 2026-12-23T18:00:30Z", "0 17 23 12 *", "1h1m"),
		Entry("up to a midnight that the clocks skip", "--from 2024-09-07 --to 2024-09-07 --timezone America/Santiago", "0 4 7 9 *", "24h"),
		Entry("in an hour that they repeat", "--from 2024-10-27T02:15 --to 2024-10-27T02:45 --timezone Europe/Berlin", "15 0 27 10 *", "1h30m"),
	)

	DescribeTable("warns", func(args, warning string) {
		Expect(notes(freeze(args + " -o json"))).To(ContainSubstring(warning))
	},
		Entry("of dates that have passed", "--from 2020-01-01 --to 2020-01-02", "These dates have passed"),
		Entry("of a leap day", "--from 2036-02-29 --to 2036-03-01", "each leap year"),
		Entry("of a turn before the year that was asked for", fmt.Sprintf("--from %d-06-01 --to %[1]d-06-02", time.Now().Year()+2), "it also freezes from"),
	)

	It("keeps the budgets of a pool, live or from a pipe", func() {
		w := newWorld()
		w.pool("web", `{disruption: {budgets: [{nodes: "4"}]}}`)
		Expect(budgetsIn(w.run("", "freeze web "+holidays))).To(MatchYAML(`[{nodes: "4"}, ` + frozen + `]`))
		patch := run("", "window", "--start=1am", "--end=2am").out
		Expect(budgetsIn(run(patch, strings.Fields("freeze -f - "+holidays)...))).To(
			MatchYAML(`[{nodes: 10%}, {nodes: "0", reasons: [Drifted], schedule: "0 2 * * *", duration: 23h}, ` + frozen + `]`))
	})

	DescribeTable("refuses", func(args, cause string) {
		Expect(freeze(args)).To(refusal(cause))
	},
		Entry("an end before the start", "--from 2036-12-23 --to 2036-01-03", "before it has begun"),
		Entry("a whole year", "--from 2037-01-01 --to 2037-12-31", "would never end"),
		Entry("a date that does not exist", "--from 2037-02-29 --to 2037-03-01", "is not a time"),
		Entry("an empty date", "--from= --to 2037-03-01", "the value is empty"),
		Entry("two freezes at once", "--from 2037-01-01 --to 2037-01-02 --from 2037-02-01 --to 2037-02-02", "given twice"),
	)
})
