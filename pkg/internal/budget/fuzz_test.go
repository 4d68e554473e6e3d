package budget_test

import (
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"k8s.io/klog/v2"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// FuzzBudget checks that any text gives a short, printable message and, if the CRD admits that text,
// Karpenter's ruling, now and on both sides of the next change.
func FuzzBudget(f *testing.F) {
	admittedNodes := regexp.MustCompile(`^((100|[0-9]{1,2})%|[0-9]+)$`)
	admittedDuration := regexp.MustCompile(`^([0-9]+[hm]|[0-9]+h[0-9]+m)(0s)?$`)
	klog.SetLogger(logr.Discard())
	f.Cleanup(klog.ClearLogger)

	f.Add("10%", "", "", uint16(20), uint32(0))
	f.Add("0", "0 9 * * mon-fri", "8h", uint16(20), uint32(1772445600))
	f.Add("4294967296", "*/7 1-5,23 29 feb ?", "100h30m0s", uint16(0), uint32(1835400000))
	f.Add("99999999999999999999", "@weekly", "1m", uint16(3), uint32(1772445600))
	f.Add("0%", ", * * * *", "0m", uint16(1), uint32(1772445600))
	f.Add("1", "@every 1h    ", "2562047h", uint16(1), uint32(1772445600))
	f.Add("-5%", "0 0 * * \x1b[2J%s", "9999999h", uint16(1), uint32(1))
	f.Add("0", "@daily", "-90s", uint16(1), uint32(1))
	f.Add("0", strings.Repeat("1,", 5000)+"1 * * * *", "59m", uint16(1), uint32(90))

	f.Fuzz(func(t *testing.T, nodes, schedule, duration string, size uint16, second uint32) {
		g := NewWithT(t)
		tried := snapshot.Budget{Nodes: nodes, Schedule: lo.EmptyableToPtr(schedule), Duration: lo.EmptyableToPtr(duration)}
		question := trial{
			Budgets: []snapshot.Budget{tried},
			Tally:   budget.Tally{Nodes: int32(size), Disrupting: min(int32(size), 1)},
			Reason:  v1.ReasonDrifted,
			// Times end in 2090, before Karpenter's five-year search for a leap day runs into 2100.
			Now: time.Unix(int64(second)%(120*365*24*60*60), 0),
		}
		verdict := question.verdict()
		g.Expect(utf8.ValidString(verdict.Why) && !strings.ContainsFunc(verdict.Why, unicode.IsControl)).To(BeTrue(), "%q", verdict.Why)
		g.Expect(len(verdict.Why)).To(BeNumerically("<", 4096))

		_, overflow := time.ParseDuration(duration)
		timed := schedule != "" && utf8.ValidString(schedule) && admittedDuration.MatchString(duration) && overflow == nil
		if !admittedNodes.MatchString(nodes) || !timed && schedule+duration != "" {
			return
		}
		karpenter, ours := newReferee(question), rulingOf(verdict.ReasonStatus)
		g.Expect(ours).To(Equal(karpenter.at(question.Now)))
		if change := verdict.NextChangeTime; change != nil {
			g.Expect(karpenter.at(change.Add(-time.Nanosecond))).To(Equal(ours))
			g.Expect(karpenter.at(change.Time)).NotTo(Equal(ours))
		}
	})
}
