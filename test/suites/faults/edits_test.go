package faults_test

import (
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/controller"
	"github.com/disruptionstatus/disruption-status/test/internal/faults"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

const sixtyEdits = "a controller gives sixty events for sixty edits between two regular passes"

// prepareSixtyEdits starts a controller, and returns the edits. Early passes are a second apart, so they take a
// minute, which they spend beside the trials.
func prepareSixtyEdits() func(Gomega) {
	w := emptyWorkload("flip")
	pool := w.web
	w.createMachine(pool, pool+"-0")
	w.createMachine(pool, pool+"-1")
	w.createPool(pool, `[{nodes: "50%"}]`)
	link := faults.NewLink(trialLabel+"="+w.name, pool)
	_, stop := suite.EmbedController(lo.Must(link.Connect(user.Config, nil)), controller.WithInterval(time.Hour))

	return func(g Gomega) {
		defer stop()
		expectCondition := func(status, reason string) {
			g.Eventually(func() fixtures.Pool { return lo.LastOrEmpty(link.Writes(pool)).Pool }).
				Should(HaveField("Condition().ObservedGeneration", w.generations[pool]))
			g.Expect(env.Pool(pool).Condition()).
				To(And(HaveField("Status", BeEquivalentTo(status)), HaveField("Reason", reason)))
		}
		expectCondition("False", "BudgetAvailable")
		var want []string
		for range 30 {
			w.setBudgets(pool, `[{nodes: "0"}]`)
			expectCondition("True", "ZeroBudget")
			w.setBudgets(pool, `[{nodes: "50%"}]`)
			expectCondition("False", "BudgetAvailable")
			want = append(want, v1.EventZeroDisruptionsAllowed, v1.EventDisruptionUnblocked)
		}
		g.Eventually(env.EventReasons).WithArguments(pool).Should(Equal(want))
	}
}
