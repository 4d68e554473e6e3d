package observe

import (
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

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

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
	}
	if pod.DeletionTimestamp != nil {
		record.DeletionTime, record.GracePeriod = pod.DeletionTimestamp.UTC(), time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0))*time.Second
	}
	if record.DoNotDisrupt {
		record.Since = lo.Latest(record.Since, lastWriteOf(pod.ManagedFields, karpv1.DoNotDisruptAnnotationKey))
	}
	if protection, err := time.ParseDuration(pod.Annotations[karpv1.DoNotDisruptAnnotationKey]); err == nil && record.DoNotDisrupt {
		record.DoNotDisruptUntil = ptr.Deref(pod.Status.StartTime, pod.CreationTimestamp).UTC().Add(protection)
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			record.Ready, record.NotReady = condition.Status == corev1.ConditionTrue, condition.Status == corev1.ConditionFalse
		}
	}
	return record
}

func workloadOf(pod *corev1.Pod) snapshot.Workload {
	workload := snapshot.Workload{Namespace: pod.Namespace, Labels: snapshot.NewLabels(pod.Labels)}
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return workload
	}
	// The API server checks neither the length nor the characters of an owner's name.
	workload.Kind, workload.Name = words.Plain(owner.Kind), words.Plain(owner.Name)
	if hash := pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]; owner.Kind == "ReplicaSet" && hash != "" {
		if deployment, isOfDeployment := strings.CutSuffix(workload.Name, "-"+hash); isOfDeployment {
			workload.Kind, workload.Name = "Deployment", deployment
		}
	}
	return workload
}
