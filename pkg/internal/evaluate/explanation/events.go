package explanation

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/sizing"
)

// EventGroup is one message that Karpenter recorded on some NodeClaims of a pool.
type EventGroup struct {
	Type       string    `json:"type"`
	Reason     string    `json:"reason"`
	Message    string    `json:"message"`
	NodeClaims []string  `json:"nodeClaims"`
	LastTime   time.Time `json:"lastTime"`
}

// groupEvents returns the groups of each pool, newest first.
func groupEvents(pools []sizing.Sized, events []Event) map[string][]*EventGroup {
	owners := map[string]string{}
	for _, pool := range pools {
		for _, member := range pool.Members {
			owners[member.Claim.Name] = pool.Pool.Name
		}
	}
	// A NodeClaim that is starting or has failed to is not a member, but is named after its pool.
	poolOf := func(e Event) string {
		return cmp.Or(owners[e.NodeClaim], e.NodeClaim[:max(0, strings.LastIndex(e.NodeClaim, "-"))])
	}
	telling := lo.Reject(events, func(e Event, _ int) bool { return isBookkeeping(e) })
	slices.SortStableFunc(telling, func(a, b Event) int { return b.Last.Compare(a.Last) })
	groups := map[string][]*EventGroup{}
	for _, alike := range lo.PartitionBy(telling, func(e Event) [3]string { return [3]string{poolOf(e), e.Reason, e.Message} }) {
		newest := alike[0]
		groups[poolOf(newest)] = append(groups[poolOf(newest)], &EventGroup{
			Type: newest.Type, Reason: newest.Reason, Message: newest.Message, LastTime: newest.Last.UTC(),
			NodeClaims: lo.Uniq(lo.Map(alike, func(e Event, _ int) string { return e.NodeClaim })),
		})
	}
	return groups
}

// isBookkeeping spots the events that echo every change of a condition or finalizer.
func isBookkeeping(event Event) bool {
	return strings.HasPrefix(event.Message, "Status condition transitioned") || event.Reason == "Finalized"
}

// Event is an event on a NodeClaim.
type Event struct {
	NodeClaim, Type, Reason, Message string
	Last                             time.Time
}
