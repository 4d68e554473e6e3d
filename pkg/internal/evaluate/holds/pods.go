package holds

import (
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// terminationSlack is how long past its deletion time a drain still waits for a pod.
const terminationSlack = time.Minute

func ofPods(base Finding, workloads *snapshot.Workloads, now time.Time) (findings []Finding) {
	if workloads == nil {
		return nil
	}
	isDrain := base.Stage == v1.StageDraining || base.Latent
	for _, pod := range workloads.Pods[base.Member.NodeName()] {
		finding := base
		finding.Pod = pod
		switch {
		case isDrain && !pod.Drainable:
		case !pod.DeletionTime.IsZero():
			finding.asTerminating(now)
		case pod.DoNotDisrupt && (pod.DoNotDisruptUntil.IsZero() || now.Before(pod.DoNotDisruptUntil)):
			finding.Kind, finding.Lasting = v1.HoldPodDoNotDisrupt, true
			finding.Since, finding.Until = lo.Latest(base.Since, pod.Created), budget.Earliest(base.Until, pod.DoNotDisruptUntil)
		case pod.Drainable:
			finding.asProtected(workloads.PDBs.Selecting(pod))
		}
		if finding.Kind == "" {
			continue
		}
		// A Job's pod ends by itself, and a terminationGracePeriod ends any drain.
		isBounded := !finding.Until.IsZero() || isDrain && base.Member.Claim.TerminationGracePeriod != ""
		finding.Lasting = finding.Lasting && !isBounded && pod.Workload.Value().Kind != "Job"
		findings = append(findings, finding)
	}
	return findings
}

func (f *Finding) asTerminating(now time.Time) {
	if end := f.Pod.DeletionTime.Add(terminationSlack); f.Stage == v1.StageDraining && now.Before(end) {
		f.Kind = v1.HoldPodTerminating
		f.Since, f.Until = lo.Latest(f.Since, f.Pod.DeletionTime.Add(-f.Pod.GracePeriod)), budget.Earliest(f.Until, end)
	}
}

// asProtected follows Karpenter's rule for a node that waits, and the eviction API's for one that drains.
func (f *Finding) asProtected(pdbs []*snapshot.PDB) {
	isDraining := f.Stage == v1.StageDraining
	if len(pdbs) == 0 || isDraining && f.Pod.Pending {
		return
	}
	if len(pdbs) > 1 {
		f.Kind, f.PDBs, f.Lasting = v1.HoldOverlappingPodDisruptionBudgets, pdbs, true
		return
	}
	pdb := pdbs[0]
	isExempt := pdb.EvictsUnhealthy && f.Pod.NotReady
	if isDraining && !f.Pod.Ready {
		isExempt = pdb.EvictsUnhealthy || pdb.DesiredHealthy > 0 && pdb.CurrentHealthy >= pdb.DesiredHealthy
	}
	if pdb.Allowed == 0 && !isExempt {
		f.Kind, f.PDBs, f.Lasting, f.Since = v1.HoldPodDisruptionBudget, pdbs, pdb.NeverAllows, lo.Latest(f.Since, pdb.BlockedSince)
	}
}
