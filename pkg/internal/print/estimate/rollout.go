package estimate

import (
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/calendar"
)

// rollout plays Karpenter at its best: it starts on a node the moment that the budget has room.
type rollout struct {
	tally   *budget.Tally
	perNode time.Duration
	waiting int32
	// underWay holds the nodes that use up budget, by when they are done, and busy their number.
	underWay []batch
	busy     int32
	// last is when the last node to be replaced, of those started, is done.
	last time.Time
	peak int32
	// unlimited is whether any node started while no budget was active.
	unlimited bool
}

type batch struct {
	nodes int32
	done  time.Time
}

// play reports whether every node has started within the model's horizon.
func (r *rollout) play(policy *budget.Policy, now time.Time) bool {
	const stride = 7 * calendar.Day
	horizon := now.Add(budget.Horizon)
	for from := now; r.waiting > 0 && from.Before(horizon); from = from.Add(stride) {
		for _, period := range policy.Periods(v1.ReasonDrifted, r.tally, from, budget.Earliest(from.Add(stride), horizon)) {
			r.playPeriod(period)
		}
	}
	return r.waiting == 0
}

func (r *rollout) playPeriod(period budget.Period) {
	for at := period.Start; r.waiting > 0 && at.Before(period.End); at = r.underWay[0].done {
		for len(r.underWay) > 0 && !r.underWay[0].done.After(at) {
			r.busy, r.underWay = r.busy-r.underWay[0].nodes, r.underWay[1:]
		}
		starting := r.waiting
		if limit := period.Status.Limit; limit != nil {
			starting = min(starting, *limit-r.tally.NotReady-r.busy)
		}
		if starting > 0 {
			r.waiting, r.last = r.waiting-starting, at.Add(r.perNode)
			r.start(batch{starting, r.last})
			r.unlimited = r.unlimited || period.Status.Limit == nil
		}
		if len(r.underWay) == 0 {
			return
		}
	}
}

// start takes batches in the order in which they are done.
func (r *rollout) start(b batch) {
	r.underWay, r.busy = append(r.underWay, b), r.busy+b.nodes
	r.peak = max(r.peak, r.busy)
}
