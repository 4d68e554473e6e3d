package invariants

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

const (
	countsAddUp        = "the counts add up"
	conditionFollows   = "the condition follows from the fields"
	rolloutAddsUp      = "the rollout and the holds add up"
	rolledOutFollows   = "RolledOut follows from the rollout"
	rolloutMovesOn     = "a rollout keeps its start, and what it has replaced"
	generationRises    = "observedGeneration never goes back"
	generationIsOwn    = "a write of ours is computed from the generation that it lands on"
	transitionIsReal   = "lastTransitionTime moves only with the status"
	othersAreLeft      = "no write of ours changes anything that is Karpenter's"
	writesHaveAnEffect = "no write of ours changes nothing"
)

// broken returns the rules that a version breaks. before is the version just before it, if that is known.
func broken(before, after *version) []string {
	isOurs := before != nil && authorOf(before, after) == us
	holds := map[string]bool{}
	if isOurs {
		holds[othersAreLeft] = equality.Semantic.DeepEqual(before.rest, after.rest)
		holds[generationIsOwn] = after.condition == nil || after.condition.ObservedGeneration == after.Generation
	}
	if condition := after.condition; condition != nil && (isOurs || !after.isShared()) {
		if after.field != nil {
			holds[countsAddUp] = addsUp(after.field)
			holds[conditionFollows] = follows(condition, after.field)
		}
		if after.rollout() != nil {
			holds[rolloutAddsUp] = rolloutIsSound(after.field)
			holds[rolledOutFollows] = followsRollout(after.rolledOut, after.field)
			holds[rolloutMovesOn] = before == nil || movesOn(before.rollout(), after.rollout())
		}
		if before != nil && before.condition != nil {
			holds[generationRises] = condition.ObservedGeneration >= min(before.condition.ObservedGeneration, before.Generation)
			holds[transitionIsReal] = keepsTime(before.condition, condition) && keepsTime(before.rolledOut, after.rolledOut)
		}
	}
	return lo.Keys(lo.OmitByValues(holds, []bool{true}))
}

func keepsTime(before, after *metav1.Condition) bool {
	return before == nil || after == nil || before.Status != after.Status || before.LastTransitionTime.Equal(&after.LastTransitionTime)
}

func addsUp(s *v1.DisruptionStatus) bool {
	enabled := lo.Reject(s.Reasons, func(r v1.ReasonStatus, _ int) bool { return r.State == v1.StateDisabled })
	blocked := lo.FilterMap(s.Reasons, func(r v1.ReasonStatus, _ int) (string, bool) { return string(r.Reason), r.Blocked })
	summary := cmp.Or(strings.Join(blocked, ","), "None")
	if len(blocked) == len(enabled) {
		summary = "All"
	}
	changes := lo.FilterMap(s.Reasons, func(r v1.ReasonStatus, _ int) (int64, bool) {
		return lo.FromPtr(r.NextChangeTime).Unix(), r.NextChangeTime != nil
	})
	listedNotReady := lo.CountBy(s.NodeClaims, func(c v1.NodeClaimStatus) bool { return c.Cause == v1.CauseNotReady })
	const maxListed = 20

	return min(s.Disrupting, s.NotReady, s.Drifted) >= 0 && max(s.Disrupting+s.NotReady, s.Drifted) <= s.Nodes &&
		len(s.NodeClaims) == int(min(s.Disrupting+s.NotReady, maxListed)) &&
		len(s.NodeClaims)-listedNotReady == int(min(s.Disrupting, maxListed)) &&
		lo.EveryBy(s.Reasons, func(r v1.ReasonStatus) bool { return reasonAddsUp(r, s) }) &&
		s.Allowed == lo.Min(lo.Map(enabled, func(r v1.ReasonStatus, _ int) int32 { return r.Allowed })) &&
		s.BlockedSummary == summary &&
		(s.NextChangeTime == nil && len(changes) == 0 || s.NextChangeTime != nil && s.NextChangeTime.Unix() == lo.Min(changes))
}

func reasonAddsUp(r v1.ReasonStatus, s *v1.DisruptionStatus) bool {
	if r.Limit == nil {
		return !r.Blocked && r.BudgetIndex == nil &&
			(r.State == v1.StateDisabled && r.Allowed == 0 || r.State == v1.StateUnlimited && r.Allowed == s.Nodes-s.Disrupting)
	}
	limit, notReady := *r.Limit, s.NotReady
	if r.Reason == v1.ReasonUnhealthy {
		notReady = 0
	}
	stateFits := map[v1.State]bool{
		v1.StateInvalidBudget:   r.Blocked && limit == 0,
		v1.StateZeroBudget:      r.Blocked && limit == 0,
		v1.StateNoNodes:         !r.Blocked && s.Nodes == 0,
		v1.StateNodesNotReady:   r.Blocked && notReady >= limit,
		v1.StateBudgetExhausted: r.Blocked && notReady < limit && r.Allowed == 0,
		v1.StateBudgetAvailable: !r.Blocked && r.Allowed > 0,
	}
	return stateFits[r.State] && r.BudgetIndex != nil && r.Allowed == max(0, limit-s.Disrupting-notReady)
}

func follows(condition *metav1.Condition, s *v1.DisruptionStatus) bool {
	foremost, _ := lo.Find([]v1.State{
		v1.StateInvalidBudget, v1.StateNodesNotReady, v1.StateBudgetExhausted, v1.StateZeroBudget,
		v1.StateUnlimited, v1.StateNoNodes, v1.StateBudgetAvailable,
	}, func(state v1.State) bool {
		return slices.ContainsFunc(s.Reasons, func(r v1.ReasonStatus) bool { return r.State == state })
	})
	reason := string(foremost)
	if foremost == v1.StateUnlimited && slices.ContainsFunc(s.Reasons, func(r v1.ReasonStatus) bool { return r.Limit != nil }) {
		reason = v1.ConditionReasonPartlyUnlimited
	}
	isBlocked := slices.ContainsFunc(s.Reasons, func(r v1.ReasonStatus) bool { return r.Blocked })
	return condition.Status != metav1.ConditionUnknown && isBlocked == (condition.Status == metav1.ConditionTrue) &&
		condition.Reason == reason && condition.ObservedGeneration == s.ObservedGeneration
}
