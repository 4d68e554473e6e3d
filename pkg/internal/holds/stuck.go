package holds

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// followUp is how long Karpenter may take to go on with a drain after something that it waited for has ended.
const followUp = 2 * time.Minute

// standing is what the rule for stuck nodes makes of a member.
type standing int

const (
	moving standing = iota
	// unsure is that of a drain which stays as stuck or as moving as it was.
	unsure
	stuck
)

// findStuck returns the stuck members, the longest in its step first. The search is nil if it had no candidates.
func (in Input) findStuck(s *search, now time.Time) []snapshot.Member {
	var found, doubtful []snapshot.Member
	for _, member := range lo.Ternary(in.IsSettled, nil, in.Members) {
		if !member.IsDeleting() && isOverdue(member, in.Deadline, now) {
			found = append(found, member)
		}
	}
	if s == nil {
		return FillUp(found, nil, len(found))
	}
	for _, c := range s.candidates {
		if !c.IsDeleting() {
			continue
		}
		switch s.standingOf(c) {
		case stuck:
			found = append(found, c.Member)
		case unsure:
			doubtful = append(doubtful, c.Member)
		}
	}
	return FillUp(found, doubtful, max(len(found), int(in.PreviousStuck)))
}

// FillUp makes up a count of stuck members that is known from elsewhere, with the others that are longest in a step.
func FillUp(found, others []snapshot.Member, count int) []snapshot.Member {
	if count == 0 {
		return nil
	}
	isFound := lo.Keyify(found)
	others = lo.Filter(others, func(m snapshot.Member, _ int) bool {
		return !stepTime(m).IsZero() && !lo.HasKey(isFound, m)
	})
	return longestFirst(lo.Slice(append(longestFirst(found), longestFirst(others)...), 0, count))
}

func longestFirst(members []snapshot.Member) []snapshot.Member {
	return slices.SortedFunc(slices.Values(members), func(a, b snapshot.Member) int {
		return cmp.Or(stepTime(a).Compare(stepTime(b)), cmp.Compare(a.Claim.Name, b.Claim.Name))
	})
}

func stepTime(member snapshot.Member) time.Time {
	_, since := member.Step()
	return since
}

// isOverdue reports whether a member has been in one step for longer than the progress deadline.
func isOverdue(member snapshot.Member, deadline time.Duration, now time.Time) bool {
	since := stepTime(member)
	return deadline > 0 && !since.IsZero() && now.Sub(since) >= deadline
}

// standingOf takes a deleting candidate, since no other step can have a known end. The first case that fits decides.
func (s *search) standingOf(c *candidate) standing {
	step, _ := c.Step()
	isLate, end := isOverdue(c.Member, s.Deadline, s.now), s.knownEnd(c)
	switch {
	case c.isHeldForGood && s.now.Sub(c.heldSince) >= StallAfter, isLate && c.hasLasting:
		return stuck
	case !isLate && !isOverdue(c.Member, StallAfter, s.now):
		// No earlier count can have meant it.
		return moving
	case step == snapshot.StepDraining && (s.isDrainUnread || s.Workloads.IsBehind()):
		return unsure
	case !isLate:
		return moving
	case step == snapshot.StepTerminating:
		return stuck
	case s.now.Before(end):
		return moving
	case s.now.Sub(lo.Latest(end, c.Claim.LastPodEventTime)) < followUp:
		return unsure
	case step == snapshot.StepDraining && s.mayHaveUnseenEnd(c):
		return unsure
	default:
		return stuck
	}
}

// mayHaveUnseenEnd reports whether the grace period of a pod that was not read could be a known end.
func (s *search) mayHaveUnseenEnd(c *candidate) bool {
	return s.DoubtsUnseenDrains && !s.Workloads.HasAll(snapshot.SourcePods) &&
		c.Node.State() != snapshot.NodeUnreachable && !hasMissedDeadline(c.Claim, s.now)
}

// knownEnd is the last time, past or ahead, at which something ends by itself that the deletion waits for.
func (s *search) knownEnd(c *candidate) time.Time {
	end := lo.Latest(c.until, c.Claim.DrainDeadline)
	// An annotation that has just lapsed is no finding any more.
	for _, pod := range lo.FromPtr(s.Workloads).Pods[c.NodeName()] {
		if !pod.DoNotDisruptUntil().After(s.now) {
			end = lo.Latest(end, pod.DoNotDisruptUntil())
		}
	}
	return end
}

// hasMissedDeadline reports whether the time at which Karpenter should have forced the drain has come and gone.
func hasMissedDeadline(claim *snapshot.NodeClaim, now time.Time) bool {
	return !claim.DrainDeadline.IsZero() && now.Sub(claim.DrainDeadline) >= followUp
}
