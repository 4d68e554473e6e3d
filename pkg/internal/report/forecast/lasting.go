package forecast

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/resource"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// FirstLasting is the first thing that rules out an end at the usual pace, or nil. The pool's nodes must have been counted.
func FirstLasting(pool fleet.Pool) *v1.Hold {
	isLasting := func(g holds.Group) bool { return g.Lasting }
	if group, isHeld := lo.Find(pool.Holds, isLasting); isHeld {
		return &group.Hold
	}
	// Behind a terminationGracePeriod, a lasting cause has yet to hold the drain for all of that time.
	if group, isHeld := lo.Find(holds.All(pool.Assessment.Held.Findings), isLasting); isHeld {
		return &group.Hold
	}
	outdated := int32(len(pool.Assessment.Outdated))
	if exceeded := ExceededLimits(pool.Pool.Status.Resources, pool.Pool.Spec.Limits); len(exceeded) > 0 && outdated > 0 {
		return &v1.Hold{Kind: v1.HoldNodePoolLimits, Lasting: true, Nodes: outdated, Objects: []string{pool.Pool.Name}, Message: exceeded[0]}
	}
	return nil
}

// ExceededLimits has a sentence for each limit at which Karpenter launches nothing more. It does launch at exactly the limit.
func ExceededLimits(used, limits snapshot.Resources) (sentences []string) {
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		if used[name] > limits[name] {
			sentences = append(sentences, fmt.Sprintf("The pool uses %s %s, which is above its limit of %s, so no replacement may fit (%s).",
				Quantity(used[name]), name, Quantity(limits[name]), v1.HoldNodePoolLimits))
		}
	}
	return sentences
}

// Quantity writes a large value as users do, such as 64Gi.
func Quantity(value float64) string {
	if math.Mod(value, 1<<20) == 0 && math.Abs(value) < math.MaxInt64 {
		return resource.NewQuantity(int64(value), resource.BinarySI).String()
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}
