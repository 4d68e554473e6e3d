package nearby

import (
	"context"
	"slices"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	podrules "sigs.k8s.io/karpenter/pkg/utils/pod"

	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/explanation"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
)

// PDB is what is kept of a PodDisruptionBudget.
type PDB struct {
	Namespace, Name string
	selector        labels.Selector
	allowed         int32
	evictsUnhealthy bool
}

// PDBs lists the PodDisruptionBudgets of all namespaces.
func PDBs(ctx context.Context, config *rest.Config) ([]PDB, error) {
	query := query{policyv1.SchemeGroupVersion, "poddisruptionbudgets", metav1.NamespaceAll, "", kube.Kinds{"PodDisruptionBudgetList": &policyv1.PodDisruptionBudgetList{}}}
	return list(ctx, config, query, func(pdb *policyv1.PodDisruptionBudget) PDB {
		selector, err := metav1.LabelSelectorAsSelector(pdb.Spec.Selector)
		return PDB{
			Namespace: pdb.Namespace, Name: pdb.Name, allowed: pdb.Status.DisruptionsAllowed,
			selector:        lo.Ternary(err == nil, selector, labels.Nothing()),
			evictsUnhealthy: ptr.Deref(pdb.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow,
		}
	})
}

// StuckPods finds such pods on the given nodes, by node. It keeps nothing of the other pods.
func StuckPods(ctx context.Context, config *rest.Config, nodes sets.Set[string], pdbs []PDB) (map[string][]*explanation.StuckPod, error) {
	byNamespace := lo.GroupBy(pdbs, func(pdb PDB) string { return pdb.Namespace })
	query := query{corev1.SchemeGroupVersion, "pods", metav1.NamespaceAll, "status.phase!=Succeeded,status.phase!=Failed", kube.Kinds{"PodList": &corev1.PodList{}}}
	pods, err := list(ctx, config, query, func(pod *corev1.Pod) *explanation.StuckPod {
		if !nodes.Has(pod.Spec.NodeName) {
			return nil
		}
		return judge(pod, byNamespace[pod.Namespace])
	})
	return lo.GroupBy(lo.Compact(pods), func(pod *explanation.StuckPod) string { return pod.Node }), err
}

// judge follows Karpenter's ValidatePodsDisruptable.
func judge(pod *corev1.Pod, pdbs []PDB) *explanation.StuckPod {
	now := clock.RealClock{}
	stuck := &explanation.StuckPod{Name: pod.Namespace + "/" + pod.Name, Node: pod.Spec.NodeName, HoldsDrain: podrules.IsWaitingEviction(pod, now)}
	if !podrules.IsDisruptable(pod, now, nil) {
		if protection, err := time.ParseDuration(pod.Annotations[karpv1.DoNotDisruptAnnotationKey]); err == nil && pod.Status.StartTime != nil {
			stuck.Until = pod.Status.StartTime.Add(protection)
		}
		return stuck
	}
	matching := lo.Filter(pdbs, func(pdb PDB, _ int) bool { return pdb.selector.Matches(labels.Set(pod.Labels)) })
	if len(matching) == 0 || len(matching) == 1 && matching[0].lets(pod) || !podrules.IsEvictable(pod, now, nil) {
		return nil
	}
	stuck.PDBs = lo.Map(matching, func(pdb PDB, _ int) string { return pdb.Namespace + "/" + pdb.Name })
	return stuck
}

func (p PDB) lets(pod *corev1.Pod) bool {
	return p.allowed != 0 || p.evictsUnhealthy && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionFalse
	})
}
