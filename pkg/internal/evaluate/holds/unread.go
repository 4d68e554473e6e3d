package holds

import (
	"slices"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// withUnread adds the stored holds that could not be looked for, so that a watch that fails cures nothing.
func (in Input) withUnread(listed []Group) []Group {
	for _, hold := range in.Stored {
		isFound := slices.ContainsFunc(listed, func(g Group) bool { return g.Is(hold) })
		if in.cannotCheck(hold) && !isFound {
			listed = append(listed, Group{Hold: hold})
		}
	}
	slices.SortStableFunc(listed, compareGroups)
	return lo.Slice(listed, 0, maxHolds)
}

// cannotCheck is true of every hold until the workloads have been read once.
func (in Input) cannotCheck(hold v1.Hold) bool {
	return in.Workloads == nil && hold.Kind != v1.HoldDriftLoop || !lo.EveryBy(kindOf(hold.Kind).reads(hold.Stage), in.Workloads.HasAll)
}

// hasUnreadDrain reports whether the pool shows a hold on a drain that cannot be checked.
func (in Input) hasUnreadDrain() bool {
	return slices.ContainsFunc(in.Stored, func(hold v1.Hold) bool { return hold.Stage == v1.StageDraining && in.cannotCheck(hold) })
}

// AfterEdit leaves out the stored holds that only an event told of, since it was about another template or other limits.
func AfterEdit(stored []v1.Hold) []v1.Hold {
	return lo.Reject(stored, func(hold v1.Hold, _ int) bool {
		return slices.Contains(kindOf(hold.Kind).reads(hold.Stage), snapshot.SourceEvents)
	})
}

// IsUnread reports whether only the stored status tells of the hold.
func (g Group) IsUnread() bool { return len(g.Findings) == 0 }
