package budget

import (
	"k8s.io/utils/ptr"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// statusUnder gives an enabled reason's status while the budget governs it; nil stands for no budget.
func statusUnder(budget *Budget, reason v1.Reason, tally *Tally) v1.ReasonStatus {
	if budget == nil {
		return v1.ReasonStatus{Reason: reason, State: v1.StateUnlimited, Allowed: tally.Nodes - tally.Disrupting}
	}
	limit, notReady := budget.Limit(tally.Nodes), tally.notReadyFor(reason)
	status := v1.ReasonStatus{
		Reason:      reason,
		Allowed:     max(0, limit-tally.Disrupting-notReady),
		Limit:       &limit,
		BudgetIndex: ptr.To(budget.Index),
	}
	switch {
	case budget.Err != nil:
		status.State, status.Blocked = v1.StateInvalidBudget, true
	case budget.IsZero():
		status.State, status.Blocked = v1.StateZeroBudget, true
	case tally.Nodes == 0:
		status.State = v1.StateNoNodes
	case notReady >= limit:
		status.State, status.Blocked = v1.StateNodesNotReady, true
	case status.Allowed == 0:
		status.State, status.Blocked = v1.StateBudgetExhausted, true
	default:
		status.State = v1.StateBudgetAvailable
	}
	return status
}

// notReadyFor is how many NotReady nodes count against the reason. Repair is how such nodes go away,
// so Karpenter does not charge it for them.
func (t *Tally) notReadyFor(reason v1.Reason) int32 {
	if reason == v1.ReasonUnhealthy {
		return 0
	}
	return t.NotReady
}

func sameLimitAndState(a, b v1.ReasonStatus) bool {
	return a.State == b.State && ptr.Equal(a.Limit, b.Limit)
}
