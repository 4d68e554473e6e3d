package cluster

import (
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

func trimPDB(pdb *policyv1.PodDisruptionBudget) *snapshot.PDB {
	spec, status := pdb.Spec, pdb.Status
	record := &snapshot.PDB{
		Namespace: pdb.Namespace, Name: pdb.Name, Created: pdb.CreationTimestamp.UTC(),
		MinAvailable: spec.MinAvailable, MaxUnavailable: spec.MaxUnavailable,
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
