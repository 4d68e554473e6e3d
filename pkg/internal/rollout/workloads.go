package rollout

import (
	"cmp"
	"fmt"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/survival"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// FollowsWorkloads reports whether moved pods can bear on a pool that has no outdated node.
func (in Input) FollowsWorkloads(now time.Time) bool {
	previous := in.Previous.Rollout
	isJudging := survival.IsJudging(cmp.Or(previous.Workloads, in.Survival.Status), now)
	return (isJudging || IsOpen(previous) || MayRestOnPods(in.RolledOut)) && !in.Pool.Deleting && !survival.IsOff(in.Pool)
}

// MayRestOnPods reports whether only moved pods may keep RolledOut from being True.
func MayRestOnPods(rolledOut metav1.Condition) bool {
	return rolledOut.Reason == v1.ConditionReasonAwaitingPods || rolledOut.Reason == string(v1.RolloutStalled)
}

// followWorkloads goes on for a while after a rollout has ended, and begins anew with the next.
func (s *step) followWorkloads(isOpen bool) {
	switch {
	case s.Pool.Deleting || survival.IsOff(s.Pool):
		s.Survival, s.status.Workloads = survival.State{}, nil
		return
	case !isOpen && !s.FollowsWorkloads(s.now):
		s.Survival = survival.State{}
		return
	case isOpen && !s.continues:
		s.Survival = survival.State{}
	}
	s.Survival = s.Survival.Step(survival.Input{
		Snapshot: s.Snapshot, Outdated: s.Outdated, Deadline: lo.Ternary(s.IsDeadlineAssumed, 0, s.Deadline),
		StartTime: s.earliestStart(), Replaced: s.status.Replaced, HasMissed: s.hasMissed,
		Stored: s.status.Workloads, StoredTime: timeOf(s.previous.LastUpdateTime), Recorded: s.Recorded,
		IsEdited: s.isTemplateEdited, HasEnded: !isOpen && !MayRestOnPods(s.RolledOut),
	}, s.now)
	s.status.Workloads = s.Survival.Status
}

// earliestStart goes by the objects too, since the rollout may have begun before anybody looked.
func (s *step) earliestStart() time.Time {
	start := budget.Earliest(s.now, timeOf(s.status.StartTime))
	if s.RolledOut.Status == metav1.ConditionFalse {
		start = budget.Earliest(start, s.RolledOut.LastTransitionTime.Time)
	}
	for _, outdated := range s.Outdated {
		start = budget.Earliest(start, outdated.Claim.DriftTime)
	}
	if s.status.StartTime == nil && len(s.Outdated) == 0 {
		for _, member := range s.Members {
			start = budget.Earliest(start, member.Claim.Created)
		}
	}
	return start
}

// hasFailed reports whether failing workloads stall the rollout. Where only the condition has told of a stall that
// nothing else could explain, it stands until they are known.
func (s *step) hasFailed() bool {
	cause := v1.HoldKind(s.previous.LastStallCause)
	mayHaveFailed := s.wasStalled() && !s.isEdited && (cause == "" || cause == v1.HoldPodsFailing)
	isUnknown := s.Survival.IsBehind && !s.Survival.IsKnown()
	return survival.HasFailed(s.status.Workloads) || isUnknown && mayHaveFailed && (s.isDone() || s.isFrozen())
}

// awaitsWorkloads reports whether the rollout cannot end although no node is outdated. One that has ended is not opened
// again for pods that cannot be read.
func (s *step) awaitsWorkloads() bool {
	isUnread := s.Survival.IsBehind && (IsOpen(s.previous) || MayRestOnPods(s.RolledOut))
	return isUnread || survival.IsAwaited(s.status.Workloads)
}

// awaitingPods is the zero value unless moved workloads have not recovered.
func (s *step) awaitingPods() unknown {
	status := s.status.Workloads
	if !survival.IsAwaited(status) {
		return unknown{}
	}
	names := lo.Map(status.Items, func(item v1.MovedWorkload, _ int) string {
		return words.Plain(survival.KeyOf(item).String())
	})
	verb := lo.Ternary(status.NotRecovered == 1, "has", "have")
	return unknown{v1.ConditionReasonAwaitingPods, fmt.Sprintf("No node is outdated, but %s %s not recovered: %s.",
		words.Count(status.NotRecovered, "moved workload"), verb, words.SomeOf(names, int(status.NotRecovered)))}
}

// describeWorkloads tells what is not well with those of a rollout that has ended.
func describeWorkloads(status *v1.MovedWorkloads, listed []v1.Hold) (sentences []string) {
	for _, hold := range listed {
		if hold.Kind == v1.HoldPodsFailing {
			sentences = append(sentences, hold.Message)
		}
	}
	if status != nil && status.Unchecked {
		sentences = append(sentences, "The moved pods were not checked.")
	}
	return sentences
}
