package holds

import (
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Pin is how a PodDisruptionBudget or do-not-disrupt keeps a node on purpose.
type Pin struct {
	// Finding is the oldest that does.
	Finding
	// AwaitsPods is since when a PodDisruptionBudget whose pods are not all Ready has held the node too, or zero.
	AwaitsPods time.Time
}

// HasHeld reports whether it has kept the node for long enough to be no passing thing.
func (p Pin) HasHeld(now time.Time) bool {
	return p.AwaitsPods.IsZero() && now.Sub(p.Since) >= StallAfter
}

// Pins has the nodes that are kept from being picked or drained in that way.
func (r Result) Pins(workloads *snapshot.Workloads) map[*snapshot.NodeClaim]Pin {
	pins, awaiting := map[*snapshot.NodeClaim]Pin{}, map[*snapshot.NodeClaim]time.Time{}
	for _, f := range r.Findings {
		claim := f.Member.Claim
		switch {
		case f.Latent || f.Stage != v1.StageDrifted && f.Stage != v1.StageDraining:
		case f.Kind == v1.HoldPodDisruptionBudget && awaitsPods(f, workloads):
			awaiting[claim] = f.Since
		case f.Kind == v1.HoldPodDisruptionBudget, f.Kind == v1.HoldOverlappingPodDisruptionBudgets,
			f.Kind == v1.HoldPodDoNotDisrupt, f.Kind == v1.HoldNodeDoNotDisrupt:
			if oldest, isPinned := pins[claim]; !isPinned || f.Since.Before(oldest.Since) {
				pins[claim] = Pin{Finding: f}
			}
		}
	}
	for claim, pin := range pins {
		pins[claim] = Pin{pin.Finding, awaiting[claim]}
	}
	return pins
}

func awaitsPods(f Finding, workloads *snapshot.Workloads) bool {
	pdb := f.PDBs[0]
	isClosedAnyway := pdb.Forbids || pdb.SyncFailed || !pdb.IsBehind && statusNeedsAllPods(pdb, workloads)
	return !isClosedAnyway || !f.Pod.Ready || pdb.CurrentHealthy < pdb.DesiredHealthy && !pdb.SyncFailed
}
