package rollout

import (
	"slices"
	"time"

	"github.com/samber/lo"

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

// forecast is what an estimate needs. That plays the schedules for up to a year, so it is made only on demand.
type forecast struct {
	work        Work
	policy      *budget.Policy
	drained     int32
	termination time.Duration
	now         time.Time
}

// forecast is nil without a measured pace, and while something holds that only a person can end.
func (r *Record) forecast(status *v1.RolloutStatus, held holds.Result) *forecast {
	isHeldForGood := slices.ContainsFunc(held.Listed, func(g holds.Group) bool { return g.Lasting }) || held.BudgetFault != ""
	if status.SecondsPerNode == 0 || status.State == v1.RolloutStalled || status.State == v1.RolloutComplete || isHeldForGood {
		return nil
	}
	return &forecast{
		work: NewWork(r.Members, r.Outdated, r.Tally, seconds(status.SecondsPerNode)), policy: r.Policy,
		drained: status.Replaced + int32(len(r.terminating)), termination: r.terminationTime(), now: r.now,
	}
}

// Estimated returns the status with its estimated end.
func (r Result) Estimated() *v1.RolloutStatus {
	if r.forecast == nil {
		return r.Status
	}
	status := *r.Status
	if lastDrain := r.forecast.lastDrain(&status); !lastDrain.IsZero() {
		status.EstimatedEndTime = snapshot.Stamp(lo.Latest(r.forecast.now, lastDrain.Add(r.forecast.termination)))
	}
	return &status
}

// lastDrain is zero if the budgets leave no time for it.
func (f *forecast) lastDrain(status *v1.RolloutStatus) time.Time {
	work := f.work
	if work.Waiting == 0 && len(work.Replacing) == 0 {
		return timeOf(status.LastProgressTime)
	}
	atBest := work.Simulate(f.policy, f.now)
	if f.drained == 0 || status.StartTime == nil || atBest.EndTime.IsZero() || work.Waiting == 0 {
		return atBest.EndTime
	}
	// Karpenter seldom keeps the budget full: it pauses between nodes, and pods or their PodDisruptionBudgets
	// can make it go one at a time. So each node's time is stretched by how empty the budget has been so far.
	available := (f.now.Sub(status.StartTime.Time) - seconds(status.SecondsWaiting+status.SecondsStalled)).Seconds() * float64(atBest.Peak)
	used := work.PerNode.Seconds() * float64(f.drained)
	for _, since := range work.Replacing {
		used += f.now.Sub(budget.Earliest(since, f.now)).Seconds()
	}
	work.PerNode = time.Duration(min(float64(work.PerNode)*max(1, available/used), float64(budget.Horizon)))
	return work.Simulate(f.policy, f.now).EndTime
}

// terminationTime is how long an instance takes to end: the median so far or, before any has, at least as long as the first has taken.
func (r *Record) terminationTime() (longest time.Duration) {
	if len(r.Journal.terminations) > 0 {
		return median(r.Journal.terminations)
	}
	for _, claim := range r.terminating {
		longest = max(longest, r.now.Sub(claim.TerminationStepTime))
	}
	return longest
}

func seconds(n int64) time.Duration { return time.Duration(n) * time.Second }
