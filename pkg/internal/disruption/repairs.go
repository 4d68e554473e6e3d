package disruption

import (
	"slices"
	"time"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// forcedDrain is how long a drain can take that has no time: Karpenter waits a minute for a pod that does not end.
const forcedDrain = 2 * time.Minute

// repairedClaims finds the NodeClaims that the repair which ignores budgets has deleted. Its only trace is on the Node,
// whose drain had no time from the start, and no event ties a Node to its NodeClaim. So the NodeClaims that were drained
// just then are taken for theirs, unless they are more than those Nodes.
func repairedClaims(events []*snapshot.Event) map[string]bool {
	isExplained := lo.SliceToMap(
		lo.Filter(events, func(e *snapshot.Event, _ int) bool { return e.End != "" }),
		func(e *snapshot.Event) (string, bool) { return e.Object, true })
	isRepair := func(e *snapshot.Event) bool {
		return e.Kind == "Node" && !e.DrainDeadline.IsZero() && e.DrainDeadline.Sub(e.First) <= clockSlack
	}
	signs := lo.Filter(events, func(e *snapshot.Event, _ int) bool {
		return !isExplained[e.Object] && (isRepair(e) || e.Kind == "NodeClaim" && e.Reason == karpv1.ConditionTypeDrained)
	})
	slices.SortFunc(signs, func(a, b *snapshot.Event) int { return a.First.Compare(b.First) })

	repaired := map[string]bool{}
	for i := 0; i < len(signs); i++ {
		if !isRepair(signs[i]) {
			continue
		}
		first, until := i, signs[i].First.Add(forcedDrain)
		for ; i+1 < len(signs) && !signs[i+1].First.After(until); i++ {
			if isRepair(signs[i+1]) {
				until = signs[i+1].First.Add(forcedDrain)
			}
		}
		nodes, claims := lo.FilterReject(signs[first:i+1], func(e *snapshot.Event, _ int) bool { return isRepair(e) })
		for _, claim := range claims {
			repaired[claim.Object] = len(claims) <= len(nodes)
		}
	}
	return repaired
}
