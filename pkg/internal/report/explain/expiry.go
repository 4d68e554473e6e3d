package explain

import (
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
)

// Expiry is what expiry does while the budgets freeze a reason.
type Expiry struct {
	// ExpireAfter is the pool's setting. Each NodeClaim keeps the one it was made with.
	ExpireAfter string `json:"expireAfter,omitempty"`
	// Expiring are the nodes that it is taking now.
	Expiring []string `json:"expiring,omitempty"`
	// Due are the nodes that it will take before the freeze ends, the first of them at NextTime.
	Due      []string  `json:"due,omitempty"`
	NextTime time.Time `json:"nextTime,omitzero"`
	// FreezeEndTime is absent if no end is scheduled. Due then covers the next 366 days.
	FreezeEndTime time.Time `json:"freezeEndTime,omitzero"`
}

// expiry is nil unless a reason is frozen and nodes can expire meanwhile.
func expiry(pool sizing.Sized, result *budget.Result, at time.Time) *Expiry {
	var thaw time.Time
	for _, verdict := range result.Verdicts {
		if verdict.State == v1.StateZeroBudget || verdict.State == v1.StateInvalidBudget {
			thaw = lo.Latest(thaw, lo.CoalesceOrEmpty(verdict.UnblockTime, at.Add(budget.Horizon)))
		}
	}
	if thaw.IsZero() {
		return nil
	}
	found := &Expiry{ExpireAfter: pool.Pool.Spec.Template.ExpireAfter}
	if thaw.Before(at.Add(budget.Horizon)) {
		found.FreezeEndTime = thaw
	}
	for _, member := range pool.Members {
		switch due := member.Claim.ExpiryTime(); {
		case !member.Counted:
		case member.Claim.Cause == v1.CauseExpired:
			found.Expiring = append(found.Expiring, member.NodeName())
		case member.Claim.Deleted.IsZero() && !due.IsZero() && due.Before(thaw):
			found.Due, found.NextTime = append(found.Due, member.NodeName()), budget.Earliest(found.NextTime, due)
		}
	}
	_, never := time.ParseDuration(pool.Pool.Spec.Template.ExpireAfter)
	if len(found.Expiring)+len(found.Due) == 0 && (pool.Basis == sizing.BasisCluster || never != nil) {
		return nil
	}
	return found
}
