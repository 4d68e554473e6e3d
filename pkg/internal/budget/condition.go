package budget

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// byUrgency orders the states by how much they call for an operator's attention.
var byUrgency = []v1.State{
	v1.StateInvalidBudget, v1.StateNodesNotReady, v1.StateBudgetExhausted, v1.StateZeroBudget,
	v1.StateUnlimited, v1.StateNoNodes, v1.StateBudgetAvailable, v1.StateDisabled,
}

func condition(result *Result) metav1.Condition {
	verdicts := slices.Clone(result.Verdicts)
	slices.SortStableFunc(verdicts, func(a, b Verdict) int {
		return slices.Index(byUrgency, a.State) - slices.Index(byUrgency, b.State)
	})
	foremost := verdicts[0]

	reason := string(foremost.State)
	if foremost.State == v1.StateUnlimited && slices.ContainsFunc(verdicts, func(v Verdict) bool { return v.Limit != nil }) {
		reason = v1.ConditionReasonPartlyUnlimited
	}
	message := Sentences(verdicts)
	if status := result.Status; status.Drifted > 0 {
		message += fmt.Sprintf(" %d of %s %s drifted.", status.Drifted, words.Count(status.Nodes, "node"), words.Is(status.Drifted))
	}
	isBlocked := metav1.ConditionFalse
	if foremost.Blocked {
		isBlocked = metav1.ConditionTrue
	}
	return metav1.Condition{
		Type:               v1.ConditionTypeDisruptionBlocked,
		Status:             isBlocked,
		ObservedGeneration: result.Status.ObservedGeneration,
		Reason:             reason,
		Message:            message,
	}
}
