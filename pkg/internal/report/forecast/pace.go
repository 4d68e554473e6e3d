package forecast

import (
	"time"

	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// PaceBasis says where the time per node comes from.
type PaceBasis string

// The bases.
const (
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

// PaceOf is the given time unless that is zero, or else the one that the controller has measured for the pool.
func PaceOf(pool *snapshot.Pool, given time.Duration) Pace {
	if given > 0 {
		return Pace{given.Seconds(), PaceGiven}
	}
	if stored := sizing.StoredStatus(pool); stored != nil && stored.Rollout != nil && stored.Rollout.SecondsPerNode > 0 {
		return Pace{min(float64(stored.Rollout.SecondsPerNode), budget.Horizon.Seconds()), PaceMeasured}
	}
	return Pace{}
}
