package rollout

import (
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// NewWork returns the replacement of the given outdated members, at the given pace.
func NewWork(members []snapshot.Member, outdated []drift.Outdated, tally *budget.Tally, perNode time.Duration) Work {
	work := Work{Tally: tally, PerNode: perNode}
	isOutdated := make(map[*snapshot.NodeClaim]bool, len(outdated))
	for _, o := range outdated {
		isOutdated[o.Claim] = true
	}
	for _, member := range members {
		switch {
		case member.Claim.InstanceTerminating:
		case isOutdated[member.Claim] && member.IsDisrupting():
			work.Replacing = append(work.Replacing, member.Claim.CauseTime)
		case isOutdated[member.Claim]:
			work.Waiting++
		case member.Counted && member.IsDisrupting():
			work.Others = append(work.Others, member.Claim.CauseTime)
		}
	}
	return work
}

// Estimated returns the verdict with its estimated end. That plays the schedules for up to a year, so it is made only
// on demand. There is none without a measured pace, or while a hold rules it out.
func (v Verdict) Estimated() Verdict {
	s, status := v.step, *v.Status
	isHeldForGood := s.held.BudgetFault != "" || slices.ContainsFunc(s.held.Listed, func(g holds.Group) bool { return g.Lasting })
	if status.SecondsPerNode == 0 || status.State == v1.RolloutStalled || status.State == v1.RolloutComplete || isHeldForGood {
		return v
	}
	if lastDrain := s.lastDrain(); !lastDrain.IsZero() {
		// An annotation's lapse is known before its hold is listed.
		timed := lo.Reject(s.held.Findings, func(f holds.Finding, _ int) bool { return f.LapseTime().IsZero() })
		if holds.RuleOut(lastDrain, slices.Concat(s.held.Listed, holds.All(timed)), s.now) {
			return v
		}
		status.EstimatedEndTime = snapshot.Stamp(lo.Latest(s.now, lastDrain.Add(s.terminationTime())))
	}
	v.Status = &status
	return v
}

// lastDrain is zero if the budgets leave no time for it.
func (s *step) lastDrain() time.Time {
	status := s.status
	work := NewWork(s.Members, s.Outdated, s.Tally, seconds(status.SecondsPerNode))
	drained := int(status.Replaced) + len(s.terminating())
	if work.Waiting == 0 && len(work.Replacing) == 0 {
		return timeOf(status.LastProgressTime)
	}
	atBest := work.Simulate(s.Policy, s.now)
	if drained == 0 || status.StartTime == nil || atBest.EndTime.IsZero() || work.Waiting == 0 {
		return atBest.EndTime
	}
	// Karpenter seldom keeps the budget full: it pauses between nodes, and pods or their PodDisruptionBudgets
	// can make it go one at a time. So each node's time is stretched by how empty the budget has been so far.
	available := (s.now.Sub(status.StartTime.Time) - seconds(status.SecondsWaiting+status.SecondsStalled)).Seconds() * float64(atBest.Peak)
	used := work.PerNode.Seconds() * float64(drained)
	for _, since := range work.Replacing {
		used += s.now.Sub(budget.Earliest(since, s.now)).Seconds()
	}
	work.PerNode = time.Duration(min(float64(work.PerNode)*max(1, available/used), float64(budget.Horizon)))
	return work.Simulate(s.Policy, s.now).EndTime
}

// terminationTime is how long an instance takes to end: the median so far or, before any has, at least as long as the first has taken.
func (s *step) terminationTime() (longest time.Duration) {
	if len(s.Progress.terminations) > 0 {
		return Median(s.Progress.terminations)
	}
	for _, claim := range s.terminating() {
		longest = max(longest, s.now.Sub(claim.TerminationStepTime))
	}
	return longest
}

func seconds(n int64) time.Duration { return time.Duration(n) * time.Second }
