package outages

import (
	"fmt"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// protection is what keeps the last Ready pod of a workload, the strongest last. The zero value is nothing.
type protection int

const (
	// overridden is that of something which lets no pod go, until a terminationGracePeriod ends the drain.
	overridden protection = iota + 1
	protected
)

// judgeReplicas finds the workloads whose Ready pods could all be evicted at one time.
func (s *search) judgeReplicas(key snapshot.WorkloadKey, going []*snapshot.Pod) (Outage, bool) {
	ready := lo.Filter(going, func(pod *snapshot.Pod, _ int) bool { return pod.IsServing() })
	anyStays := len(ready) < lo.CountBy(s.workloads.Replicas[key], (*snapshot.Pod).IsServing)
	if len(ready) == 0 || anyStays || !s.goTogether(ready) {
		return Outage{}, false
	}
	byAnnotation := s.protectionByAnnotations(ready)
	strongest := max(byAnnotation, s.protectionByPDBs(ready))
	if strongest == protected {
		return Outage{}, false
	}
	o := s.newOutage(lo.Ternary(len(ready) == 1, SingleReplica, ReplicasTogether), ready)
	switch {
	case len(ready) == 1:
		o.Message = "It has one Ready pod"
	case len(o.Nodes) == 1:
		o.Message = fmt.Sprintf("Its %d Ready pods are on one node", len(ready))
	default:
		o.Message = fmt.Sprintf("Its %d Ready pods are on %s that the budgets let go at once",
			len(ready), words.Count(len(o.Nodes), "node"))
	}
	switch {
	case strongest == overridden:
		o.Message += ", and the terminationGracePeriod overrides what keeps " + lo.Ternary(len(ready) == 1, "that.", "them.")
	case s.workloads.Lacks(snapshot.SourcePDBs):
		o.Message += ". Whether a PodDisruptionBudget keeps one could not be read."
	case len(ready) == 1:
		o.Message += ", and nothing keeps that from being evicted."
	default:
		o.Message += ", and no PodDisruptionBudget keeps one."
	}
	o.Advice = s.situation.KeepUp(ready[0])
	if byAnnotation == overridden && o.Command != "" {
		o.Fix += " Then remove do-not-disrupt, so that the pods can move one at a time."
	}
	// The fix for a protection that is overridden lets the drain go on.
	for _, pod := range ready {
		if halt := s.places[pod.Node].pool.halt; halt != nil && strongest == overridden {
			o.Advice = halt.Instead()
		}
	}
	return o, true
}

// goTogether reports whether the budgets of each pool let all the pods' nodes go at once.
func (s *search) goTogether(pods []*snapshot.Pod) bool {
	nodes := lo.UniqMap(pods, func(pod *snapshot.Pod, _ int) string { return pod.Node })
	for pool, count := range lo.CountValuesBy(nodes, func(node string) *pool { return s.places[node].pool }) {
		if count > pool.atOnce {
			return false
		}
	}
	return true
}

func (s *search) isForcedOut(pod *snapshot.Pod) bool {
	return s.places[pod.Node].Claim.TerminationGracePeriod != ""
}

// protectionByAnnotations leaves out a do-not-disrupt that lapses.
func (s *search) protectionByAnnotations(ready []*snapshot.Pod) (strongest protection) {
	for _, pod := range ready {
		if member := s.places[pod.Node]; lo.FromPtr(member.Node).DoNotDisrupt && !member.IsDisrupting() {
			return protected
		}
		if pod.DoNotDisrupt && pod.DoNotDisruptUntil().IsZero() {
			strongest = max(strongest, lo.Ternary(s.isForcedOut(pod), overridden, protected))
		}
	}
	return strongest
}

// protectionByPDBs goes by what they will allow, since one can cover several workloads.
func (s *search) protectionByPDBs(ready []*snapshot.Pod) (strongest protection) {
	selected, overlaps := map[*snapshot.PDB][]*snapshot.Pod{}, false
	for _, pod := range ready {
		pdbs := s.workloads.PDBs.Selecting(pod)
		for _, pdb := range pdbs {
			selected[pdb] = append(selected[pdb], pod)
		}
		overlaps = overlaps || len(pdbs) > 1
	}
	ofClosed := lo.Ternary(lo.EveryBy(ready, s.isForcedOut), overridden, protected)
	for pdb, pods := range selected {
		switch roster := s.situation.Roster; {
		case overlaps || roster.IsClosed(pdb):
			strongest = max(strongest, ofClosed)
		case !roster.LetsAllGo(pdb, pods):
			return protected
		}
	}
	return strongest
}
