package forecast

import (
	"cmp"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/rollout"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// PaceBasis says where the time per node comes from.
type PaceBasis string

// The bases.
const (
	PaceRecorded PaceBasis = "Recorded"
	PaceGiven    PaceBasis = "Given"
	PaceMeasured PaceBasis = "Measured"
	PaceAssumed  PaceBasis = "Assumed"
)

// Pace is how long one node uses up budget. The zero value stands for "not known".
type Pace struct {
	PerNodeSeconds float64   `json:"perNodeSeconds,omitempty"`
	PerNodeBasis   PaceBasis `json:"perNodeBasis,omitempty"`
}

// PerNode is the pace as a duration.
func (p Pace) PerNode() time.Duration { return time.Duration(p.PerNodeSeconds * float64(time.Second)) }

// PaceOf is the given time unless that is zero, or else the one that the controller has measured for the pool, in a
// rollout or failing that in its records.
func PaceOf(pool *snapshot.Pool, records []v1.Record, given time.Duration) Pace {
	if given > 0 {
		return Pace{given.Seconds(), PaceGiven}
	}
	if stored := sizing.StoredStatus(pool); stored != nil && stored.Rollout != nil && stored.Rollout.SecondsPerNode > 0 {
		return Pace{min(float64(stored.Rollout.SecondsPerNode), budget.Horizon.Seconds()), PaceMeasured}
	}
	// Nodes that had to wait for a replacement are most like those of a rollout.
	for _, cause := range []v1.Cause{v1.Cause(v1.ReasonDrifted), v1.Cause(v1.ReasonUnderutilized), v1.CauseExpired} {
		spans := lo.FilterMap(records, func(r v1.Record, _ int) (time.Duration, bool) {
			end := cmp.Or(r.DrainedTime, r.EndTime)
			return lo.FromPtr(end).Sub(r.Start()), end != nil && r.StartTime != nil && r.Cause == cause
		})
		if len(spans) > 0 {
			return Pace{lo.Clamp(rollout.Median(spans), time.Second, budget.Horizon).Seconds(), PaceRecorded}
		}
	}
	return Pace{}
}
