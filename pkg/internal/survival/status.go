package survival

import (
	"math"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// maxItems keeps the status small however many workloads move.
const maxItems = 15

// summarize lets the number of moved workloads only grow, since a new process may not find them all again.
func summarize(status *v1.MovedWorkloads, workloads []workload, now time.Time) {
	moved := lo.CountBy(workloads, func(w workload) bool { return w.isMoved && !w.key.Value().IsDaemonSet() })
	troubled := lo.Filter(workloads, func(w workload, _ int) bool { return w.trouble != nil })
	slices.SortFunc(troubled, compare)
	status.Moved, status.NotRecovered = max(status.Moved, int32(moved)), int32(len(troubled))
	status.Failing = int32(lo.CountBy(troubled, func(w workload) bool { return w.isFailing() }))
	if status.Failing > 0 && status.FirstFailureTime == nil {
		status.FirstFailureTime = snapshot.Stamp(now)
	}
	status.Items = nil
	for _, w := range lo.Slice(troubled, 0, maxItems) {
		key, t := w.key.Value(), w.trouble
		status.Items = append(status.Items, v1.MovedWorkload{
			Namespace: key.Namespace, Kind: key.Kind, Name: key.Name, Since: *snapshot.Stamp(t.since),
			Reason: t.reason, NodeName: w.node, NotReadyBefore: w.notReadyBefore, Revisions: w.revisions(),
			FailureTime: snapshot.Stamp(t.failureTime), ExcusedTime: snapshot.Stamp(t.excusedTime),
			EmptyTime: snapshot.Stamp(t.emptyTime),
		})
	}
}

// seed takes the word of a status that somebody else has stored, and keeps what that leaves out.
func (s State) seed(stored *v1.MovedWorkloads, at time.Time) State {
	listed := lo.Map(stored.Items, func(item v1.MovedWorkload, _ int) workload {
		return workload{
			key: unique.Make(KeyOf(item)), proven: strings.Join(item.Revisions, " "), node: item.NodeName,
			notReadyBefore: item.NotReadyBefore, podsBefore: math.MaxInt32, isSeen: true, isMoved: true,
			trouble: &trouble{
				since: item.Since.UTC(), reason: item.Reason, failureTime: lo.FromPtr(item.FailureTime).UTC(),
				excusedTime: lo.FromPtr(item.ExcusedTime).UTC(), emptyTime: lo.FromPtr(item.EmptyTime).UTC(),
			},
		}
	})
	workloads, isWhole := slices.Clone(listed), int(stored.NotRecovered) <= len(listed)
	for _, w := range s.workloads {
		if slices.ContainsFunc(listed, func(other workload) bool { return other.key == w.key }) {
			continue
		}
		if w.trouble != nil && isWhole {
			w.trouble, w.node, w.isSeen = nil, "", false
		}
		workloads = append(workloads, w)
	}
	// A list that is cut short does not tell that the others had recovered by then.
	return State{Status: stored, workloads: workloads, knownTime: lo.Ternary(isWhole, at, time.Time{}), isSeeded: true}
}

// KeyOf names the workload of an item.
func KeyOf(item v1.MovedWorkload) snapshot.WorkloadKey {
	return snapshot.WorkloadKey{Namespace: item.Namespace, Kind: item.Kind, Name: item.Name}
}

// Failing returns the items that are.
func Failing(status *v1.MovedWorkloads) []v1.MovedWorkload {
	return lo.Filter(lo.FromPtr(status).Items, func(item v1.MovedWorkload, _ int) bool { return item.Reason != "" })
}

// EarlyWarning tells of the workloads whose moved pods are in trouble, but not yet for long enough to be failing. It is
// empty if there are none, or if the rollout has failed already.
func EarlyWarning(status *v1.MovedWorkloads) string {
	keys := lo.FilterMap(lo.FromPtr(status).Items, func(item v1.MovedWorkload, _ int) (string, bool) {
		return KeyOf(item).String(), item.FailureTime != nil && item.Reason == ""
	})
	if len(keys) == 0 || HasFailed(status) {
		return ""
	}
	return "Moved pods of " + words.Some(keys) + " have crashed or failed to start. After three minutes, that can " +
		"stall the rollout."
}

// HasFailed reports whether more workloads are failing than the pool tolerates.
func HasFailed(status *v1.MovedWorkloads) bool {
	return status != nil && (status.Failing > status.Tolerated || slices.ContainsFunc(Failing(status), isDaemonSet))
}

// IsAwaited reports whether more have not recovered than the pool tolerates.
func IsAwaited(status *v1.MovedWorkloads) bool {
	return status != nil && (status.NotRecovered > status.Tolerated || slices.ContainsFunc(status.Items, isDaemonSet))
}

// IsJudging reports whether pods can still change the status.
func IsJudging(status *v1.MovedWorkloads, now time.Time) bool {
	return status != nil && (status.NotRecovered > 0 || status.JudgeUntilTime == nil || now.Before(status.JudgeUntilTime.Time))
}

func isDaemonSet(item v1.MovedWorkload) bool { return KeyOf(item).IsDaemonSet() }
