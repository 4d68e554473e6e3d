package cluster

import (
	"bytes"
	"encoding/json"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

func trimPool(object *nodePoolObject) *snapshot.Pool {
	delete(object.Annotations, corev1.LastAppliedConfigAnnotation)
	pool := &snapshot.Pool{
		Name:            object.Name,
		Labels:          object.Labels,
		Annotations:     object.Annotations,
		Spec:            object.Spec,
		UID:             object.UID,
		ResourceVersion: object.ResourceVersion,
		Generation:      object.Generation,
		Deleting:        object.DeletionTimestamp != nil,
		Managers:        managersOf(object.ManagedFields, "template"),
		StatusTime:      lastWriteOf(object.ManagedFields, "disruption", "status"),
		// An edit that only removes fields moves no manager's time, but if it changes the hash, Karpenter's does.
		SpecTime: lo.Latest(lastWriteOf(object.ManagedFields, "spec"), lastWriteOf(object.ManagedFields, karpv1.NodePoolHashAnnotationKey)),
	}
	if object.Status != nil {
		pool.Status = trimPoolStatus(object.Status, object.ManagedFields)
	}
	return pool
}

func trimPoolStatus(stored *nodePoolStatus, managers []metav1.ManagedFieldsEntry) snapshot.PoolStatus {
	status := snapshot.PoolStatus{Exists: true, RawConditions: stored.Conditions, Resources: stored.Resources, NodeClassGeneration: stored.NodeClassGeneration}
	for _, raw := range stored.Conditions {
		var condition metav1.Condition
		if json.Unmarshal(raw, &condition) != nil {
			condition = metav1.Condition{}
		}
		if isForeign(condition, managers) {
			status.Foreign, condition = append(status.Foreign, condition.Type), metav1.Condition{}
		}
		status.Conditions = append(status.Conditions, condition)
	}
	status.HasKeyedConditions = lo.SomeBy(managers, func(entry metav1.ManagedFieldsEntry) bool {
		return bytes.Contains(lo.FromPtr(entry.FieldsV1).Raw, []byte(`"k:{\"type\":\"Ready\"}"`))
	})
	status.Disruption = decodeIfOurs(stored.Disruption)
	return status
}

// decodeIfOurs goes by the shape alone. Whoever writes also asks the CRD, through extension.Served.
func decodeIfOurs(raw json.RawMessage) *v1.DisruptionStatus {
	var field v1.DisruptionStatus
	if json.Unmarshal(raw, &field) != nil || field.BlockedSummary == "" && len(field.Reasons) == 0 {
		return nil
	}
	return &field
}
