package observe

import (
	"bytes"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
		SpecTime:        specTime(object.ManagedFields),
		Deleting:        object.DeletionTimestamp != nil,
	}
	if object.Status != nil {
		pool.Status = trimPoolStatus(object.Status)
	}
	return pool
}

func trimPoolStatus(stored *nodePoolStatus) snapshot.PoolStatus {
	status := snapshot.PoolStatus{Exists: true, RawConditions: stored.Conditions, Resources: stored.Resources}
	for _, raw := range stored.Conditions {
		var condition metav1.Condition
		if json.Unmarshal(raw, &condition) != nil {
			condition = metav1.Condition{}
		}
		status.Conditions = append(status.Conditions, condition)
	}
	if json.Unmarshal(stored.Disruption, &status.Disruption) != nil {
		status.Disruption = nil
	}
	return status
}

func specTime(entries []metav1.ManagedFieldsEntry) (latest time.Time) {
	for _, entry := range entries {
		ownsSpec := entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.Raw, []byte(`"f:spec"`))
		if ownsSpec && entry.Time != nil && entry.Time.After(latest) {
			latest = entry.Time.UTC()
		}
	}
	return latest
}
