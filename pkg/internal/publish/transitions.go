package publish

import (
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
)

// transition is an event that has yet to be addressed and dated.
type transition struct {
	reason, eventType, note string
}

// transitions compares with what was stored, not with memory, so that a restart repeats no event.
func transitions(update Update) []transition {
	var found []transition
	const invalid = string(v1.StateInvalidBudget)
	if after := update.Assessment.Budgets.Condition; after.Reason == invalid && lo.FromPtr(update.Pool.Status.Condition(v1.ConditionTypeDisruptionBlocked)).Reason != invalid {
		broken := lo.Filter(update.Assessment.Budgets.Verdicts, func(v budget.Verdict, _ int) bool { return v.Blocked })
		found = append(found, transition{v1.EventInvalidBudget, corev1.EventTypeWarning, budget.Sentences(broken)})
	}
	blocked, unblocked := lo.FilterReject(moved(update), func(v budget.Verdict, _ int) bool { return v.Blocked })
	if len(blocked) > 0 {
		isFault := slices.ContainsFunc(blocked, func(v budget.Verdict) bool {
			return v.State == v1.StateInvalidBudget || v.State == v1.StateNodesNotReady
		})
		eventType := lo.Ternary(isFault, corev1.EventTypeWarning, corev1.EventTypeNormal)
		found = append(found, transition{v1.EventZeroDisruptionsAllowed, eventType, budget.Sentences(blocked)})
	}
	if len(unblocked) > 0 {
		found = append(found, transition{v1.EventDisruptionUnblocked, corev1.EventTypeNormal, budget.Sentences(unblocked)})
	}
	for _, event := range update.Assessment.RolloutEvents {
		found = append(found, transition{event.Reason, event.Type, event.Message})
	}
	return found
}

// moved returns the verdicts of the reasons that became blocked or stopped being so.
func moved(update Update) []budget.Verdict {
	before, field := update.Pool.Status.Condition(v1.ConditionTypeDisruptionBlocked), update.storedField()
	wasBlocked := before != nil && before.Status == metav1.ConditionTrue
	isBlocked := update.Assessment.Budgets.Condition.Status == metav1.ConditionTrue
	return lo.Filter(update.Assessment.Budgets.Verdicts, func(v budget.Verdict, _ int) bool {
		switch {
		case !wasBlocked:
			return v.Blocked
		case field == nil:
			// The condition does not tell which reasons were blocked, only when none is any more.
			return !isBlocked && v.State != v1.StateDisabled
		default:
			return v.Blocked != slices.ContainsFunc(field.Reasons, func(r v1.ReasonStatus) bool { return r.Reason == v.Reason && r.Blocked })
		}
	})
}
