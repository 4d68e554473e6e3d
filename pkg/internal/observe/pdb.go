package observe

import (
	"iter"

	"github.com/samber/lo"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

func trimPDB(pdb *policyv1.PodDisruptionBudget) *snapshot.PDB {
	spec, status := pdb.Spec, pdb.Status
	record := &snapshot.PDB{
		Namespace: pdb.Namespace, Name: pdb.Name, Created: pdb.CreationTimestamp.UTC(),
		Allowed: status.DisruptionsAllowed, CurrentHealthy: status.CurrentHealthy, DesiredHealthy: status.DesiredHealthy, ExpectedPods: status.ExpectedPods,
		Forbids:         spec.MaxUnavailable.String() == "0" || spec.MaxUnavailable.String() == "0%" || spec.MinAvailable.String() == "100%",
		IsBehind:        status.ObservedGeneration != pdb.Generation,
		CountsPods:      spec.MinAvailable != nil && spec.MinAvailable.Type == intstr.Int,
		EvictsUnhealthy: ptr.Deref(spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow,
	}
	if selector, err := metav1.LabelSelectorAsSelector(spec.Selector); err == nil {
		record.Selector = selector
	}
	if owner := metav1.GetControllerOfNoCopy(pdb); owner != nil {
		record.Owner = words.Plain(owner.Kind) + " " + pdb.Namespace + "/" + words.Plain(owner.Name)
	}
	if status.DisruptionsAllowed > 0 {
		return record
	}
	record.BlockedSince = record.Created
	if condition := meta.FindStatusCondition(status.Conditions, policyv1.DisruptionAllowedCondition); condition != nil {
		record.BlockedSince, record.SyncFailed = condition.LastTransitionTime.UTC(), condition.Reason == policyv1.SyncFailedReason
	}
	return record
}

// countUnfinished counts pods for the few PodDisruptionBudgets whose status can mislead.
func countUnfinished(pdbs []*snapshot.PDB, pods iter.Seq[*snapshot.Pod]) map[*snapshot.PDB]int32 {
	counts := map[*snapshot.PDB]int32{}
	pdbs = lo.Filter(pdbs, func(pdb *snapshot.PDB, _ int) bool { return pdb.MayCountFinishedPods() })
	if len(pdbs) == 0 {
		return counts
	}
	index := snapshot.NewPDBIndex(pdbs)
	namespaces := lo.Keyify(lo.Map(pdbs, func(pdb *snapshot.PDB, _ int) string { return pdb.Namespace }))
	for pod := range pods {
		if lo.HasKey(namespaces, pod.Workload.Value().Namespace) {
			for _, pdb := range index.Selecting(pod) {
				counts[pdb]++
			}
		}
	}
	return counts
}
