package invariants

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// maxNames bounds the drift reasons, and the objects of a hold.
const maxNames = 10

var unknownReasons = []string{
	v1.ConditionReasonAwaitingKarpenter, v1.ConditionReasonNodeClassNotReady, v1.ConditionReasonAwaitingPods,
}

func (v *version) rollout() *v1.RolloutStatus { return lo.FromPtr(v.field).Rollout }

func rolloutIsSound(s *v1.DisruptionStatus) bool {
	r := s.Rollout
	explained := lo.SumBy(r.DriftReasons, func(reason v1.DriftReason) int32 { return reason.Nodes })
	if min(int64(r.Outdated), int64(r.Replaced), r.SecondsAtLimit, r.SecondsWaiting, r.SecondsStalled) < 0 ||
		explained != r.Outdated && len(r.DriftReasons) < maxNames || !holdsAreSound(s.Holds) {
		return false
	}
	if r.State == v1.RolloutComplete {
		return r.Outdated == 0 && r.ProgressDeadlineTime == nil && r.EstimatedEndTime == nil
	}
	isZeroBudget := slices.ContainsFunc(s.Reasons, func(r v1.ReasonStatus) bool {
		return r.Reason == v1.ReasonDrifted && r.State == v1.StateZeroBudget
	})
	hasFailed := r.State == v1.RolloutStalled && r.LastStallCause == string(v1.HoldPodsFailing)
	return (r.Outdated > 0 || r.DriftChain != nil || hasFailed) && len(r.Changes) <= maxNames && r.EndTime == nil &&
		(r.StartTime == nil || strings.HasPrefix(r.Summary, fmt.Sprintf("%d/%d %s", r.Replaced, r.Replaced+r.Outdated, r.State))) &&
		(r.State != v1.RolloutWaiting || isZeroBudget && r.ProgressDeadlineTime == nil)
}

func holdsAreSound(holds []v1.Hold) bool {
	for i, hold := range holds {
		if hold.Kind == "" || len(hold.Objects) > maxNames || i > 0 && hold.Lasting && !holds[i-1].Lasting {
			return false
		}
	}
	return true
}

func followsRollout(condition *metav1.Condition, s *v1.DisruptionStatus) bool {
	switch {
	case condition == nil || condition.ObservedGeneration != s.ObservedGeneration:
		return false
	case s.Rollout.State != v1.RolloutComplete:
		return condition.Status == metav1.ConditionFalse && condition.Reason == string(s.Rollout.State)
	case slices.Contains(unknownReasons, condition.Reason):
		return condition.Status == metav1.ConditionUnknown
	default:
		moved := lo.FromPtr(s.Rollout.Workloads)
		return condition.Status == metav1.ConditionTrue && condition.Reason == string(v1.RolloutComplete) &&
			moved.NotRecovered <= moved.Tolerated
	}
}

// movesOn holds through a second edit, a revert, a restart and a change of leader.
func movesOn(before, after *v1.RolloutStatus) bool {
	if before == nil || before.State == v1.RolloutComplete {
		return true
	}
	return before.StartTime.Equal(after.StartTime) && after.Replaced >= before.Replaced
}
