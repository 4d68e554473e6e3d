package survival

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// judge moves one workload on to its present pods.
func (s *step) judge(w *workload, pods []*snapshot.Pod) {
	if s.isOfOtherTarget(w) {
		w.node, w.trouble, w.hasSurvived = "", nil, false
	}
	if w.hasSurvived {
		return
	}
	c := s.count(w, pods)
	if ready := c.pods - c.notReady; len(c.moved) > 0 && ready > 0 && ready >= w.podsBefore-w.notReadyBefore {
		// It has lost no Ready pod, so one that finds no node is a scale-up's.
		c = s.count(w, lo.Reject(pods, func(pod *snapshot.Pod, _ int) bool { return pod.Node == "" }))
	}
	s.countBefore(w, c)
	w.isMoved = w.isMoved || c.hasMoved
	// Once the rollout has ended, a scale-up or a consolidation must not open it again.
	more := c.notReady - w.notReadyBefore - max(w.standbys, lo.Ternary(s.HasEnded && w.trouble == nil, c.starting, 0))
	switch {
	case w.isMoved && c.survivedNode != "":
		w.node, w.trouble, w.hasSurvived = c.survivedNode, nil, true
	case w.isFailing() && !c.cures(w.trouble):
		s.keepTrouble(w, c, len(pods) > 0)
	case w.trouble != nil && c.pods == 0 && c.readyNode == "":
		s.keepTrouble(w, c, c.hasTerminating)
	case len(c.moved) > 0 && more > 0:
		w.node, w.trouble = nodeOf(c.moved, w.node), s.weigh(w, c)
		if w.isFailing() && w.onTrial != "" {
			w.prove(w.onTrial)
		}
	default:
		w.node, w.trouble = "", nil
	}
}

// isOfOtherTarget reports whether the workload was judged on nodes that are no longer the new ones, as after a revert.
func (s *step) isOfOtherTarget(w *workload) bool {
	at := s.places.of(w.node)
	return at.isOutdated || !at.isNew && s.IsEdited
}

// countBefore keeps the number of pods that were not Ready before the workload moved.
func (s *step) countBefore(w *workload, c census) {
	w.standbys = min(w.standbys, c.faultless)
	switch {
	case !w.isSeen:
		// What has gone wrong since the last look is the move's doing. But beside a Ready pod, it may be a standby.
		since := lo.Filter(c.moved, func(pod *snapshot.Pod, _ int) bool { return notReadySince(pod).After(s.knownTime) })
		w.isSeen, w.notReadyBefore, w.podsBefore = true, c.notReady-int32(len(since)), c.pods
		if c.notReady < c.pods {
			w.standbys = int32(lo.CountBy(since, func(pod *snapshot.Pod) bool { return pod.Failure == nil }))
		}
	case w.isMoved || c.hasMoved:
	case c.pods >= w.podsBefore:
		// A pod that only went from one outdated node to another is no fault of the workload's.
		w.notReadyBefore, w.podsBefore = lo.Clamp(w.notReadyBefore, c.notReady-c.starting, c.notReady), c.pods
	default:
		w.notReadyBefore = max(w.notReadyBefore, c.notReady-c.starting)
		if !c.hasTerminating {
			w.podsBefore = c.pods
		}
	}
}

// cures does not take a new pod's word at once after crashes, since one with no probe is Ready until its first.
func (c census) cures(t *trouble) bool {
	return c.steadyNode != "" || c.readyNode != "" && t.reason != snapshot.ReasonCrashLoop
}

// keepTrouble bridges the time in which the pods that showed it are deleted or replaced.
func (s *step) keepTrouble(w *workload, c census, hasPods bool) {
	t := *w.trouble
	t.emptyTime = lo.Ternary(hasPods, time.Time{}, cmp.Or(t.emptyTime, s.knownTime))
	w.node, w.trouble = cmp.Or(nodeOf(c.moved, w.node), w.node), &t
	if !hasPods && s.now.Sub(t.emptyTime) >= goneAfter {
		w.node, w.trouble = "", nil
	}
}

// weigh tells whether a workload that has not recovered is failing.
func (s *step) weigh(w *workload, c census) *trouble {
	t := lo.FromPtr(w.trouble)
	var firstNotReady, firstFailure time.Time
	for _, pod := range c.moved {
		firstNotReady = budget.Earliest(firstNotReady, notReadySince(pod))
		firstFailure = budget.Earliest(firstFailure, lo.FromPtr(pod.Failure).Since)
	}
	t.since = cmp.Or(t.since, lo.Earliest(s.now, lo.Latest(firstNotReady, s.knownTime)))
	t.reason, t.emptyTime = "", time.Time{}
	if firstFailure.IsZero() {
		t.failureTime = time.Time{}
	} else {
		t.failureTime = cmp.Or(t.failureTime, lo.Latest(firstFailure, t.since, s.knownTime))
	}
	wasExcused := t.isExcused
	if t.isExcused = c.failingOnOld > w.notReadyBefore && c.failingOnOld >= c.readyOnOld; wasExcused && !t.isExcused {
		t.excusedTime = s.now
	}
	if !t.isExcused && c.readyNode == "" && c.notReady-c.starting > w.notReadyBefore {
		t.reason = s.whyFailing(t, c.moved)
	}
	return &t
}

func (s *step) whyFailing(t trouble, moved []*snapshot.Pod) (reason string) {
	for _, pod := range moved {
		hasFailedForLong := s.now.Sub(lo.Latest(t.failureTime, t.excusedTime, pod.Since)) >= failingAfter
		// A container that runs again may have got over it, and one that waits may not have been tried since the cure.
		f := lo.FromPtr(pod.Failure)
		if hasFailedForLong && f.RunningSince.IsZero() && (f.CrashTime.IsZero() || f.CrashTime.After(t.excusedTime)) {
			reason = max(reason, f.Reason)
		}
	}
	isLate := func(pod *snapshot.Pod) bool {
		return s.isPastDeadline(lo.Latest(notReadySince(pod), t.since, t.excusedTime))
	}
	if reason == "" && slices.ContainsFunc(moved, isLate) {
		return v1.FailingNotReady
	}
	return reason
}

// nodeOf returns the node of one of the pods, and keeps to the last while it can. It is empty if none has one.
func nodeOf(pods []*snapshot.Pod, last string) (node string) {
	for _, pod := range pods {
		if pod.Node != "" && pod.Node == last {
			return last
		}
		node = max(node, pod.Node)
	}
	return node
}
