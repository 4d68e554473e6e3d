package plugin_test

import (
	"math"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
)

type timeline struct {
	From, To time.Time
	Items    []struct {
		Reasons []struct {
			Reason  string
			Periods []struct {
				Start, End time.Time
				Mode       string
				Limit      *int
			}
		}
	}
}

var _ = Describe("timeline", func() {
	It("agrees with Karpenter's library minute by minute", func() {
		d := newDice()
		for range 6 * *rounds {
			manifest, nodes := pool(d.budgets()...), 1+d.IntN(200)
			from := time.Date(2026, 1, 1, 0, d.IntN(3*365*24*60), 0, 0, time.UTC)
			report := decode[timeline](run(manifest, "timeline", "-f", "-", "-o", "json", "--nodes", strconv.Itoa(nodes),
				"--from", from.Format(time.RFC3339), "--timezone", d.pick("UTC", "Europe/Berlin", "Asia/Kathmandu")))
			limitAt := karpenter(manifest)
			Expect(report.Items[0].Reasons).To(HaveLen(3))
			Expect(report.To.Sub(from)).To(BeNumerically("~", 7*24*time.Hour, time.Hour))
			for _, track := range report.Items[0].Reasons {
				at := from
				for _, period := range track.Periods {
					limit := lo.FromPtrOr(period.Limit, math.MaxInt32)
					Expect(period.Start).To(BeTemporally("==", at))
					Expect(period.Mode).To(Equal(lo.If(limit == 0, "Frozen").ElseIf(period.Limit == nil, "Unlimited").Else("Limited")))
					for ; at.Before(period.End); at = at.Add(time.Minute) {
						if want := limitAt(at, nodes, track.Reason); want != limit {
							Expect(limit).To(Equal(want), "%s at %s with %d nodes:\n%s", track.Reason, at, nodes, manifest)
						}
					}
				}
				Expect(at).To(BeTemporally("==", report.To))
			}
		}
	})

	It("draws each limit, shows a short opening and lists the exact edges", func() {
		manifest := pool(`{nodes: "0", schedule: "0 0 * * *", duration: 6h}`, `{nodes: "0", schedule: "10 6 * * *", duration: 5h50m}`,
			`{nodes: "12", schedule: "0 12 * * *", duration: 3h}`, `{nodes: "3", schedule: "0 15 * * *", duration: 3h}`)
		Expect(run(manifest, "timeline", "-f", "-", "--from", "2026-03-02", "--days", "1").prose()).To(And(
			ContainSubstring("Mon 03-02 |............/...........aaaaaa333333UUUUUUUUUUUU|"),
			ContainSubstring("[a] 12 at a time"),
			ContainSubstring("Mon 2026-03-02 06:00 UTC 10m unlimited no active budget Mon 2026-03-02 06:10 UTC 5h50m frozen budgets[1]"),
		))
	})

	It("leaves blank the hour that the clocks skip, and moves the edges with them", func() {
		o := run(pool(`{nodes: "1"}`, `{nodes: "0", schedule: "0 5 * * *", duration: 1h}`), "timeline", "-f", "-", "--from", "2026-03-28", "--days", "2", "--timezone", "Europe/Berlin")
		Expect(o.out).To(And(ContainSubstring("Sat 03-28 |111111111111..1111"), ContainSubstring("Sun 03-29 |1111  11111111..11")))
	})

	It("joins the weeks of a long timeline, and writes the same as YAML", func() {
		manifest := pool(`{nodes: "1"}`, during("0", "0 0 1 4 *", "500h"))
		args := []string{"timeline", "-f", "-", "--from", "2026-03-02", "--days", "90", "-o"}
		asJSON := run(manifest, append(args, "json")...)
		Expect(decode[timeline](asJSON).Items[0].Reasons[0].Periods).To(HaveExactElements(
			HaveField("Mode", "Limited"), HaveField("End", BeTemporally("==", time.Date(2026, 4, 21, 20, 0, 0, 0, time.UTC))), HaveField("Mode", "Limited")))
		Expect(run(manifest, append(args, "yaml")...).out).To(MatchYAML(asJSON.out))
	})

	It("cuts the list of edges of a dense schedule short", func() {
		o := run(pool(`{nodes: "0", schedule: "*/2 * * * *", duration: 1m}`), "timeline", "-f", "-", "--from", "2026-03-02")
		Expect(o.out).To(ContainSubstring("and 10030 more"))
		Expect(strings.Count(o.out, "\n")).To(BeNumerically("<", 80))
	})
})
