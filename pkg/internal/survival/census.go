package survival

import (
	"time"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// census is how the pods of one workload stand. Only the three nodes count the pods of every revision, so
// that a new one which is broken anyway is not put down to the rollout.
type census struct {
	pods, notReady int32
	// starting counts those of notReady that were made during the rollout, and have shown no fault yet.
	starting int32
	// faultless counts those of notReady that have never crashed or failed to start.
	faultless int32
	// moved are the pods that are not Ready on a new node or on none, and hasMoved says that there is any such pod.
	moved    []*snapshot.Pod
	hasMoved bool
	// readyNode is a new node that has a Ready pod. steadyNode has had it for a minute, and survivedNode for long enough.
	readyNode, steadyNode, survivedNode string
	// hasTerminating says that a pod is within its grace period, and may be made again after it.
	hasTerminating           bool
	readyOnOld, failingOnOld int32
}

func (s *step) count(w *workload, pods []*snapshot.Pod) (c census) {
	for _, pod := range pods {
		at := s.places.of(pod.Node)
		c.hasTerminating = c.hasTerminating || s.now.Before(pod.DeletionTime)
		if at.isLeftOut || pod.EndsByItself || pod.IsTerminating() {
			continue
		}
		isReady := pod.IsSteady(s.now)
		if at.isNew && isReady {
			c.readyNode = max(c.readyNode, pod.Node)
		}
		if at.isNew && pod.ReadyFor(snapshot.SteadyAfter, s.now) {
			c.steadyNode = max(c.steadyNode, pod.Node)
		}
		if at.isNew && (pod.ReadyFor(survivedAfter, s.now) || s.isSeeded && !w.isSeen && brokeLate(pod)) {
			c.survivedNode = max(c.survivedNode, pod.Node)
		}
		if w.isProven(pod.Workload.Value().Revision) {
			s.add(&c, pod, at, isReady)
		}
	}
	return c
}

func (s *step) add(c *census, pod *snapshot.Pod, at place, isReady bool) {
	isMoved := at.isNew || pod.Node == ""
	c.pods, c.hasMoved = c.pods+1, c.hasMoved || isMoved
	if isReady {
		if at.isOutdated {
			c.readyOnOld++
		}
		return
	}
	c.notReady++
	if pod.Failure == nil {
		c.faultless++
	}
	if s.isStarting(pod) {
		c.starting++
	}
	if isMoved {
		c.moved = append(c.moved, pod)
	}
	if at.isOutdated && (pod.HasLostReadiness || pod.FailureReason(s.now) != "") {
		c.failingOnOld++
	}
}

func (s *step) isStarting(pod *snapshot.Pod) bool {
	isNew := !pod.ReadyChangeTime.Before(s.StartTime) && !s.isPastDeadline(pod.ReadyChangeTime)
	return isNew && pod.Failure == nil && !pod.HasLostReadiness
}

func (s *step) isPastDeadline(since time.Time) bool {
	return s.Deadline > 0 && s.now.Sub(since) >= s.Deadline
}

// brokeLate reports whether a pod may have survived before it broke. No status tells which workloads had.
func brokeLate(pod *snapshot.Pod) bool {
	return pod.HasLostReadiness && notReadySince(pod).Sub(pod.Since) >= survivedAfter
}

// notReadySince is of a pod that does not count as Ready.
func notReadySince(pod *snapshot.Pod) time.Time {
	if pod.Failure != nil && (pod.Ready || pod.HasLostReadiness) {
		return pod.Failure.Since
	}
	return pod.ReadyChangeTime
}
