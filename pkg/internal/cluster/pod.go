package cluster

import (
	"cmp"
	"hash/crc32"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unique"

	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	podutil "sigs.k8s.io/karpenter/pkg/utils/pod"

	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// podMask has all that trimPod reads, itself or through Karpenter's predicates.
var podMask = kube.Mask{
	Fields: append(containerFields(),
		"metadata.name", "metadata.namespace", "metadata.labels", "metadata.ownerReferences",
		"metadata.creationTimestamp", "metadata.deletionTimestamp", "metadata.deletionGracePeriodSeconds",
		"spec.nodeName", "spec.restartPolicy", "spec.terminationGracePeriodSeconds", "spec.tolerations",
		"status.phase", "status.startTime", "status.conditions.type", "status.conditions.status",
		"status.conditions.lastTransitionTime", "spec.containers.image", "spec.initContainers.image",
		"spec.volumes.volumeSource.persistentVolumeClaim",
	),
	Annotation:       karpv1.DoNotDisruptAnnotationKey,
	OtherAnnotations: karpenter.IgnoredAnnotationKeys,
}

// beforeAllPods is a clock by which no pod's annotation has lapsed yet, so that a record does not depend on the time.
type beforeAllPods struct{ clock.RealClock }

func (beforeAllPods) Now() time.Time { return time.Time{} }

// trimPod asks Karpenter's own predicates, since tolerations and timed annotations are easy to get subtly wrong.
func trimPod(pod *corev1.Pod) *snapshot.Pod {
	record := &snapshot.Pod{
		Name:          pod.Name,
		Node:          pod.Spec.NodeName,
		Workload:      unique.Make(workloadOf(pod)),
		Since:         pod.CreationTimestamp.UTC(),
		EndsByItself:  pod.Spec.RestartPolicy == corev1.RestartPolicyNever || pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure,
		DoNotDisrupt:  podutil.IsDoNotDisruptActive(pod, beforeAllPods{}, nil),
		Drainable:     !podutil.ToleratesDisruptedNoScheduleTaint(pod) && !podutil.IsOwnedByNode(pod),
		Reschedulable: podutil.IsReschedulable(pod),
		Pending:       pod.Status.Phase == corev1.PodPending,
		Failure:       failureOf(pod),
	}
	record.ReadyChangeTime = record.Since
	if pod.DeletionTimestamp != nil {
		record.DeletionTime = pod.DeletionTimestamp.UTC()
		record.DeletionGracePeriodSeconds = uint32(lo.Clamp(lo.FromPtr(pod.DeletionGracePeriodSeconds), 0, math.MaxUint32))
	}
	if record.DoNotDisrupt {
		record.Since = lo.Latest(record.Since, lastWriteOf(pod.ManagedFields, karpv1.DoNotDisruptAnnotationKey))
	}
	if protection, err := time.ParseDuration(pod.Annotations[karpv1.DoNotDisruptAnnotationKey]); err == nil && record.DoNotDisrupt {
		record.DoNotDisruptUntilUnix = ptr.Deref(pod.Status.StartTime, pod.CreationTimestamp).Add(protection).Unix()
	}
	for _, condition := range pod.Status.Conditions {
		switch condition.Type {
		case corev1.DisruptionTarget:
			record.IsEvicted = condition.Status == corev1.ConditionTrue
		case corev1.PodReady:
			record.Ready, record.NotReady = condition.Status == corev1.ConditionTrue, condition.Status == corev1.ConditionFalse
			record.ReadyChangeTime = cmp.Or(condition.LastTransitionTime.UTC(), record.ReadyChangeTime)
		}
	}
	if started := pod.Status.StartTime; record.NotReady && started != nil {
		record.HasLostReadiness = record.ReadyChangeTime.Sub(started.Time) > firstStatusDelay
	}
	// A quick restart can leave the condition as it was.
	if record.Ready && record.Failure != nil {
		record.ReadyChangeTime = lo.Latest(record.ReadyChangeTime, record.Failure.RunningSince)
	}
	return record
}

// firstStatusDelay is how long after a pod's start the kubelet can first say that it is not Ready.
const firstStatusDelay = 5 * time.Second

func workloadOf(pod *corev1.Pod) snapshot.Workload {
	workload := snapshot.Workload{
		Namespace: pod.Namespace, Labels: snapshot.NewLabels(pod.Labels),
		TerminationGracePeriod: time.Duration(lo.FromPtr(pod.Spec.TerminationGracePeriodSeconds)) * time.Second,
		HasVolumeClaim:         slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil }),
		IgnoredAnnotation:      karpenter.IgnoredAnnotation(pod.Annotations),
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return workload
	}
	// The API server checks neither the length nor the characters of an owner's name.
	workload.Kind, workload.Name = words.Plain(owner.Kind), words.Plain(owner.Name)
	workload.Revision = revisionOf(pod, owner)
	if hash := pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]; owner.Kind == "ReplicaSet" && hash != "" {
		if deployment, isOfDeployment := strings.CutSuffix(workload.Name, "-"+hash); isOfDeployment {
			workload.Kind, workload.Name = "Deployment", deployment
		}
	}
	return workload
}

func revisionOf(pod *corev1.Pod, owner *metav1.OwnerReference) string {
	parts := []string{owner.Name, pod.Labels[appsv1.ControllerRevisionHashLabelKey]}
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			parts = append(parts, containers[i].Image)
		}
	}
	return strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(strings.Join(parts, " ")))), 16)
}
