package observe

import (
	"bytes"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// lastWriteOf is when a manager of the named field last wrote to the object, or zero.
func lastWriteOf(entries []metav1.ManagedFieldsEntry, field string) (latest time.Time) {
	key := []byte(`"f:` + field + `"`)
	for _, entry := range entries {
		isManager := entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.Raw, key)
		if isManager && entry.Time != nil && entry.Time.After(latest) {
			latest = entry.Time.UTC()
		}
	}
	return latest
}
