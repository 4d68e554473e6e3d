package rollout

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// Event announces a transition.
type Event struct {
	Type, Reason, Message string
}

// Events are those of a write that takes a pool from one status to another, and its RolledOut to next. The
// stored condition counts above the status, since it outlives a restart or a lost reply on any cluster.
func Events(pool *snapshot.Pool, before *v1.RolloutStatus, after *v1.DisruptionStatus, next metav1.Condition) (due []Event) {
	stored := lo.FromPtr(pool.Status.Condition(v1.ConditionTypeRolledOut))
	status, wasOpen := after.Rollout, IsOpen(before) || stored.Reason == v1.ConditionReasonAwaitingPods
	if stored.Status == metav1.ConditionTrue || stored.Status == metav1.ConditionFalse {
		wasOpen = stored.Status == metav1.ConditionFalse
	}
	switch {
	case !wasOpen && status.Outdated > 0:
		due = append(due, Event{corev1.EventTypeNormal, v1.EventRolloutStarted, describeStart(status, pool.Spec.Template.Provider)})
	case wasOpen && next.Status == metav1.ConditionTrue:
		message := cmp.Or(describeLastRollout(status), "No node is outdated any more.")
		due = append(due, Event{corev1.EventTypeNormal, v1.EventRolloutCompleted, message})
	}
	failing, isFailing := lo.Find(after.Holds, func(hold v1.Hold) bool { return hold.Kind == v1.HoldPodsFailing })
	if isFailing && !lo.FromPtr(status.Workloads).FirstFailureTime.Equal(lo.FromPtr(before.Workloads).FirstFailureTime) {
		due = append(due, Event{corev1.EventTypeWarning, v1.EventPodsFailing, failing.Message})
	}
	if status.State == v1.RolloutStalled && isNewStall(before, stored, status) {
		message := "Stalled on " + status.LastStallCause + ". " + next.Message
		due = append(due, Event{corev1.EventTypeWarning, v1.EventRolloutStalled, message})
	}
	if status.Stuck > before.Stuck {
		due = append(due, Event{corev1.EventTypeWarning, v1.EventDisruptionStuck, announceStuck(status, after.Holds)})
	}
	return due
}

// isNewStall is true once for each cause, and again after progress.
func isNewStall(before *v1.RolloutStatus, stored metav1.Condition, after *v1.RolloutStatus) bool {
	if stored.Reason == string(v1.RolloutStalled) && (before.State != v1.RolloutStalled || before.LastStallCause == "") {
		// Somebody else has warned of it, and the cause that they gave is not stored.
		return false
	}
	hasProgressed := !after.LastProgressTime.Equal(before.LastProgressTime) && !isDespiteProgress(after.LastStallCause)
	return hasProgressed || after.LastStallCause != before.LastStallCause
}

func describeStart(status *v1.RolloutStatus, provider string) string {
	reasons := lo.Map(status.DriftReasons, func(r v1.DriftReason, _ int) string {
		return fmt.Sprintf("%d %s", r.Nodes, words.Plain(r.Reason))
	})
	text := fmt.Sprintf("%s %s outdated: %s.", words.Count(status.Outdated, "node"), words.Is(status.Outdated), words.List(reasons))
	return strings.Join(append([]string{text}, describeFirstChange(status, provider)...), " ")
}

func announceStuck(status *v1.RolloutStatus, listed []v1.Hold) string {
	onDrains := lo.Filter(listed, func(hold v1.Hold, _ int) bool { return hold.Stage == v1.StageDraining })
	return strings.TrimSpace(lo.FromPtr(status.Troubles).StuckMessage + " " + strings.Join(describeHolds(onDrains), " "))
}
