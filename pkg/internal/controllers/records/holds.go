package records

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const maxHolds = 5

// hold is something that has kept a node, from since until it was last seen.
type hold struct {
	kind        v1.HoldKind
	object      string
	since, last time.Time
}

// NoteHolds takes the holds that a pool lists.
func (r *Recorder) NoteHolds(listed []holds.Group, now time.Time) {
	if r.options.Retention == 0 || len(listed) == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, group := range listed {
		var last *snapshot.NodeClaim
		for _, f := range group.Findings {
			if f.Member.Claim == last || f.Kind == v1.HoldDriftLoop {
				continue
			}
			last = f.Member.Claim
			known := r.holds[last.Name]
			switch i := slices.IndexFunc(known, func(h hold) bool { return h.kind == f.Kind }); {
			case i >= 0:
				known[i].last = now
			case len(known) < maxHolds:
				r.holds[last.Name] = append(known, hold{kind: f.Kind, object: lo.FirstOrEmpty(f.ObjectNames()), since: cmp.Or(f.Since, now), last: now})
			}
		}
	}
}

func (r *Recorder) heldBy(claim string) []v1.RecordedHold {
	r.mu.Lock()
	defer r.mu.Unlock()
	return lo.Map(r.holds[claim], func(h hold, _ int) v1.RecordedHold {
		return v1.RecordedHold{Kind: h.kind, Object: h.object, Seconds: int64(max(0, h.last.Sub(h.since).Seconds()))}
	})
}
