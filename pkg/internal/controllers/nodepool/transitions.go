package nodepool

import (
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Transition is an event that has yet to be addressed and dated.
type Transition struct {
	Type, Reason, Message string
}

// Transitions are those that the write made, given the version that it stored. They go by what was stored
// before, not by memory, so that a restart repeats no event.
func (u Update) Transitions(written *snapshot.Pool) (found []Transition) {
	// A write that changed nothing moved nothing, whatever our view of the pool suggested.
	if written.ResourceVersion == u.Pool.ResourceVersion {
		return nil
	}
	if shows(written, u.State.Budgets().Condition) {
		found = u.budgetTransitions()
	}
	if shows(written, u.State.RolledOut) {
		for _, event := range u.State.RolloutEvents(u.Pool) {
			found = append(found, Transition(event))
		}
	}
	return found
}

// shows is false if an admission webhook has dropped the condition, or changed its meaning.
func shows(pool *snapshot.Pool, wanted metav1.Condition) bool {
	stored := pool.Status.Condition(wanted.Type)
	return stored != nil && stored.Status == wanted.Status && stored.Reason == wanted.Reason
}

func (u Update) budgetTransitions() (found []Transition) {
	const invalid = string(v1.StateInvalidBudget)
	isBlocked := func(v budget.Verdict, _ int) bool { return v.Blocked }
	before, budgets := lo.FromPtr(u.Pool.Status.Condition(v1.ConditionTypeDisruptionBlocked)), u.State.Budgets()
	if budgets.Condition.Reason == invalid && before.Reason != invalid {
		found = append(found, Transition{corev1.EventTypeWarning, v1.EventInvalidBudget, budget.Sentences(lo.Filter(budgets.Verdicts, isBlocked))})
	}
	blocked, unblocked := lo.FilterReject(u.flipped(before), isBlocked)
	if len(blocked) > 0 {
		eventType := corev1.EventTypeNormal
		if slices.ContainsFunc(blocked, isFault) {
			eventType = corev1.EventTypeWarning
		}
		found = append(found, Transition{eventType, v1.EventZeroDisruptionsAllowed, budget.Sentences(blocked)})
	}
	if len(unblocked) > 0 {
		found = append(found, Transition{corev1.EventTypeNormal, v1.EventDisruptionUnblocked, budget.Sentences(unblocked)})
	}
	return found
}

func isFault(v budget.Verdict) bool {
	return v.State == v1.StateInvalidBudget || v.State == v1.StateNodesNotReady
}

// flipped returns the verdicts of the reasons that became blocked or stopped being so.
func (u Update) flipped(before metav1.Condition) []budget.Verdict {
	field := u.Served.Owned(u.Pool.Status.Disruption)
	isBlocked := u.State.Budgets().Condition.Status == metav1.ConditionTrue
	return lo.Filter(u.State.Budgets().Verdicts, func(v budget.Verdict, _ int) bool {
		switch {
		case before.Status != metav1.ConditionTrue:
			return v.Blocked
		case field == nil:
			// The condition does not tell which reasons were blocked, only when none is any more.
			return !isBlocked && v.State != v1.StateDisabled
		default:
			return v.Blocked != slices.ContainsFunc(field.Reasons, func(r v1.ReasonStatus) bool { return r.Reason == v.Reason && r.Blocked })
		}
	})
}
