package explain

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Advice is the next step.
type Advice = holds.Advice

// Hold is a PodDisruptionBudget or an annotation that holds some nodes of a pool in the same way.
type Hold struct {
	Kind  v1.HoldKind `json:"kind"`
	Stage v1.Stage    `json:"stage"`
	PDBs  []string    `json:"podDisruptionBudgets,omitempty"`
	Pods  []string    `json:"pods,omitempty"`
	Nodes []string    `json:"nodes"`
	// TerminationGracePeriod is that of the NodeClaims, where it overrides the hold.
	TerminationGracePeriod string `json:"terminationGracePeriod,omitempty"`
	// Deadline is when the last of the draining nodes has its pods deleted.
	Deadline time.Time `json:"deadline,omitzero"`
	// LapseTime is when all the annotations, if they give a duration, have lapsed.
	LapseTime time.Time `json:"lapseTime,omitzero"`
	Message   string    `json:"message"`
	Advice
	Workloads []string `json:"workloads,omitempty"`
	Lasting   bool     `json:"lasting"`
}

// OtherHold is a hold of the status that no Hold tells in more detail.
type OtherHold struct {
	v1.Hold
	Advice
}

// podHolds lists each cause among the PodDisruptionBudgets and annotations, the most advanced stage first.
func (p *pool) podHolds(members []snapshot.Member) (found []*Hold) {
	counted := lo.Filter(members, func(m snapshot.Member, _ int) bool { return m.Counted })
	for _, group := range holds.All(p.findingsOf(counted)) {
		for _, cause := range group.Causes() {
			first := cause.Findings[0]
			found = append(found, &Hold{
				Kind: cause.Kind, Stage: cause.Stage, Lasting: cause.Lasting, Message: cause.Detail(p.now), Advice: p.adviceOn(cause),
				PDBs: lo.Map(first.PDBs, func(pdb *snapshot.PDB, _ int) string { return pdb.Key() }),
				Pods: cause.PodNames(), Nodes: cause.NodeNames(), Workloads: cause.WorkloadNames(),
				TerminationGracePeriod: first.GracePeriod(), Deadline: cause.ForcedTime(), LapseTime: cause.LapseTime(),
			})
		}
	}
	slices.SortStableFunc(found, func(a, b *Hold) int { return cmp.Or(holds.CompareStages(a.Stage, b.Stage), len(b.Nodes)-len(a.Nodes)) })
	return found
}

// otherHolds keeps every stored hold, since this user cannot see all the pods behind them.
func (p *pool) otherHolds(listed []holds.Group) (others []OtherHold) {
	for _, group := range listed {
		if p.IsStored || !group.HasCauses() {
			others = append(others, OtherHold{Hold: group.Hold, Advice: p.adviceOn(group)})
		}
	}
	return others
}

func (p *pool) adviceOn(group holds.Group) Advice {
	return group.Advice(p.Situation(p.State() == v1.RolloutStalled || p.IsOverdue(group.Since)))
}

// RolloutEvidence is what holds the outdated nodes of an assessed pool, and those that use up its budget.
func RolloutEvidence(assessed fleet.Pool, view fleet.View) Evidence {
	p := newPool(assessed, view)
	leaving := lo.Filter(p.Members, func(m snapshot.Member, _ int) bool { return p.isOutdated(m) || m.IsDisrupting() })
	return Evidence{Holds: p.podHolds(leaving), OtherHolds: p.otherHolds(p.Holds)}
}

// Entry is a hold of either type, in words.
type Entry struct {
	Kind    string
	Message string
	Advice
	Lasting bool
}

// Entries lists all the holds, the lasting ones first.
func (e Evidence) Entries() []Entry {
	lasting, passing := lo.FilterReject(slices.Concat(
		lo.Map(e.OtherHolds, func(h OtherHold, _ int) Entry {
			return Entry{string(h.Kind), h.Message, h.Advice, h.Lasting}
		}),
		lo.Map(e.Holds, func(h *Hold, _ int) Entry {
			return Entry{string(h.Kind), h.Message, h.Advice, h.Lasting}
		}),
	), func(entry Entry, _ int) bool { return entry.Lasting })
	return append(lasting, passing...)
}
