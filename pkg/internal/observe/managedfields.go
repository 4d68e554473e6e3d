package observe

import (
	"bytes"
	"slices"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// lastWriteOf is when a manager of all the named fields last wrote to the object, or zero.
func lastWriteOf(entries []metav1.ManagedFieldsEntry, fields ...string) (latest time.Time) {
	for _, entry := range entries {
		if lo.EveryBy(fields, func(field string) bool { return manages(entry, field) }) && entry.Time != nil && entry.Time.After(latest) {
			latest = entry.Time.UTC()
		}
	}
	return latest
}

// managersOf keeps the entries that have a field of the name.
func managersOf(entries []metav1.ManagedFieldsEntry, field string) snapshot.Managers {
	return slices.Clone(slices.DeleteFunc(slices.Clone(entries), func(entry metav1.ManagedFieldsEntry) bool { return !manages(entry, field) }))
}

func manages(entry metav1.ManagedFieldsEntry, field string) bool {
	return entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.Raw, []byte(`"f:`+field+`"`))
}
