package rollout

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

const (
	maxHoldsInMessage = 3
	// stuckSentence changes the condition, so that a pool which stores nothing else is written too.
	stuckSentence = " A deleting node is stuck."
)

var sourceNames = map[snapshot.Source]string{
	snapshot.SourcePods: "pods", snapshot.SourcePDBs: "PodDisruptionBudgets", snapshot.SourceEvents: "Karpenter's events",
}

// Summary gives the progress and the state.
func Summary(status *v1.RolloutStatus) string {
	if status.State == v1.RolloutComplete {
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

// stuckSuffix adds nothing to a stall, which calls for a person already.
func stuckSuffix(status *v1.RolloutStatus) string {
	if status.Stuck == 0 || status.State == v1.RolloutStalled {
		return ""
	}
	return fmt.Sprintf(", %d stuck", status.Stuck)
}

// narrator has what the condition's message needs besides the status.
type narrator struct {
	pool     *snapshot.Pool
	drift    budget.Verdict
	doubt    doubt
	previous *v1.RolloutStatus
	unread   []snapshot.Unread
	gap      snapshot.NodeClassGap
	// knowsLess says that this process has yet to read what the stored message may tell.
	knowsLess bool
}

func (r *Record) narrator(doubt doubt) narrator {
	return narrator{
		pool: r.Pool, drift: r.Drift, doubt: doubt, gap: r.NodeClassGap, previous: r.Previous.Rollout, unread: lo.FromPtr(r.Workloads).Unread,
		knowsLess: r.isPending && r.Previous.ObservedGeneration == r.Pool.Generation,
	}
}

func (n narrator) condition(status *v1.RolloutStatus, listed []v1.Hold) metav1.Condition {
	c := metav1.Condition{Type: v1.ConditionTypeRolledOut, ObservedGeneration: n.pool.Generation, Reason: string(status.State), Status: metav1.ConditionFalse}
	stored := n.pool.Status.Condition(c.Type)
	isUnchanged := stored != nil && stored.Reason == c.Reason
	switch isComplete := status.State == v1.RolloutComplete; {
	case n.doubt.reason != "":
		c.Status, c.Reason, c.Message = metav1.ConditionUnknown, n.doubt.reason, n.doubt.message
	case isUnchanged && n.knowsLess && (isComplete || status.State == v1.RolloutStalled || equality.Semantic.DeepEqual(status, n.previous)):
		c.Status, c.Message = stored.Status, stored.Message
		return c
	case isComplete && isUnchanged && status.EndTime == nil:
		// The stored message may be all that is left of the last rollout's record.
		c.Status, c.Message = metav1.ConditionTrue, gapSentence.ReplaceAllString(strings.TrimSuffix(stored.Message, stuckSentence), "")
	case isComplete:
		c.Status, c.Message = metav1.ConditionTrue, strings.TrimSpace("No node is outdated. "+record(status))
	default:
		c.Message = n.describe(status, listed)
	}
	if n.gap != "" && c.Status == metav1.ConditionTrue {
		c.Message += " " + DescribeGap(n.gap)
	}
	if status.Stuck > 0 {
		c.Message += stuckSentence
	}
	return c
}

// DescribeGap says what cannot be promised without the NodeClass.
func DescribeGap(gap snapshot.NodeClassGap) string {
	return "The NodeClass " + string(gap) + ", so an edit of it shows only once Karpenter marks a node."
}

var gapSentence = regexp.MustCompile(" " + DescribeGap(`[a-z ]+`))

// describe says how far a rollout has come, what holds it and until when.
func (n narrator) describe(status *v1.RolloutStatus, listed []v1.Hold) string {
	sentences := []string{progress(status)}
	if status.State == v1.RolloutWaiting || n.drift.State == v1.StateInvalidBudget || n.drift.State == v1.StateNodesNotReady {
		sentences = append(sentences, budget.Sentences([]budget.Verdict{n.drift}))
	}
	hasLastingCause := lo.FirstOrEmpty(listed).Lasting || status.LastStallCause == string(n.drift.State)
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
	sentences = append(sentences, describeFirstChange(status)...)
	if len(n.unread) > 0 {
		sentences = append(sentences, describeUnread(n.unread))
	}
	if _, isValid := ProgressDeadline(n.pool, 0); !isValid {
		sentences = append(sentences, "The annotation "+v1.AnnotationProgressDeadline+" is ignored, since it is not a duration such as 45m or 2h.")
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

func describeStuck(status *v1.RolloutStatus, listed []v1.Hold) string {
	onDrains := lo.Filter(listed, func(hold v1.Hold, _ int) bool { return hold.Stage == v1.StageDraining })
	return words.Count(status.Stuck, "deleting node") + " will not go until somebody acts. " + strings.Join(describeHolds(onDrains), " ")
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
	return "A hold may be missing or out of date, since " + words.List(names) + " could not be read."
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
