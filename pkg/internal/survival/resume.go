package survival

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// addRecorded notes the revisions that were Ready on the nodes which went before this process could see them. It
// returns how many of the rollout's nodes have a whole record.
func (s *step) addRecorded() int32 {
	for move, at := range s.Recorded.Moves {
		if !at.Before(s.StartTime) {
			s.get(move.Workload).prove(cmp.Or(move.Revision, anyRevision))
		}
	}
	return int32(lo.CountBy(s.Recorded.Nodes, func(at time.Time) bool { return !at.Before(s.StartTime) }))
}

// mayHaveMoved reports whether the rollout has come so far that pods can have left the outdated nodes.
func (s *step) mayHaveMoved() bool {
	return len(s.Outdated) == 0 || slices.ContainsFunc(s.Members, func(m snapshot.Member) bool {
		return m.Claim.InitializedTime.After(s.StartTime) && !s.places.of(m.NodeName()).isOutdated
	})
}

// addUnlisted finds as many workloads as the stored list had no room for, among those that are not Ready on the new nodes.
func (s *step) addUnlisted(stored *v1.MovedWorkloads) {
	missing := int(stored.NotRecovered) - len(stored.Items)
	if missing <= 0 {
		return
	}
	var pods []*snapshot.Pod
	for pod, at := range s.ownPods {
		if at.isNew && !pod.IsSteady(s.now) && lo.FromPtr(s.workloads[pod.WorkloadKey()]).trouble == nil {
			pods = append(pods, pod)
		}
	}
	slices.SortFunc(pods, func(a, b *snapshot.Pod) int {
		return cmp.Or(cmp.Compare(b.FailureReason(s.now), a.FailureReason(s.now)), b.Since.Compare(a.Since), cmp.Compare(a.Key(), b.Key()))
	})
	for _, pod := range lo.Slice(lo.UniqBy(pods, (*snapshot.Pod).WorkloadKey), 0, missing) {
		s.get(pod.WorkloadKey()).prove(pod.Workload.Value().Revision)
	}
}
