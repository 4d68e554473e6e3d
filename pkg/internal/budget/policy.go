package budget

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Policy is a pool's spec, parsed. It never changes, so it can be kept for as long as the spec.
type Policy struct {
	Spec       snapshot.Spec
	Generation int64
	Budgets    []*Budget
	// Reasons are those that the status lists, Disabled or not, in alphabetical order.
	Reasons []v1.Reason
}

// NewPolicy parses a spec. A budget that does not parse is a state of the pool, not an error.
func NewPolicy(spec snapshot.Spec, generation int64, budgetedRepair bool) *Policy {
	p := &Policy{
		Spec:       spec,
		Generation: generation,
		Reasons:    []v1.Reason{v1.ReasonDrifted, v1.ReasonEmpty, v1.ReasonUnderutilized},
	}
	// Only a Karpenter that can budget repair accepts the reason. Its feature gate shows on no object.
	namesRepair := lo.SomeBy(spec.Disruption.Budgets, func(b snapshot.Budget) bool {
		return slices.Contains(b.Reasons, v1.ReasonUnhealthy)
	})
	if budgetedRepair || namesRepair {
		p.Reasons = append(p.Reasons, v1.ReasonUnhealthy)
	}
	for i, budget := range spec.Disruption.Budgets {
		p.Budgets = append(p.Budgets, parseBudget(i, budget))
	}
	return p
}

// ranking lists the budgets that can govern a reason, strictest first: at any time, the first that
// is active governs. It ends with one that is always active, or with nil, which stands for no limit.
type ranking []*Budget

func (p *Policy) rank(reason v1.Reason, nodes int32) ranking {
	ranked := lo.Filter(p.Budgets, func(b *Budget, _ int) bool {
		return (b.Err != nil || b.Covers(reason)) && (b.Always || b.Window != nil)
	})
	strictness := make([]int32, len(p.Budgets))
	for _, b := range ranked {
		switch {
		case b.Err != nil:
			strictness[b.Index] = -2
		case b.IsZero():
			strictness[b.Index] = -1
		default:
			strictness[b.Index] = b.Limit(nodes)
		}
	}
	slices.SortStableFunc(ranked, func(a, b *Budget) int { return cmp.Compare(strictness[a.Index], strictness[b.Index]) })
	if last := slices.IndexFunc(ranked, func(b *Budget) bool { return b.Always }); last >= 0 {
		return ranked[:last+1]
	}
	return append(ranked, nil)
}

// placeAt returns the place in the ranking of the budget that governs at the given time.
func (r ranking) placeAt(at time.Time) int {
	return slices.IndexFunc(r, func(b *Budget) bool { return b == nil || b.ActiveAt(at) })
}
