package budget_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"k8s.io/klog/v2"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

var _ = Describe("on random budgets, sizes and times, the model", func() {
	const trials = 250
	untilPhrase := regexp.MustCompile(` until (\d{4}-[-0-9T:]+Z)`)

	// forEachTrial hands over our verdict on a random case, and Karpenter's library set up for the same.
	forEachTrial := func(check func(t trial, verdict budget.Verdict, karpenter referee)) {
		GinkgoHelper()
		// Karpenter logs a stack trace whenever it reads a count that wraps.
		klog.SetLogger(logr.Discard())
		DeferCleanup(klog.ClearLogger)
		random := dice{rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), uint64(CurrentSpecReport().LineNumber())))}
		for range trials {
			t := random.trial()
			err := InterceptGomegaFailure(func() { check(t, t.verdict(), newReferee(t)) })
			Expect(err).NotTo(HaveOccurred(), "with -ginkgo.seed=%d, on %s", GinkgoRandomSeed(), t)
		}
	}

	It("has Karpenter's limit and allowance, and names the budget behind them", func() {
		forEachTrial(func(t trial, verdict budget.Verdict, karpenter referee) {
			Expect(rulingOf(verdict.ReasonStatus)).To(Equal(karpenter.at(t.Now)))
			Expect(verdict.BudgetIndex).To(Equal(karpenter.budgetAt(t.Now)))
			if verdict.Limit != nil {
				Expect(verdict.Allowed).To(BeEquivalentTo(max(0, karpenter.at(t.Now).Limit-karpenter.used)))
			}
		})
	})

	It("gives as nextChangeTime the first instant at which Karpenter rules otherwise", func() {
		forEachTrial(func(t trial, verdict budget.Verdict, karpenter referee) {
			present := karpenter.at(t.Now)
			karpenter.expectFirst(lo.FromPtr(verdict.NextChangeTime).Time, func(r ruling) bool { return r != present })
		})
	})

	It(`says "until" of the first instant at which Karpenter lets a blocked reason go, and of no other`, func() {
		forEachTrial(func(_ trial, verdict budget.Verdict, karpenter referee) {
			var said time.Time
			if match := untilPhrase.FindStringSubmatch(verdict.Why); match != nil {
				said = lo.Must(time.Parse(time.RFC3339, match[1]))
			}
			Expect(said).To(BeTemporally("==", verdict.UnblockTime), verdict.Why)
			if verdict.Blocked {
				karpenter.expectFirst(said, func(r ruling) bool { return !r.Blocked })
			} else {
				Expect(said).To(BeZero())
			}
		})
	})

	It("keeps a result for no longer than Karpenter rules by the same budget", func() {
		forEachTrial(func(t trial, verdict budget.Verdict, karpenter referee) {
			result := t.policy().Evaluate(&t.Tally, t.Now)
			for _, at := range karpenter.probes(t.Now.Add(48 * time.Hour)) {
				if result.HoldsAt(at) {
					Expect(karpenter.budgetAt(at)).To(Equal(verdict.BudgetIndex), "at %s", at)
				}
			}
		})
	})

	It("divides a week into periods through each of which Karpenter rules the same", func() {
		forEachTrial(func(t trial, _ budget.Verdict, karpenter referee) {
			end := t.Now.Add(7 * 24 * time.Hour)
			periods := t.policy().Periods(t.Reason, &t.Tally, t.Now, end)
			Expect(periods[0].Start).To(BeTemporally("==", t.Now))
			for _, at := range karpenter.probes(end.Add(-time.Nanosecond)) {
				period, _ := lo.Find(periods, func(p budget.Period) bool { return at.Before(p.End) })
				Expect(rulingOf(period.Status)).To(Equal(karpenter.at(at)), "at %s", at)
			}
		})
	})
})

// dice makes cases that the NodePool CRD admits, with a taste for the odd.
type dice struct{ *rand.Rand }

func (d dice) oneOf(options ...string) string { return options[d.IntN(len(options))] }

func (d dice) trial() trial {
	t := trial{Reason: d.reason(), Now: d.instant()}
	for range d.IntN(6) {
		t.Budgets = append(t.Budgets, d.budget())
	}
	t.Tally.Nodes = d.Int32N([]int32{2, 12, 12, 120, 5000}[d.IntN(5)])
	t.Tally.Disrupting = d.Int32N(min(t.Tally.Nodes, 4) + 1)
	t.Tally.NotReady = d.Int32N(min(t.Tally.Nodes-t.Tally.Disrupting, 4) + 1)
	return t
}

func (d dice) reason() v1.Reason {
	return v1.Reason(d.oneOf("Drifted", "Empty", "Underutilized", "Unhealthy"))
}

// instant is often on or next to a round time, where windows open and close, and is in any zone.
func (d dice) instant() time.Time {
	at := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(d.Int64N(int64(8 * budget.Horizon))))
	if grain := []time.Duration{0, time.Minute, time.Hour, 24 * time.Hour}[d.IntN(4)]; grain > 0 {
		at = at.Truncate(grain).Add(time.Duration(d.IntN(3) - 1))
	}
	return at.In(time.FixedZone("", (d.IntN(49)-24)*30*60))
}

func (d dice) budget() snapshot.Budget {
	budget := snapshot.Budget{Nodes: d.size()}
	if d.IntN(3) == 0 {
		budget.Reasons = lo.Times(d.IntN(4), func(int) v1.Reason { return d.reason() })
	}
	if d.IntN(5) > 0 {
		budget.Schedule, budget.Duration = new(d.schedule()), new(d.duration())
	}
	return budget
}

func (d dice) size() string {
	if d.IntN(12) == 0 {
		return d.oneOf("007", "00%", "100%", "2147483647", "2147483648", "4294967296", "4294967298", "99999999999999999999")
	}
	return d.oneOf("0", "0%", fmt.Sprint(d.IntN(8)), fmt.Sprint(d.IntN(30)), fmt.Sprint(d.IntN(101), "%"), "10%")
}

func (d dice) duration() string {
	if d.IntN(8) == 0 {
		return d.oneOf("0m", "0h0s", "1m", "24h", "23h59m", "24h1m0s", "168h", "8760h", "8784h", "35040h", "2562047h")
	}
	return d.oneOf(fmt.Sprint(d.IntN(90), "m"), fmt.Sprint(d.IntN(24), "h"), fmt.Sprint(d.IntN(72), "h", d.IntN(60), "m"), fmt.Sprint(d.IntN(900), "h"))
}

func (d dice) schedule() string {
	switch d.IntN(40) {
	case 0:
		return d.oneOf("0 0 * * sat-sun", "0 0 * * 1-7", "CRON_TZ=Asia/Tokyo 0 9 * * *", "0 0 9 * * *", "60 * * * *", "*/0 * * * *", "@dailyish")
	case 1, 2:
		return d.oneOf("0 0 30 2 *", "0 0 31 4,jun *", "0 0 29 2 *", "0 0 31 2 mon", "0 0 , 2 *", "0 0 , * fri", "59 23 31 12 *", "@every 90m    ")
	case 3, 4, 5:
		return d.oneOf("@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly", "* * * * *", " 0\t9  * * MON-Fri ")
	}
	return strings.Join([]string{d.field(0, 59, 1), d.field(0, 23, 2), d.field(1, 31, 7), d.field(1, 12, 8), d.field(0, 6, 5)}, " ")
}

// field is a cron field from low to high that is a wildcard so many times in ten.
func (d dice) field(low, high, wildInTen int) string {
	if d.IntN(10) < wildInTen {
		return d.oneOf("*", "*", "?", "*/1")
	}
	a, b, step := low+d.IntN(high-low+1), low+d.IntN(high-low+1), 1+d.IntN(high)
	span := fmt.Sprint(min(a, b), "-", max(a, b))
	return d.oneOf(fmt.Sprint(low), fmt.Sprint(high), fmt.Sprint(a), fmt.Sprint(a, ",", b), span, fmt.Sprint(span, "/", step), fmt.Sprint("*/", step), fmt.Sprint(a, "/", step))
}
