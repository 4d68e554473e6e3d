package snapshot

import (
	"encoding/json"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// MaxChanges bounds the changes of a rollout, and the edits that are kept of one object.
const MaxChanges = 10

// The fields of a change that are no path in an object.
const (
	FieldImage   = "image"
	FieldVersion = "kubernetesVersion"
	// FieldHash is the provider's hash of a NodeClass, which can change with no edit.
	FieldHash = "hash"
)

// Managers are the managed fields of an object, but for those of its status.
type Managers []metav1.ManagedFieldsEntry

// Of returns the manager of a field that wrote last, and when. That write may have been to another of its fields.
func (m Managers) Of(path ...string) (name string, at time.Time) {
	for _, entry := range m {
		fields := json.RawMessage(lo.FromPtr(entry.FieldsV1).Raw)
		for _, key := range path {
			var children object
			_ = json.Unmarshal(fields, &children)
			fields = children["f:"+key]
		}
		if written := lo.FromPtr(entry.Time).UTC(); fields != nil && !written.Before(at) {
			name, at = words.Shorten(entry.Manager), written
		}
	}
	return name, at
}

// Since leaves out those that have not written since the earlier version. A patch that only removes something shows
// in no entry, so the manager of what is left of a field need not have changed it.
func (m Managers) Since(earlier Managers) Managers {
	return lo.Reject(m, func(entry metav1.ManagedFieldsEntry, _ int) bool {
		return lo.SomeBy(earlier, func(was metav1.ManagedFieldsEntry) bool {
			return was.Manager == entry.Manager && was.Time.Equal(entry.Time)
		})
	})
}

// Stamp gives a time as it is stored, or nil for the zero time.
func Stamp(t time.Time) *metav1.Time {
	if t.IsZero() {
		return nil
	}
	return &metav1.Time{Time: t.UTC().Truncate(time.Second)}
}
