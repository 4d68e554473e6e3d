package rollout

import (
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget/calendar"
)

// Work is a rollout that has yet to be played under some budgets.
type Work struct {
	Tally *budget.Tally
	// PerNode is how long each node uses up budget.
	PerNode time.Duration
	// Waiting is how many nodes have yet to start.
	Waiting int32
	// Replacing and Others are since when the nodes that are disrupting already have been: those of the
	// rollout, and the rest. A zero time stands for now.
	Replacing, Others []time.Time
}

// Outcome is how a rollout goes if Karpenter starts on a node the moment that the budget has room.
type Outcome struct {
	// EndTime is zero if not every node starts within budget.Horizon.
	EndTime time.Time
	// Peak is the most nodes that would be disrupting together.
	Peak int32
	// Unlimited says that some node would start while no budget is active.
	Unlimited bool
}

// Simulate plays the rollout under a pool's schedules and, for a static pool, its limit.
func (w Work) Simulate(policy *budget.Policy, now time.Time) Outcome {
	s := &simulation{Work: w, Outcome: Outcome{EndTime: now}}
	s.spare, s.hasSpareLimit = policy.Spec.SpareNodes()
	doneTime := func(since time.Time) time.Time { return lo.Latest(now, budget.Earliest(since, now).Add(w.PerNode)) }
	for _, since := range slices.Concat(w.Replacing, w.Others) {
		s.start(batch{1, doneTime(since)})
	}
	slices.SortFunc(s.underWay, func(a, b batch) int { return a.done.Compare(b.done) })
	for _, since := range w.Replacing {
		s.EndTime = lo.Latest(s.EndTime, doneTime(since))
	}

	const stride = 7 * calendar.Day
	horizon := now.Add(budget.Horizon)
	for from := now; s.Waiting > 0 && from.Before(horizon); from = from.Add(stride) {
		for _, period := range policy.Periods(v1.ReasonDrifted, w.Tally, from, budget.Earliest(from.Add(stride), horizon)) {
			s.play(period)
		}
	}
	if s.Waiting > 0 {
		s.EndTime = time.Time{}
	}
	return s.Outcome
}

type simulation struct {
	Work
	Outcome
	spare         int32
	hasSpareLimit bool
	// underWay holds the nodes that use up budget, by when they are done, and busy their number.
	underWay []batch
	busy     int32
}

type batch struct {
	nodes int32
	done  time.Time
}

func (s *simulation) play(period budget.Period) {
	for at := period.Start; s.Waiting > 0 && at.Before(period.End); at = s.underWay[0].done {
		for len(s.underWay) > 0 && !s.underWay[0].done.After(at) {
			s.busy, s.underWay = s.busy-s.underWay[0].nodes, s.underWay[1:]
		}
		starting := s.Waiting
		if limit := period.Status.Limit; limit != nil {
			starting = min(starting, *limit-s.Tally.NotReady-s.busy)
		}
		if s.hasSpareLimit {
			starting = min(starting, s.spare-s.busy)
		}
		if starting > 0 {
			s.Waiting, s.EndTime = s.Waiting-starting, at.Add(s.PerNode)
			s.start(batch{starting, s.EndTime})
			s.Unlimited = s.Unlimited || period.Status.Limit == nil && !s.hasSpareLimit
		}
		if len(s.underWay) == 0 {
			return
		}
	}
}

func (s *simulation) start(b batch) {
	s.underWay, s.busy = append(s.underWay, b), s.busy+b.nodes
	s.Peak = max(s.Peak, s.busy)
}
