package budget

import (
	"math"
	"slices"
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// WidestLimit is the most nodes that the budgets let go at once for a reason, at any time within the horizon. It looks
// past a budget that always allows nothing, since that is a freeze which somebody will lift.
// It is 0 if that leaves none.
func (p *Policy) WidestLimit(reason v1.Reason, nodes int32, now time.Time) (widest int32) {
	open := *p
	open.Budgets = nil
	for _, b := range p.Budgets {
		if !b.Always || !b.IsZero() {
			renumbered := *b
			renumbered.Index = int32(len(open.Budgets))
			open.Budgets = append(open.Budgets, &renumbered)
		}
	}
	isFrozen := slices.ContainsFunc(p.Budgets, func(b *Budget) bool { return b.Always && b.IsZero() && b.Covers(reason) })
	ranked := open.rank(reason, nodes)
	if isFrozen && ranked[0] == nil {
		return 0
	}
	// The strictest comes first, so the last place that ever governs is the widest.
	last := 0
	for _, shares := range ranked.days(now, now.Add(Horizon)) {
		for place := range shares {
			if _, governs := shares[place].First(); governs {
				last = max(last, place)
			}
		}
		if last == len(ranked)-1 {
			break
		}
	}
	if ranked[last] == nil {
		return math.MaxInt32
	}
	return ranked[last].Limit(nodes)
}
