package rollout

import (
	"fmt"
	"strings"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/survival"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

const maxHoldsInMessage = 3

var sourceNames = map[snapshot.Source]string{
	snapshot.SourcePods: "pods", snapshot.SourcePDBs: "PodDisruptionBudgets", snapshot.SourceEvents: "Karpenter's events",
}

// Summary is that of a status which goes with the given RolledOut.
func Summary(status *v1.RolloutStatus, rolledOut metav1.Condition) string {
	return summarize(status, lo.Ternary(rolledOut.Status == metav1.ConditionUnknown, rolledOut.Reason, ""))
}

// summarize gives the progress and the state, or else why RolledOut is Unknown.
func summarize(status *v1.RolloutStatus, whyUnknown string) string {
	text := fmt.Sprintf("%d/%d %s", status.Replaced, status.Replaced+status.Outdated, status.State)
	switch {
	case whyUnknown != "":
		text = whyUnknown
	case status.State == v1.RolloutComplete:
		text = string(status.State)
	case status.StartTime == nil:
		text = fmt.Sprintf("%d left, %s", status.Outdated, status.State)
	}
	// A stall calls for a person already, so it needs no count of stuck nodes.
	switch isStalled := status.State == v1.RolloutStalled; {
	case isStalled && status.LastStallCause != "":
		text += " (" + status.LastStallCause + ")"
	case !isStalled && status.Stuck > 0:
		text += fmt.Sprintf(", %d stuck", status.Stuck)
	}
	return text
}

// Condition is RolledOut. It lacks lastTransitionTime.
func (v Verdict) Condition() metav1.Condition {
	s := v.step
	c := metav1.Condition{Type: v1.ConditionTypeRolledOut, ObservedGeneration: s.Pool.Generation, Reason: string(v.Status.State)}
	switch {
	case s.unknown.reason != "":
		c.Status, c.Reason, c.Message = metav1.ConditionUnknown, s.unknown.reason, s.unknown.message
	case v.Status.State == v1.RolloutComplete:
		c.Status, c.Message = metav1.ConditionTrue, strings.TrimSpace("No node is outdated. "+describeLastRollout(v.Status))
		if s.NodeClassGap != "" {
			c.Message += " " + DescribeGap(s.NodeClassGap)
		} else if s.NodeClass.MayBeUnseen(s.Pool) {
			c.Message += " " + MayBeUnseen
		}
		c.Message = strings.Join(append([]string{c.Message}, describeWorkloads(v.Status.Workloads, v.Holds)...), " ")
	default:
		c.Status, c.Message = metav1.ConditionFalse, s.describe(v.Status, v.Holds)
	}
	if caveat := s.Pool.Spec.Disruption.Caveat(); caveat != "" {
		c.Message += " " + caveat
	}
	// This also changes the condition, so that a pool which stores nothing else is written too.
	c.Message += describeTroubles(s.troubles)
	return c
}

// MayBeUnseen says what cannot be promised of a NodeClass whose provider gives no sign of having seen an edit.
const MayBeUnseen = "Nothing shows that Karpenter has seen the last edit of the NodeClass. " +
	"If it is not running, that edit can still outdate nodes."

// DescribeGap says what cannot be promised without the NodeClass.
func DescribeGap(gap snapshot.NodeClassGap) string {
	return "The NodeClass " + string(gap) + ", so an edit of it shows only once Karpenter marks a node."
}

// describe says how far a rollout has come, what holds it and until when.
func (s *step) describe(status *v1.RolloutStatus, listed []v1.Hold) string {
	sentences := []string{describeProgress(status)}
	if status.State == v1.RolloutWaiting || s.Drift.State == v1.StateInvalidBudget || s.Drift.State == v1.StateNodesNotReady {
		sentences = append(sentences, budget.Sentences([]budget.Verdict{s.Drift}))
	}
	hasLastingCause := lo.FirstOrEmpty(listed).Lasting || status.LastStallCause == string(s.Drift.State)
	if due := status.ProgressDeadlineTime; status.State == v1.RolloutStalled && due != nil && !hasLastingCause {
		sentences = append(sentences, "The progress deadline passed at "+words.Stamp(due.Time)+".")
	}
	sentences = append(sentences, describeHolds(listed)...)
	switch {
	case status.EstimatedEndTime != nil:
		sentences = append(sentences, "The estimated end is "+words.Stamp(status.EstimatedEndTime.Time)+".")
	case status.ProgressDeadlineTime != nil && status.State == v1.RolloutProgressing:
		sentences = append(sentences, "The progress deadline is "+words.Stamp(status.ProgressDeadlineTime.Time)+".")
	}
	sentences = append(sentences, describeFirstChange(status, s.Pool.Spec.Template.Provider)...)
	if failed := lo.Reject(lo.FromPtr(s.Workloads).Unread, isLoading); len(failed) > 0 {
		sentences = append(sentences, describeUnread(failed))
	}
	if _, isValid := ProgressDeadline(s.Pool, 0); !isValid {
		sentences = append(sentences, "The annotation "+v1.AnnotationProgressDeadline+" is ignored, since it is not a duration such as 45m or 2h.")
	}
	if _, isValid := survival.ToleranceOf(s.Pool); !isValid {
		sentences = append(sentences, "The annotation "+v1.AnnotationMaxFailing+" is ignored, "+
			"since it is not a count or a percentage such as 2 or 10%.")
	}
	return strings.Join(sentences, " ")
}

func describeHolds(listed []v1.Hold) []string {
	sentences := lo.Map(lo.Slice(listed, 0, maxHoldsInMessage), func(hold v1.Hold, _ int) string { return hold.Message })
	if more := len(listed) - maxHoldsInMessage; more > 0 {
		sentences = append(sentences, fmt.Sprintf("There %s %s.", words.Is(more), words.Count(more, "more hold")))
	}
	return sentences
}

func describeProgress(status *v1.RolloutStatus) string {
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

func isLoading(u snapshot.Unread, _ int) bool { return u.Loading }

func describeUnread(unread []snapshot.Unread) string {
	names := lo.Map(unread, func(u snapshot.Unread, _ int) string {
		if u.Forbidden {
			return sourceNames[u.Source] + " (forbidden)"
		}
		return sourceNames[u.Source]
	})
	return "A hold may be missing or out of date, since " + words.List(names) + " could not be read."
}

// describeLastRollout tells how the last rollout went, if that is known.
func describeLastRollout(status *v1.RolloutStatus) string {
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
