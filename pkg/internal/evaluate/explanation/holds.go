package explanation

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// podKinds are the kinds that a Hold can have.
var podKinds = []v1.HoldKind{v1.HoldPodDisruptionBudget, v1.HoldOverlappingPodDisruptionBudgets, v1.HoldPodDoNotDisrupt, v1.HoldNodeDoNotDisrupt}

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

// podHolds groups the findings that are about PodDisruptionBudgets and annotations, the most advanced stage first.
func (p *pool) podHolds(members []snapshot.Member) []*Hold {
	var findings []holds.Finding
	for _, member := range members {
		if member.Counted {
			findings = append(findings, p.findings[member.Claim]...)
		}
	}
	findings = lo.Filter(findings, func(f holds.Finding, _ int) bool { return f.Stage != "" && slices.Contains(podKinds, f.Kind) })
	groups := lo.PartitionBy(findings, func(f holds.Finding) string {
		return fmt.Sprint(f.Kind, "/", f.Stage, pdbNames(f), gracePeriod(f), lapseTime(f).IsZero(), f.Lasting, f.Member.Claim.DrainDeadline.IsZero())
	})
	merged := lo.Map(groups, func(alike []holds.Finding, _ int) *Hold { return p.merge(alike) })
	slices.SortStableFunc(merged, func(a, b *Hold) int {
		return cmp.Or(slices.Index(holds.Stages, a.Stage)-slices.Index(holds.Stages, b.Stage), len(b.Nodes)-len(a.Nodes))
	})
	return merged
}

func (p *pool) merge(alike []holds.Finding) *Hold {
	first := alike[0]
	hold := &Hold{Kind: first.Kind, Stage: first.Stage, PDBs: pdbNames(first), TerminationGracePeriod: gracePeriod(first), Lasting: first.Lasting}
	for _, f := range alike {
		hold.Nodes = append(hold.Nodes, f.Member.NodeName())
		hold.LapseTime = lo.Latest(hold.LapseTime, lapseTime(f))
		if f.Stage == v1.StageDraining {
			hold.Deadline = lo.Latest(hold.Deadline, f.Member.Claim.DrainDeadline)
		}
		if f.Pod != nil {
			hold.Pods, hold.Workloads = append(hold.Pods, f.Pod.Key()), append(hold.Workloads, f.Pod.Owner())
		}
	}
	hold.Nodes, hold.Workloads = lo.Uniq(hold.Nodes), lo.Uniq(hold.Workloads)
	hold.Message, hold.Advice = hold.cause(first.PDBs, p.now)+" "+hold.effect(p.now), hold.advice(first.PDBs, p.Pool)
	return hold
}

func pdbNames(f holds.Finding) []string {
	return lo.Map(f.PDBs, func(pdb *snapshot.PDB, _ int) string { return pdb.Key() })
}

func gracePeriod(f holds.Finding) string {
	if f.Kind == v1.HoldNodeDoNotDisrupt || f.Stage == v1.StageConsolidatable {
		return ""
	}
	return f.Member.Claim.TerminationGracePeriod
}

func lapseTime(f holds.Finding) time.Time {
	if f.Kind != v1.HoldPodDoNotDisrupt {
		return time.Time{}
	}
	return f.Pod.DoNotDisruptUntil
}

// otherHolds keeps every stored hold, since this user cannot see all the pods behind them.
func (p *pool) otherHolds(listed []v1.Hold) (others []OtherHold) {
	for _, hold := range listed {
		if p.IsStored || hold.Stage == "" || !slices.Contains(podKinds, hold.Kind) {
			others = append(others, OtherHold{Hold: hold, Advice: adviceOn(hold, p.Pool)})
		}
	}
	return others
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
		lo.Map(e.OtherHolds, func(h OtherHold, _ int) Entry { return Entry{string(h.Kind), h.Message, h.Advice, h.Lasting} }),
		lo.Map(e.Holds, func(h *Hold, _ int) Entry { return Entry{string(h.Kind), h.Message, h.Advice, h.Lasting} }),
	), func(entry Entry, _ int) bool { return entry.Lasting })
	return append(lasting, passing...)
}

// consolidationHold names the first thing that holds a candidate.
func (p *pool) consolidationHold(member snapshot.Member) (v1.HoldKind, bool) {
	found := slices.Concat(p.onCluster, p.findings[member.Claim])
	return lo.FirstOrEmpty(found).Kind, len(found) > 0
}

func (p *pool) describeConsolidationHold(kind v1.HoldKind, members []snapshot.Member) (message string, advice Advice) {
	if len(p.onCluster) > 0 {
		finding := p.onCluster[0]
		finding.Nodes = int32(len(members))
		hold := holds.Group([]holds.Finding{finding}, p.now)[0]
		return hold.Message, adviceOn(hold, p.Pool)
	}
	ofKind := lo.Filter(p.podHolds(members), func(hold *Hold, _ int) bool { return hold.Kind == kind })
	if message = ofKind[0].Message; len(ofKind) > 1 {
		message += fmt.Sprintf(" Holds of this kind keep %d nodes in all.", len(members))
	}
	return message, ofKind[0].Advice
}
