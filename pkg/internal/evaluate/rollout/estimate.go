package rollout

import (
	"slices"
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/holds"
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

// estimateEnd is zero without a measured pace, and while something holds that only a person can end.
func estimateEnd(in Input, status *v1.RolloutStatus, listed []v1.Hold, now time.Time) time.Time {
	isHeldForGood := slices.ContainsFunc(listed, func(hold v1.Hold) bool { return hold.Lasting }) || holds.BudgetIsAtFault(in.Drift.State)
	if status.SecondsPerNode == 0 || status.State == v1.RolloutStalled || isHeldForGood {
		return time.Time{}
	}
	work := NewWork(in.Members, in.Outdated, in.Tally, seconds(status.SecondsPerNode))
	atBest := work.Simulate(in.Policy, now)
	if status.Replaced == 0 || status.StartTime == nil || atBest.EndTime.IsZero() || work.Waiting == 0 {
		return atBest.EndTime
	}
	// Karpenter seldom keeps the budget full: it pauses between nodes, and pods or their PodDisruptionBudgets
	// can make it go one at a time. So each node's time is stretched by how empty the budget has been so far.
	available := (now.Sub(status.StartTime.Time) - seconds(status.SecondsWaiting+status.SecondsStalled)).Seconds() * float64(atBest.Peak)
	used := work.PerNode.Seconds() * float64(status.Replaced)
	for _, since := range work.Replacing {
		used += now.Sub(budget.Earliest(since, now)).Seconds()
	}
	work.PerNode = time.Duration(min(float64(work.PerNode)*max(1, available/used), float64(budget.Horizon)))
	return work.Simulate(in.Policy, now).EndTime
}

func seconds(n int64) time.Duration { return time.Duration(n) * time.Second }
