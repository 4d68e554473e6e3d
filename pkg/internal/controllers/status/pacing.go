package status

import (
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/publish"
)

// earlySpacing is the minimum time between two early passes.
const earlySpacing = time.Second

// pacer decides whether a wake-up is a regular pass, an early one, or too soon for either.
type pacer struct {
	interval               time.Duration
	nextRegular, nextEarly time.Time
	// advanced has the pools that have had the write of the next regular pass already.
	advanced map[string]bool
}

func (p *pacer) advance(pool string, isRegular bool) {
	if p.advanced == nil {
		p.advanced = map[string]bool{}
	}
	p.advanced[pool] = !isRegular
}

func (p *pacer) wasAdvanced(pool string) bool { return p.advanced[pool] }

func (p *pacer) end(isRegular bool) {
	if isRegular {
		clear(p.advanced)
	}
}

// start returns how long to wait, or zero if a pass starts now.
func (p *pacer) start(now time.Time) (isRegular bool, wait time.Duration) {
	switch {
	case !now.Before(p.nextRegular):
		p.nextRegular = now.Add(p.interval)
		return true, 0
	case now.Before(p.nextEarly):
		return false, min(p.nextEarly.Sub(now), p.nextRegular.Sub(now))
	default:
		p.nextEarly = now.Add(earlySpacing)
		return false, 0
	}
}

// isDueEarly reports whether a needed write cannot wait for the next regular pass. A change of the nodes
// can, which bounds the writes of a busy pool to one an interval.
func isDueEarly(update publish.Update, now time.Time) bool {
	persistedNextChange := nextChange(update.Assessment.Previous)
	return update.IsUrgent() || !persistedNextChange.IsZero() && !now.Before(persistedNextChange)
}

func nextChange(status *v1.DisruptionStatus) time.Time {
	if status == nil || status.NextChangeTime == nil {
		return time.Time{}
	}
	return status.NextChangeTime.Time
}
