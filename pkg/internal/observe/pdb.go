package observe

import (
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

func trimPDB(pdb *policyv1.PodDisruptionBudget) *snapshot.PDB {
	status := pdb.Status
	record := &snapshot.PDB{
		Namespace: pdb.Namespace, Name: pdb.Name,
		Allowed: status.DisruptionsAllowed, CurrentHealthy: status.CurrentHealthy, DesiredHealthy: status.DesiredHealthy, ExpectedPods: status.ExpectedPods,
		EvictsUnhealthy: ptr.Deref(pdb.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow,
	}
	if selector, err := metav1.LabelSelectorAsSelector(pdb.Spec.Selector); err == nil {
		record.Selector = selector
	}
	if status.DisruptionsAllowed > 0 {
		return record
	}
	record.BlockedSince = pdb.CreationTimestamp.UTC()
	if condition := meta.FindStatusCondition(status.Conditions, policyv1.DisruptionAllowedCondition); condition != nil {
		record.BlockedSince = condition.LastTransitionTime.UTC()
	}
	maxUnavailable, minAvailable := pdb.Spec.MaxUnavailable.String(), pdb.Spec.MinAvailable.String()
	record.NeverAllows = maxUnavailable == "0" || maxUnavailable == "0%" || minAvailable == "100%" ||
		status.ObservedGeneration == pdb.Generation && status.DesiredHealthy >= status.ExpectedPods
	return record
}
