package cluster

import (
	"slices"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// nodeMask has all that trimNode reads.
var nodeMask = kube.Mask{
	Fields: []string{
		"metadata.name", "metadata.labels", "metadata.deletionTimestamp",
		"spec.providerID", "spec.taints", "status.conditions", "status.nodeInfo.kubeletVersion",
		"status.volumesAttached",
	},
	Annotation: karpv1.DoNotDisruptAnnotationKey, Managed: "taints",
}

func trimNode(node *corev1.Node) *snapshot.Node {
	record := &snapshot.Node{
		Name:           node.Name,
		ProviderID:     node.Spec.ProviderID,
		Pool:           node.Labels[karpv1.NodePoolLabelKey],
		KubeletVersion: strings.TrimPrefix(node.Status.NodeInfo.KubeletVersion, "v"),
		Deleted:        lo.FromPtr(node.DeletionTimestamp).UTC(),
		Registered:     node.Labels[karpv1.NodeRegisteredLabelKey] == "true",
		Initialized:    node.Labels[karpv1.NodeInitializedLabelKey] == "true",
		Tainted:        slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&karpv1.DisruptedNoScheduleTaint) }),
		DoNotDisrupt:   node.Annotations[karpv1.DoNotDisruptAnnotationKey] == "true",
	}
	if record.DoNotDisrupt {
		record.DoNotDisruptSince = lastWriteOf(node.ManagedFields, karpv1.DoNotDisruptAnnotationKey)
	}
	if record.Tainted {
		record.TaintTime = lastWriteOf(node.ManagedFields, "taints")
	}
	if !record.Deleted.IsZero() {
		record.Volumes = strings.Join(lo.Map(node.Status.VolumesAttached, volumeName), " ")
	}
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			if record.Ready = condition.Status == corev1.ConditionTrue; !record.Ready {
				record.NotReadySince = condition.LastTransitionTime.UTC()
				record.Unreachable = condition.Status == corev1.ConditionUnknown
			}
			break
		}
	}
	return record
}

// volumeName gives "vol-0abc" of "kubernetes.io/csi/ebs.csi.aws.com^vol-0abc".
func volumeName(volume corev1.AttachedVolume, _ int) string {
	name := string(volume.Name)
	return words.Plain(name[strings.LastIndex(name, "^")+1:])
}
