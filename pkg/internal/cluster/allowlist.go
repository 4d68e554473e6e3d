package cluster

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/samber/lo"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
)

type apiObject interface {
	runtime.Object
	metav1.Object
}

// allowList says what a snapshot has of the objects of one kind.
type allowList[O apiObject] struct {
	kind    schema.GroupVersionKind
	encoder kube.Encoder[O]
	// annotations, if set, tells those to keep.
	annotations func(object O, key string) bool
	// managedDepth is how many levels the managed fields keep of the spec and the status.
	managedDepth int
	// reduce, if set, takes out what no path can name.
	reduce func(O) O
}

// rawObject has its spec and status as the API server sent them.
type rawObject = nodeClassObject

// identity is the metadata of the kinds that have no mask.
var identity = []string{
	"metadata.name", "metadata.namespace", "metadata.uid", "metadata.generation", "metadata.creationTimestamp",
	"metadata.deletionTimestamp",
}

func encoderOf[O apiObject](common []string, fields ...string) kube.Encoder[O] {
	filtered := []string{"typeMeta", "metadata.annotations", "metadata.managedFields"}
	return kube.NewEncoder[O](slices.Concat(filtered, common, fields)...)
}

// allowLists follow what is decoded: the masks of pods and Nodes, and the types of NodeClaims and records.
type allowLists struct {
	pools   allowList[*rawObject]
	claims  allowList[*nodeClaimObject]
	nodes   allowList[*corev1.Node]
	pods    allowList[*corev1.Pod]
	pdbs    allowList[*policyv1.PodDisruptionBudget]
	events  allowList[*corev1.Event]
	leases  allowList[*coordinationv1.Lease]
	records allowList[*recordObject]
}

func newAllowLists() allowLists {
	return allowLists{
		pools: allowList[*rawObject]{
			kind: poolKind, encoder: encoderOf[*rawObject](identity, "metadata.labels", "spec", "status"),
			annotations:  func(_ *rawObject, key string) bool { return isOursOrKarpenters(key) },
			managedDepth: math.MaxInt,
		},
		claims: allowList[*nodeClaimObject]{
			kind: claimKind, encoder: encoderOf[*nodeClaimObject](identity, "metadata.labels", "spec", "status"),
			annotations: isAnnotationOfClaim, reduce: func(claim *nodeClaimObject) *nodeClaimObject {
				withholdUserData(lo.FromPtr(claim.Status).Conditions)
				return whereSame(trimNodeClaim, withoutRequirements)(claim)
			},
		},
		nodes: allowList[*corev1.Node]{
			kind: nodeKind, encoder: encoderOf[*corev1.Node](nodeMask.Fields),
			annotations: func(_ *corev1.Node, key string) bool { return nodeMask.HasAnnotation(key) }, managedDepth: 2,
		},
		pods: allowList[*corev1.Pod]{
			kind: podKind, encoder: encoderOf[*corev1.Pod](podMask.Fields),
			annotations: func(_ *corev1.Pod, key string) bool { return podMask.HasAnnotation(key) },
			reduce:      whereSame(trimPod, withoutRoutine),
		},
		pdbs: allowList[*policyv1.PodDisruptionBudget]{
			kind: pdbKind, encoder: encoderOf[*policyv1.PodDisruptionBudget](identity, "metadata.ownerReferences",
				"spec", "status"),
		},
		events: allowList[*corev1.Event]{
			kind: eventKind, encoder: encoderOf[*corev1.Event](nil, "metadata.name", "metadata.namespace",
				"involvedObject.kind", "involvedObject.name", "involvedObject.uid", "type", "reason", "message",
				"firstTimestamp", "lastTimestamp", "eventTime", "series", "count"),
			reduce: func(event *corev1.Event) *corev1.Event {
				event.Message = karpenter.WithoutUserData(event.Message)
				return event
			},
		},
		leases: allowList[*coordinationv1.Lease]{
			kind:    leaseKind,
			encoder: encoderOf[*coordinationv1.Lease](identity, "spec.renewTime", "spec.leaseDurationSeconds"),
		},
		records: allowList[*recordObject]{
			kind: recordKind, encoder: encoderOf[*recordObject](identity, "record"),
		},
	}
}

// nodeClassAllowList has the names of the spec's fields in the managed fields, but not what is below, such as tags.
func nodeClassAllowList(kind schema.GroupVersionKind) allowList[*nodeClassObject] {
	hashKey, versionKey := karpenter.HashAnnotations(kind.Group, kind.Kind)
	return allowList[*nodeClassObject]{
		kind: kind, encoder: encoderOf[*nodeClassObject](identity, "spec", "status"),
		annotations:  func(_ *nodeClassObject, key string) bool { return key == hashKey || key == versionKey },
		managedDepth: 2, reduce: onlyImages,
	}
}

// appendJSON changes the object.
func (a allowList[O]) appendJSON(text []byte, object O) ([]byte, error) {
	isKept := func(key string) bool { return a.annotations != nil && a.annotations(object, key) }
	annotations := lo.PickBy(object.GetAnnotations(), func(key, _ string) bool { return isKept(key) })
	object.SetAnnotations(lo.Ternary(len(annotations) > 0, annotations, nil))
	object.SetManagedFields(cutManagedFields(object.GetManagedFields(), a.managedDepth, isKept))
	object.GetObjectKind().SetGroupVersionKind(a.kind)
	if a.reduce != nil {
		object = a.reduce(object)
	}
	return a.encoder.Append(text, object)
}

// isAllowedPodEvent leaves out the kubelet's, which can quote a probe's output or a command.
func isAllowedPodEvent(event *corev1.Event) bool {
	reasons := []string{karpenter.ReasonEvicted, karpenter.ReasonFailedScheduling, karpenter.ReasonNominated}
	return slices.Contains(reasons, event.Reason)
}

func isOursOrKarpenters(key string) bool {
	return strings.HasPrefix(key, kube.KarpenterV1.Group+"/") || strings.HasPrefix(key, v1.Reporter+"/")
}

func isAnnotationOfClaim(claim *nodeClaimObject, key string) bool {
	hashKey, versionKey := karpenter.HashAnnotations(claim.Spec.NodeClassRef.Group, claim.Spec.NodeClassRef.Kind)
	return isOursOrKarpenters(key) || key == hashKey || key == versionKey || key == karpenter.AnnotationAKSMachine
}

// onlyImages can leave out the rest of the spec, since that is only ever compared with another version of it.
func onlyImages(class *nodeClassObject) *nodeClassObject {
	spec := lo.PickByKeys(class.Spec, []string{"amiFamily", "imageFamily"})
	var terms []struct {
		ID    string `json:"id,omitempty"`
		Alias string `json:"alias,omitempty"`
	}
	if json.Unmarshal(class.Spec[karpenter.FieldAMISelector], &terms) == nil {
		spec[karpenter.FieldAMISelector] = lo.Must(json.Marshal(terms))
	}
	status := lo.PickByKeys(lo.FromPtr(class.Status), []string{"amis", "images", "kubernetesVersion"})
	var conditions []metav1.Condition
	if _ = json.Unmarshal(lo.FromPtr(class.Status)["conditions"], &conditions); len(conditions) > 0 {
		withholdUserData(conditions)
		status["conditions"] = lo.Must(json.Marshal(conditions))
	}
	class.Spec, class.Status = spec, &status
	return class
}

func withholdUserData(conditions []metav1.Condition) {
	for i, condition := range conditions {
		conditions[i].Message = karpenter.WithoutUserData(condition.Message)
	}
}

// whereSame shortens only the objects of which that changes nothing that is read.
func whereSame[T, R any](trim func(*T) R, shorten func(T) *T) func(*T) *T {
	return func(whole *T) *T {
		short := shorten(*whole)
		return lo.Ternary(reflect.DeepEqual(trim(short), trim(whole)), short, whole)
	}
}

// withoutRequirements saves half of a NodeClaim, since they list every instance type that it could have had.
func withoutRequirements(claim nodeClaimObject) *nodeClaimObject {
	claim.Spec.Requirements = nil
	return &claim
}

// withoutRoutine saves what every healthy pod has, which is a third of it.
func withoutRoutine(pod corev1.Pod) *corev1.Pod {
	pod.Spec.Tolerations = without(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
		return t.Key == corev1.TaintNodeNotReady || t.Key == corev1.TaintNodeUnreachable
	})
	pod.Spec.Volumes = without(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim == nil })
	pod.Status.Conditions = without(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Status == corev1.ConditionTrue && c.Type != corev1.PodReady && c.Type != corev1.DisruptionTarget
	})
	pod.Status.ContainerStatuses = without(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool {
		return s.RestartCount == 0 && s.State.Running != nil
	})
	return &pod
}

// without is nil if nothing is left.
func without[T any](all []T, isLeftOut func(T) bool) (rest []T) {
	for _, item := range all {
		if !isLeftOut(item) {
			rest = append(rest, item)
		}
	}
	return rest
}
