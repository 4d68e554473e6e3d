package budget_test

import (
	_ "embed"
	"encoding/json"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// The answers in this file come from Karpenter's NodePool.MustGetAllowedDisruptions, probed 40 days ahead.
//
//go:embed testdata/budget-cases.json
var budgetCases []byte

var _ = Describe("Karpenter's own answers", func() {
	var cases []struct {
		Shows   string
		Budgets []snapshot.Budget
		Nodes   int32
		At      time.Time
		Invalid bool
		Expect  map[v1.Reason]struct {
			Limit          *int32
			NextChangeTime *time.Time
		}
	}
	lo.Must0(json.Unmarshal(budgetCases, &cases))

	for _, c := range cases {
		It(c.Shows, func() {
			spec := snapshot.Spec{Disruption: snapshot.Disruption{ConsolidateAfter: lo.ToPtr("0s"), Budgets: c.Budgets}}
			result := budget.NewPolicy(spec, 1, false).Evaluate(&budget.Tally{Nodes: c.Nodes}, c.At)

			Expect(result.Status.Reasons).To(HaveLen(len(c.Expect)))
			for _, status := range result.Status.Reasons {
				want := c.Expect[status.Reason]
				Expect(status.Limit).To(Equal(want.Limit), "limit of %s", status.Reason)
				isInvalid := status.State == v1.StateInvalidBudget
				Expect(isInvalid).To(Equal(c.Invalid))
				switch {
				case want.NextChangeTime != nil:
					Expect(status.NextChangeTime).To(HaveField("Time", BeTemporally("==", *want.NextChangeTime)))
				case status.NextChangeTime != nil:
					Expect(status.NextChangeTime.Time).To(BeTemporally(">", c.At.AddDate(0, 0, 40)))
				}
			}
		})
	}
})
