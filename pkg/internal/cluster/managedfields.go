package cluster

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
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

// fieldTree is what a manager owns.
type fieldTree map[string]fieldTree

// cutManagedFields keeps so many levels of the spec and the status, and some annotations. The rest has the names of
// environment variables and tags.
func cutManagedFields(
	entries []metav1.ManagedFieldsEntry, depth int, isKeptAnnotation func(string) bool,
) (kept []metav1.ManagedFieldsEntry) {
	for _, entry := range entries {
		var owned fieldTree
		if json.Unmarshal(lo.FromPtr(entry.FieldsV1).Raw, &owned) != nil {
			continue
		}
		tree := lo.PickByKeys(owned, []string{"f:spec", "f:status"}).cut(depth)
		annotations := lo.PickBy(owned["f:metadata"]["f:annotations"], func(key string, _ fieldTree) bool {
			return isKeptAnnotation(strings.TrimPrefix(key, "f:"))
		})
		if len(annotations) > 0 {
			tree["f:metadata"] = fieldTree{"f:annotations": annotations}
		}
		if len(tree) > 0 {
			entry.FieldsV1 = &metav1.FieldsV1{Raw: lo.Must(json.Marshal(tree))}
			kept = append(kept, entry)
		}
	}
	return kept
}

func (t fieldTree) cut(depth int) fieldTree {
	if depth == 0 {
		return fieldTree{}
	}
	return lo.MapValues(t, func(child fieldTree, _ string) fieldTree { return child.cut(depth - 1) })
}
