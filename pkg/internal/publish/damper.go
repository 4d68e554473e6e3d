package publish

import (
	"cmp"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/rollout"
)

// holdsSettle is how long the holds must differ from the stored ones to be worth a write by themselves.
const holdsSettle = 30 * time.Second

// Damper saves writes, each of which makes Karpenter reconcile every NodeClaim of the pool. The totals and the
// estimate cause none, and neither does a hold that flaps. The zero value is ready for use.
type Damper struct {
	// holdsDifferSince has the pools whose holds are not the stored ones.
	holdsDifferSince map[string]time.Time
}

// Damp returns the assessment if it is worth a write, and otherwise one that says what the pool shows.
func (d *Damper) Damp(pool string, a *evaluate.Assessment, now time.Time) *evaluate.Assessment {
	since := cmp.Or(d.holdsDifferSince[pool], now)
	d.Forget(pool)
	stored := a.Previous
	if !rollout.IsOpen(a.Status.Rollout) && len(a.Status.Holds)+len(lo.FromPtr(stored).Holds) == 0 {
		return a
	}
	if stored == nil {
		return a.Estimated()
	}
	if !equality.Semantic.DeepEqual(a.Status.Holds, stored.Holds) {
		if d.holdsDifferSince == nil {
			d.holdsDifferSince = map[string]time.Time{}
		}
		if d.holdsDifferSince[pool] = since; now.Sub(since) >= holdsSettle {
			return a.Estimated()
		}
	}
	steady := a.Status
	steady.Rollout, steady.Holds = rollout.WithTotalsOf(*a.Status.Rollout, stored.Rollout), stored.Holds
	if !equality.Semantic.DeepEqual(&steady, stored) {
		return a.Estimated()
	}
	return a.With(steady.Rollout, steady.Holds)
}

// Forget drops what is kept of a pool.
func (d *Damper) Forget(pool string) { delete(d.holdsDifferSince, pool) }
