package holds

import (
	"iter"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// events yields, for each waiting node, the newest event of the cause that still tells of the present.
func (s *search) events(cause karpenter.Cause) iter.Seq2[*candidate, *snapshot.Event] {
	return func(yield func(*candidate, *snapshot.Event) bool) {
		// No pod fits in a pool that is not Ready, and the events do not name that cause.
		if s.Workloads == nil || s.isNotReady {
			return
		}
		for c := range s.at(v1.StageDrifted) {
			var newest *snapshot.Event
			for _, event := range s.Workloads.Events[c.Claim.Name] {
				isEvidence := event.Cause == cause && event.TellsOfHold() && event.IsCurrent(s.now) && !event.Last.Before(s.evidenceTime)
				if isEvidence && (newest == nil || event.Last.After(newest.Last)) {
					newest = event
				}
			}
			if newest != nil && s.stillRuns(newest.Pods, c) && !yield(c, newest) {
				return
			}
		}
	}
}

// eventTime is since when an event has told of the present.
func (s *search) eventTime(event *snapshot.Event) time.Time {
	return lo.Latest(event.First, s.evidenceTime)
}

// mayBeOver reports whether a new node has come up since the event, while nobody looked. It may have replaced an old
// one, so only Karpenter's next repeat shows that the cause has lasted.
func (s *search) mayBeOver(event *snapshot.Event) bool {
	if !event.Last.Before(s.FirstLookTime) {
		return false
	}
	for member := range s.upToDate {
		if at := member.Claim.InitializedTime; at.After(event.Last) && !at.After(s.FirstLookTime) {
			return true
		}
	}
	return false
}

// stillRuns reports whether one of the named pods is on the node, or that cannot be told.
func (s *search) stillRuns(keys []string, c *candidate) bool {
	return len(keys) == 0 || !s.Workloads.HasAll(snapshot.SourcePods) || len(s.podsNamed(keys, c)) > 0
}

func (s *search) podsNamed(keys []string, c *candidate) []*snapshot.Pod {
	return lo.Filter(s.Workloads.Pods[c.NodeName()], func(pod *snapshot.Pod, _ int) bool { return slices.Contains(keys, pod.Key()) })
}
