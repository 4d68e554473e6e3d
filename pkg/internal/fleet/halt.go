package fleet

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/rollout"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// noteHalts tells each pool whether workloads fail on the new nodes of its NodeClass. The first snapshots are those of
// the pools, and each snapshot has an assessment.
func noteHalts(pools []Pool, snapshots []snapshot.Snapshot, assessments []*evaluate.Assessment, now time.Time) {
	halts, frozen := map[snapshot.NodeClassRef]*holds.Halt{}, map[snapshot.NodeClassRef][]holds.Frozen{}
	for i, s := range snapshots {
		status, ref := assessments[i].Status, s.Pool.Spec.Template.NodeClassRef()
		if holds.IsFrozenByCommand(s.Pool) {
			frozen[ref] = append(frozen[ref], frozenOf(s, assessments[i].Outdated, now))
		}
		if i < len(pools) {
			status = lo.FromPtr(pools[i].Disruption()).Rollout
		}
		isFailing := status != nil && status.State == v1.RolloutStalled && status.LastStallCause == string(v1.HoldPodsFailing)
		if !isFailing || halts[ref] != nil {
			continue
		}
		halts[ref] = &holds.Halt{Failing: s.Pool, NodeClass: s.NodeClass, Changes: status.Changes}
		if last, isKnown := lo.Last(status.Changes); isKnown {
			halts[ref].LastChange = rollout.DescribeChange(last)
		}
	}
	for _, s := range snapshots {
		if halt := halts[s.Pool.Spec.Template.NodeClassRef()]; halt != nil && !s.Pool.Deleting {
			halt.Pools = append(halt.Pools, s.Pool)
		}
	}
	for _, halt := range halts {
		slices.SortFunc(halt.Pools, func(a, b *snapshot.Pool) int { return cmp.Compare(a.Name, b.Name) })
	}
	for _, alike := range frozen {
		slices.SortFunc(alike, func(a, b holds.Frozen) int { return cmp.Compare(a.Pool.Name, b.Pool.Name) })
	}
	for i := range pools {
		ref := pools[i].Pool.Spec.Template.NodeClassRef()
		pools[i].Halt, pools[i].Frozen = halts[ref], frozen[ref]
	}
}

func frozenOf(s snapshot.Snapshot, outdated []drift.Outdated, now time.Time) holds.Frozen {
	waiting := lo.FilterMap(outdated, func(o drift.Outdated, _ int) (string, bool) {
		return o.NodeName(), !o.IsDisrupting()
	})
	return holds.Frozen{Pool: s.Pool, Nodes: lo.Compact(waiting), AtOnce: sizing.Options{}.Count(s).AtOnce(now)}
}

// LackingMoves names the pools, selected or of the same NodeClass as one that is, whose verdict may rest on moved pods
// that no running controller stores.
func (v View) LackingMoves() (names []string) {
	_, isExpired := v.ExpiredLease()
	classes := lo.Keyify(lo.Map(v.Pools, func(pool sizing.Sized, _ int) snapshot.NodeClassRef {
		return pool.Pool.Spec.Template.NodeClassRef()
	}))
	for _, s := range v.snapshots() {
		rolledOut := s.Pool.Status.Condition(v1.ConditionTypeRolledOut)
		isOpen := rolledOut != nil && rolledOut.Status != metav1.ConditionTrue
		if isOpen && lo.HasKey(classes, s.Pool.Spec.Template.NodeClassRef()) && (isExpired || !HasStoredWorkloads(s.Pool)) {
			names = append(names, s.Pool.Name)
		}
	}
	return names
}
