package rollout

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	maxSamples      = 101
	maxDriftReasons = 10
)

// Progress is what has been seen of the nodes that a rollout has replaced. The status has only its sums. The zero value
// has seen nothing.
type Progress struct {
	// since is the start of the rollout or, where that is not known, when it was first seen.
	since         time.Time
	replaced      int32
	lastDeparture time.Time
	// perNode is how long each used budget, and terminations how long its instance then took to end.
	perNode, terminations []time.Duration
}

func (s *step) countProgress() {
	status, p := &s.status, &s.Progress
	status.Outdated, status.DriftReasons = int32(len(s.Outdated)), driftReasons(s.Outdated)
	replaced := lo.Filter(s.Departures, func(gone snapshot.Departure, _ int) bool {
		return gone.IsInitialized() && s.isOutdated(gone.Member)
	})
	var missedTime time.Time
	if p.since.IsZero() || status.StartTime != nil && !p.since.Equal(status.StartTime.Time) {
		missedTime = s.resume(int32(len(replaced)))
	}
	last := missedTime
	s.hasMissed = !missedTime.IsZero()
	for _, gone := range replaced {
		drained := gone.Time
		if claim := gone.Claim; claim.InstanceTerminating && !claim.TerminationStepTime.Before(timeOf(status.StartTime)) {
			drained = claim.TerminationStepTime
			p.terminations = appendSpan(p.terminations, drained, gone.Time)
		}
		p.replaced, p.lastDeparture, last = p.replaced+1, gone.Time, lo.Latest(last, drained)
		p.perNode = appendSpan(p.perNode, gone.Claim.CauseTime, drained)
	}
	// Another leader may have stored a node that this one has yet to see go.
	status.Replaced = max(status.Replaced, p.replaced)

	perNode := p.perNode
	for _, claim := range s.terminating() {
		last = lo.Latest(last, claim.TerminationStepTime)
		perNode = appendSpan(perNode, claim.CauseTime, claim.TerminationStepTime)
	}
	if len(perNode) > 0 {
		status.SecondsPerNode = max(1, int64(Median(perNode).Round(time.Second).Seconds()))
	}
	if at := snapshot.Stamp(last); at != nil && at.After(timeOf(status.LastProgressTime)) {
		status.LastProgressTime, status.LastStallCause = at, ""
		// The time of progress that nobody saw is only a guess, which must not cause a stall.
		s.progressTime = lo.Ternary(missedTime.IsZero(), at.Time, s.now)
	}
}

func (s *step) hasProgressed() bool { return !s.progressTime.IsZero() }

// terminating returns the outdated NodeClaims that have stopped using budget in this rollout.
func (s *step) terminating() (claims []*snapshot.NodeClaim) {
	for _, o := range s.Outdated {
		if o.Claim.InstanceTerminating && o.IsInitialized() && o.Claim.TerminationStepTime.After(s.Progress.since) {
			claims = append(claims, o.Claim)
		}
	}
	return claims
}

// resume takes over a rollout that another process has reported. If more nodes have been replaced since than were seen
// to go, it returns about when the last of them was.
func (s *step) resume(seen int32) (missedTime time.Time) {
	missed := max(0, s.replacedSincePrevious()) - seen
	s.Progress = Progress{since: cmp.Or(timeOf(s.previous.StartTime), s.now), replaced: s.previous.Replaced + missed}
	if perNode := seconds(s.previous.SecondsPerNode); perNode > 0 {
		s.Progress.perNode = slices.Repeat([]time.Duration{perNode}, int(lo.Clamp(s.previous.Replaced, 0, maxSamples/2)))
	}
	if missed <= 0 {
		return time.Time{}
	}
	// A node goes after its successor has initialized, and after the last write that counted it.
	missedTime = timeOf(s.previous.LastUpdateTime).Add(time.Second)
	for _, member := range s.Members {
		missedTime = lo.Latest(missedTime, member.Claim.InitializedTime)
	}
	return lo.Earliest(missedTime, s.now)
}

// replacedSincePrevious does not go by how many fewer are outdated if an edit may have made it so: a revert replaces nothing.
func (s *step) replacedSincePrevious() int32 {
	fewer := s.previous.Outdated - s.status.Outdated
	switch gone, isKnown := s.countGone(); {
	case !isKnown && s.isNewGeneration():
		return 0
	case !isKnown:
		return fewer
	case s.isNewGeneration() || s.previous.Checkpoint.OlderNodeClaims == s.previous.Outdated:
		return min(gone, s.previous.Outdated)
	default:
		return min(gone, fewer)
	}
}

func (s *step) isOutdated(m snapshot.Member) bool {
	return m.Claim.Drifted || s.Template.Reason(m.Claim) != "" || drift.NodeClassReason(s.NodeClass, m) != ""
}

func driftReasons(outdated []drift.Outdated) []v1.DriftReason {
	var reasons []v1.DriftReason
	for reason, nodes := range lo.CountValuesBy(outdated, func(o drift.Outdated) string { return o.Reason }) {
		reasons = append(reasons, v1.DriftReason{Reason: reason, Nodes: int32(nodes)})
	}
	slices.SortFunc(reasons, func(a, b v1.DriftReason) int {
		return cmp.Or(cmp.Compare(b.Nodes, a.Nodes), cmp.Compare(a.Reason, b.Reason))
	})
	return reasons[:min(len(reasons), maxDriftReasons)]
}

// appendSpan keeps the latest, and leaves the given slice as it is.
func appendSpan(spans []time.Duration, from, to time.Time) []time.Duration {
	if from.IsZero() || to.Before(from) {
		return spans
	}
	return append(slices.Clip(lo.Subset(spans, 1-maxSamples, maxSamples)), to.Sub(from))
}
