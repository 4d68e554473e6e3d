package rollout

import (
	"cmp"
	"fmt"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

// Event announces a transition of a rollout.
type Event struct {
	Type, Reason, Message string
}

// events goes by the stored condition too, since that outlives a restart or a lost reply on any cluster.
func events(in Input, previous, status *v1.RolloutStatus, listed []v1.Hold) (due []Event) {
	if in.Pool.Deleting {
		return nil
	}
	stored := cmp.Or(in.storedState(), previous.State)
	switch {
	case !isUnderWay(stored) && isUnderWay(status.State):
		reasons := lo.Map(status.DriftReasons, func(r v1.DriftReason, _ int) string { return fmt.Sprintf("%d %s", r.Nodes, words.Plain(r.Reason)) })
		message := fmt.Sprintf("%s %s outdated: %s.", words.Count(status.Outdated, "node"), words.Is(status.Outdated), words.List(reasons))
		due = append(due, Event{Type: corev1.EventTypeNormal, Reason: v1.EventRolloutStarted, Message: message})
	case isUnderWay(stored) && !isUnderWay(status.State):
		due = append(due, Event{Type: corev1.EventTypeNormal, Reason: v1.EventRolloutCompleted, Message: cmp.Or(record(status), "No node is outdated any more.")})
	}

	isKnown := status.LastStallCause == previous.LastStallCause && status.Replaced == previous.Replaced
	isCauseLost := stored == v1.RolloutStalled && (previous.State != v1.RolloutStalled || previous.LastStallCause == "")
	if status.State == v1.RolloutStalled && !isKnown && !isCauseLost {
		message := "Stalled on " + status.LastStallCause + ". " + describe(in, status, listed)
		due = append(due, Event{Type: corev1.EventTypeWarning, Reason: v1.EventRolloutStalled, Message: message})
	}
	return due
}
