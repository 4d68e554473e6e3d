package explain

import (
	"fmt"
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

func leaseWarnings(view fleet.View) []string {
	lease, isExpired := view.ExpiredLease()
	if !isExpired {
		return nil
	}
	return []string{fmt.Sprintf("The controller's Lease %s/%s has expired; it was last renewed %s (%s ago). "+
		"Nothing is keeping the NodePools' stored status up to date.",
		lease.Namespace, v1.Reporter, words.Moment(lease.Renewed, view.At.Location()), words.Span(view.ReadTime.Sub(lease.Renewed)))}
}

// staleWarnings compares what the controller stored, if anything, with what is true now.
func staleWarnings(pool sizing.Sized, now time.Time) []string {
	stored, condition := sizing.StoredStatus(pool.Pool), pool.Pool.Status.Condition(v1.ConditionTypeDisruptionBlocked)
	if condition == nil {
		return nil
	}
	var cause string
	switch live := pool.Policy.Evaluate(pool.Tally, now); {
	case condition.ObservedGeneration != pool.Pool.Generation:
		cause = fmt.Sprintf("it is from generation %d, and the pool is at %d", condition.ObservedGeneration, pool.Pool.Generation)
	case stored != nil && stored.NextChangeTime != nil && stored.NextChangeTime.Time.Before(now):
		cause = fmt.Sprintf("a schedule changed the limit %s ago", words.Span(now.Sub(stored.NextChangeTime.Time)))
	case pool.Basis != sizing.BasisCluster:
		return nil
	case stored != nil && counts(stored) != counts(&live.Status):
		cause = "it has " + counts(stored)
	case condition.Reason != live.Condition.Reason:
		cause = fmt.Sprintf("its condition says %.50s, not %s", condition.Reason, live.Condition.Reason)
	default:
		return nil
	}
	return []string{"The stored status is stale: " + cause + ". A running controller catches up within its interval."}
}

func counts(s *v1.DisruptionStatus) string {
	return fmt.Sprintf("%s, %d drifted, %d disrupting and %d NotReady", words.Count(s.Nodes, "node"), s.Drifted, s.Disrupting, s.NotReady)
}
