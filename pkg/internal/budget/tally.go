package budget

import (
	"cmp"
	"slices"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Tally counts the nodes of one pool as Karpenter's budgets do.
type Tally struct {
	Nodes      int32
	Disrupting int32
	NotReady   int32
	Drifted    int32
	// Consumers are all the NodeClaims that use up budget: the disrupting, then the NotReady.
	Consumers []v1.NodeClaimStatus
}

// Count tallies the members of a pool.
func Count(members []snapshot.Member) *Tally {
	tally := &Tally{}
	var disrupting, notReady []v1.NodeClaimStatus
	for _, member := range members {
		if !member.Counted {
			continue
		}
		tally.Nodes++
		if member.Claim.Drifted {
			tally.Drifted++
		}
		cause, since := member.Use()
		consumer := v1.NodeClaimStatus{Name: member.Claim.Name, NodeName: member.NodeName(), Cause: cause, StartTime: timeOrNil(since)}
		if cause == v1.CauseNotReady {
			notReady = append(notReady, consumer)
		} else if cause != "" {
			disrupting = append(disrupting, consumer)
		}
	}
	slices.SortFunc(disrupting, oldestFirst)
	slices.SortFunc(notReady, oldestFirst)
	tally.Disrupting, tally.NotReady = int32(len(disrupting)), int32(len(notReady))
	tally.Consumers = append(disrupting, notReady...)
	return tally
}

// Equal reports whether both have the same counts and consumers.
func (t *Tally) Equal(other *Tally) bool {
	return t.Nodes == other.Nodes && t.Drifted == other.Drifted &&
		slices.EqualFunc(t.Consumers, other.Consumers, func(a, b v1.NodeClaimStatus) bool {
			return a.Name == b.Name && a.NodeName == b.NodeName && a.Cause == b.Cause && a.StartTime.Equal(b.StartTime)
		})
}

// oldestFirst puts those without a start time last.
func oldestFirst(a, b v1.NodeClaimStatus) int {
	switch {
	case a.StartTime.Equal(b.StartTime):
		return cmp.Compare(a.Name, b.Name)
	case b.StartTime == nil || a.StartTime.Before(b.StartTime):
		return -1
	default:
		return 1
	}
}
