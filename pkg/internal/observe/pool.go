package observe

import (
	"bytes"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

func specTime(entries []metav1.ManagedFieldsEntry) (latest time.Time) {
	for _, entry := range entries {
		ownsSpec := entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.Raw, []byte(`"f:spec"`))
		if ownsSpec && entry.Time != nil && entry.Time.After(latest) {
			latest = entry.Time.UTC()
		}
	}
	return latest
}
