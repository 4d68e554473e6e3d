package rollout

import (
	"fmt"
	"strings"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

const maxHoldsInMessage = 3

var sourceNames = map[snapshot.Source]string{
	snapshot.SourcePods: "pods", snapshot.SourcePDBs: "PodDisruptionBudgets", snapshot.SourceEvents: "Karpenter's events",
}

func summary(in Input, status *v1.RolloutStatus) string {
	if status.State == v1.RolloutComplete {
		if in.AwaitsKarpenter {
			return v1.ConditionReasonAwaitingKarpenter
		}
		return string(status.State)
	}
	text := fmt.Sprintf("%d/%d %s", status.Replaced, status.Replaced+status.Outdated, status.State)
	if status.StartTime == nil {
		text = fmt.Sprintf("%d left, %s", status.Outdated, status.State)
	}
	if status.State == v1.RolloutStalled && status.LastStallCause != "" {
		text += " (" + status.LastStallCause + ")"
	}
	return text
}

func condition(in Input, status *v1.RolloutStatus, listed []v1.Hold) metav1.Condition {
	c := metav1.Condition{Type: v1.ConditionTypeRolledOut, ObservedGeneration: in.Pool.Generation, Reason: string(status.State), Status: metav1.ConditionFalse}
	stored := in.Pool.Status.Condition(c.Type)
	isUnchanged := stored != nil && stored.Reason == c.Reason
	switch isComplete := status.State == v1.RolloutComplete; {
	case isComplete && in.AwaitsKarpenter:
		c.Status, c.Reason = metav1.ConditionUnknown, v1.ConditionReasonAwaitingKarpenter
		c.Message = "Only Karpenter can tell whether this template outdates any node. It has marked none, but has not seen the last edit for a minute yet."
	case isComplete && isUnchanged && status.EndTime == nil:
		// The stored message may be all that is left of the last rollout's record.
		c.Status, c.Message = metav1.ConditionTrue, stored.Message
	case isComplete:
		c.Status, c.Message = metav1.ConditionTrue, strings.TrimSpace("No node is outdated. "+record(status))
	case isUnchanged && in.HoldsArePending && !in.BudgetsChanged && !in.isEdited() && status.State == v1.RolloutStalled:
		c.Message = stored.Message
	default:
		c.Message = describe(in, status, listed)
	}
	return c
}

// describe says how far a rollout has come, what holds it and until when.
func describe(in Input, status *v1.RolloutStatus, listed []v1.Hold) string {
	sentences := []string{progress(status)}
	if status.State == v1.RolloutWaiting || holds.BudgetIsAtFault(in.Drift.State) {
		sentences = append(sentences, budget.Sentences([]budget.Verdict{in.Drift}))
	}
	hasLastingCause := lo.FirstOrEmpty(listed).Lasting || holds.BudgetIsAtFault(in.Drift.State)
	if due := status.ProgressDeadlineTime; status.State == v1.RolloutStalled && due != nil && !hasLastingCause {
		sentences = append(sentences, "The progress deadline passed at "+words.Stamp(due.Time)+".")
	}
	for _, hold := range lo.Slice(listed, 0, maxHoldsInMessage) {
		sentences = append(sentences, hold.Message)
	}
	if more := len(listed) - maxHoldsInMessage; more > 0 {
		sentences = append(sentences, fmt.Sprintf("There %s %s.", words.Is(more), words.Count(more, "more hold")))
	}
	if end := status.EstimatedEndTime; end != nil {
		sentences = append(sentences, "The estimated end is "+words.Stamp(end.Time)+".")
	} else if due := status.ProgressDeadlineTime; due != nil && status.State == v1.RolloutProgressing {
		sentences = append(sentences, "The progress deadline is "+words.Stamp(due.Time)+".")
	}
	if unread := lo.FromPtr(in.Workloads).Unread; len(unread) > 0 {
		sentences = append(sentences, describeUnread(unread))
	}
	if _, isValid := ProgressDeadline(in.Pool, 0); !isValid {
		sentences = append(sentences, "The annotation "+v1.AnnotationProgressDeadline+" is ignored, since it is not a duration such as 45m or 2h.")
	}
	return strings.Join(sentences, " ")
}

func progress(status *v1.RolloutStatus) string {
	text := fmt.Sprintf("%d of %s replaced", status.Replaced, words.Count(status.Replaced+status.Outdated, "node"))
	switch {
	case status.StartTime == nil:
		return fmt.Sprintf("%s %s outdated.", words.Count(status.Outdated, "node"), words.Is(status.Outdated))
	case status.LastProgressTime == nil:
		return text + "."
	default:
		return text + ", the last at " + words.Stamp(status.LastProgressTime.Time) + "."
	}
}

func describeUnread(unread []snapshot.Unread) string {
	names := lo.Map(unread, func(u snapshot.Unread, _ int) string {
		if u.Forbidden {
			return sourceNames[u.Source] + " (forbidden)"
		}
		return sourceNames[u.Source]
	})
	return "A hold may be missing, since " + words.List(names) + " could not be read."
}

// record tells how the last rollout went, if that is known.
func record(status *v1.RolloutStatus) string {
	if status.StartTime == nil || status.EndTime == nil {
		return ""
	}
	if status.Replaced == 0 {
		return "The last rollout replaced nothing: the change was undone, or no outdated node had initialized."
	}
	text := fmt.Sprintf("The last rollout replaced %s in %s, and ended at %s.",
		words.Count(status.Replaced, "node"), words.Span(status.EndTime.Sub(status.StartTime.Time)), words.Stamp(status.EndTime.Time))
	if status.SecondsPerNode > 0 {
		text += " A node took " + words.Span(seconds(status.SecondsPerNode)) + "."
	}
	return text + fmt.Sprintf(" It was at the budget's limit for %s, waiting for %s and stalled for %s.",
		words.Span(seconds(status.SecondsAtLimit)), words.Span(seconds(status.SecondsWaiting)), words.Span(seconds(status.SecondsStalled)))
}
