package rollout

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

// Event announces a transition of a rollout.
type Event struct {
	Type, Reason, Message string
}

// events goes by the stored condition too, since that outlives a restart or a lost reply on any cluster.
func (r *Record) events(result Result) (due []Event) {
	if r.Pool.Deleting {
		return nil
	}
	previous, status := r.Previous.Rollout, result.Status
	stored, wasOpen := previous.State, r.wasOpen
	if c := r.Pool.Status.Condition(v1.ConditionTypeRolledOut); c != nil && c.Status != metav1.ConditionUnknown {
		stored, wasOpen = v1.RolloutState(c.Reason), c.Status == metav1.ConditionFalse
	}
	switch {
	case !wasOpen && status.Outdated > 0:
		reasons := lo.Map(status.DriftReasons, func(r v1.DriftReason, _ int) string { return fmt.Sprintf("%d %s", r.Nodes, words.Plain(r.Reason)) })
		message := fmt.Sprintf("%s %s outdated: %s.", words.Count(status.Outdated, "node"), words.Is(status.Outdated), words.List(reasons))
		message = strings.Join(append([]string{message}, describeFirstChange(status)...), " ")
		due = append(due, Event{Type: corev1.EventTypeNormal, Reason: v1.EventRolloutStarted, Message: message})
	case wasOpen && !IsOpen(status) && result.narrator.doubt.reason == "":
		due = append(due, Event{Type: corev1.EventTypeNormal, Reason: v1.EventRolloutCompleted, Message: cmp.Or(record(status), "No node is outdated any more.")})
	}

	isKnown := status.LastStallCause == previous.LastStallCause && (!r.hasProgressed || r.IsLooping())
	isCauseLost := stored == v1.RolloutStalled && (previous.State != v1.RolloutStalled || previous.LastStallCause == "")
	if status.State == v1.RolloutStalled && !isKnown && !isCauseLost {
		message := "Stalled on " + status.LastStallCause + ". " + result.narrator.describe(status, result.Holds)
		due = append(due, Event{Type: corev1.EventTypeWarning, Reason: v1.EventRolloutStalled, Message: message})
	}
	if status.Stuck > previous.Stuck {
		due = append(due, Event{Type: corev1.EventTypeWarning, Reason: v1.EventDisruptionStuck, Message: describeStuck(status, result.Holds)})
	}
	return due
}
