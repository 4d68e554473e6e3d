package preview

import (
	"fmt"
	"maps"
	"slices"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// firstLasting is the first thing that rules out an end at the usual pace, or nil. The pool's nodes must have been counted.
func firstLasting(pool fleet.Pool) *v1.Hold {
	isLasting := func(g holds.Group) bool { return g.Lasting }
	if group, isHeld := lo.Find(pool.Holds, isLasting); isHeld {
		return &group.Hold
	}
	// Behind a terminationGracePeriod, a lasting cause has yet to hold the drain for all of that time.
	if group, isHeld := lo.Find(holds.All(pool.Assessment.Held.Findings), isLasting); isHeld {
		return &group.Hold
	}
	outdated := int32(len(pool.Assessment.Outdated))
	if exceeded := exceededLimits(pool.Pool.Status.Resources, pool.Pool.Spec.Limits); len(exceeded) > 0 && outdated > 0 {
		return &v1.Hold{Kind: v1.HoldNodePoolLimits, Lasting: true, Nodes: outdated, Objects: []string{pool.Pool.Name}, Message: exceeded[0]}
	}
	return nil
}

// exceededLimits has a sentence for each limit at which Karpenter launches nothing more. It does launch at exactly the limit.
func exceededLimits(used, limits snapshot.Resources) (sentences []string) {
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		if used[name] > limits[name] {
			sentences = append(sentences, fmt.Sprintf("The pool uses %s %s, which is above its limit of %s, so no replacement may fit (%s).",
				quantity(used[name]), name, quantity(limits[name]), v1.HoldNodePoolLimits))
		}
	}
	return sentences
}
