package cluster

import (
	"encoding/json"
	"time"

	"github.com/awslabs/operatorpkg/status"
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// nodeClassObject stays raw where providers differ, so that no shape keeps a list from decoding.
type nodeClassObject = object[map[string]json.RawMessage, map[string]json.RawMessage]

func trimNodeClass(kind schema.GroupKind, object *nodeClassObject) *snapshot.NodeClass {
	hashKey, versionKey := karpenter.HashAnnotations(kind.Group, kind.Kind)
	class := &snapshot.NodeClass{
		NodeClassRef: snapshot.NodeClassRef{Group: kind.Group, Kind: kind.Kind, Name: object.Name},
		UID:          object.UID, Generation: object.Generation,
		Fields: snapshot.NodeClassFields(object.Spec), Managers: managersOf(object.ManagedFields, "spec"),
		Hash: object.Annotations[hashKey], HashVersion: object.Annotations[versionKey],
		SpecTime:   lastWriteOf(object.ManagedFields, "spec"),
		StatusTime: lo.Latest(lastWriteOf(object.ManagedFields, "status"), lastWriteOf(object.ManagedFields, hashKey)),
	}
	stored := lo.FromPtr(object.Status)
	switch kind.Group {
	case karpenter.GroupAWS:
		_ = json.Unmarshal(stored["amis"], &class.Images)
	case karpenter.GroupAzure:
		_ = json.Unmarshal(stored["images"], &class.Images)
		_ = json.Unmarshal(stored["kubernetesVersion"], &class.KubernetesVersion)
	}
	var conditions []metav1.Condition
	_ = json.Unmarshal(stored["conditions"], &conditions)
	ready := lo.FromPtr(meta.FindStatusCondition(conditions, status.ConditionReady))
	switch class.LacksGeneration = ready.ObservedGeneration == 0; {
	case !class.LacksGeneration && ready.ObservedGeneration != class.Generation:
	case ready.Status == metav1.ConditionTrue:
		class.ResolvedTime = lo.Latest(class.SpecTime, ready.LastTransitionTime.UTC(), object.CreationTimestamp.UTC(), time.Unix(0, 0))
	case ready.Status == metav1.ConditionFalse:
		class.NotReady = whyNotReady(conditions, ready)
	}
	return class
}

// whyNotReady prefers the condition that Ready only names. That of the validation fails after any other.
func whyNotReady(conditions []metav1.Condition, ready metav1.Condition) string {
	cause := lo.FindOrElse(conditions, ready, func(c metav1.Condition) bool {
		return c.Status == metav1.ConditionFalse && c.Type != status.ConditionReady && c.Type != karpv1.ConditionTypeValidationSucceeded
	})
	return words.Plain(cause.Reason) + ": " + words.Plain(karpenter.WithoutUserData(cause.Message))
}

// keepSameNodeClass returns the held version if nothing has changed that bears on a verdict, as when the provider
// rewrites its status.
func keepSameNodeClass(held, next *snapshot.NodeClass) *snapshot.NodeClass {
	isSameSpec := held.UID == next.UID && held.Generation == next.Generation && held.SpecTime.Equal(next.SpecTime)
	isAsReady := held.NotReady == next.NotReady && held.ResolvedTime.IsZero() == next.ResolvedTime.IsZero()
	isAsSeen := !held.LacksGeneration || next.LacksGeneration && held.IsStatusNewer() == next.IsStatusNewer()
	return lo.Ternary(isSameSpec && isAsReady && isAsSeen && held.HasSameStatus(next), held, next)
}
