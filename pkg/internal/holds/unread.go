package holds

import (
	"slices"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// withUnread adds the previous holds that could not be looked for, so that a watch that fails cures nothing.
func (in Input) withUnread(listed []Group) []Group {
	for _, hold := range in.Previous {
		isFound := slices.ContainsFunc(listed, func(g Group) bool { return g.Is(hold) })
		if in.cannotCheck(hold) && !isFound {
			listed = append(listed, Group{Hold: hold})
		}
	}
	slices.SortStableFunc(listed, compareGroups)
	return lo.Slice(listed, 0, maxHolds)
}

func (in Input) cannotCheck(hold v1.Hold) bool {
	k := kindOf(hold.Kind)
	// Where no condition tells of volumes, only the lack of pods does.
	restsOnAbsence := k.byElimination || hold.Kind == v1.HoldVolumeAttached
	return restsOnAbsence && in.Workloads.IsBehind() || !lo.EveryBy(k.reads(hold.Stage), in.Workloads.HasAll)
}

// hasUnreadDrain reports whether some drain had a hold that cannot be checked.
func (in Input) hasUnreadDrain() bool {
	return slices.ContainsFunc(in.Previous, func(hold v1.Hold) bool {
		return hold.Stage == v1.StageDraining && in.cannotCheck(hold)
	})
}

// AfterEdit leaves out the holds that only an event told of, since it was about another template or other limits.
func AfterEdit(previous []v1.Hold) []v1.Hold {
	return lo.Reject(previous, func(hold v1.Hold, _ int) bool {
		return slices.Contains(kindOf(hold.Kind).reads(hold.Stage), snapshot.SourceEvents)
	})
}

// IsUnchecked reports whether only the previous status tells of the hold.
func (g Group) IsUnchecked() bool { return len(g.Findings) == 0 }
