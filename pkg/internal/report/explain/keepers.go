package explain

import (
	"cmp"
	"maps"
	"slices"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// describeKeepers names the workloads that keep the members from being empty, those with the most pods there first.
func (p *pool) describeKeepers(members []snapshot.Member) string {
	pods := map[string]int{}
	for _, member := range members {
		for _, pod := range p.podsOn(member) {
			if pod.Reschedulable {
				pods[pod.Owner()]++
			}
		}
	}
	return " That is because of " + words.Some(slices.SortedFunc(maps.Keys(pods), func(a, b string) int {
		return cmp.Or(pods[b]-pods[a], cmp.Compare(a, b))
	})) + "."
}
