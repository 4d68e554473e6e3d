package invariants

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// version is one stored version of a NodePool, split into what is ours and what is not.
type version struct {
	metav1.ObjectMeta
	// condition is DisruptionBlocked.
	condition, rolledOut *metav1.Condition
	// field is nil unless we have written it.
	field *v1.DisruptionStatus
	rest  map[string]any
}

func split(pool *unstructured.Unstructured) *version {
	var typed struct {
		Metadata metav1.ObjectMeta
		Status   struct {
			Conditions []metav1.Condition
			Disruption json.RawMessage
		}
	}
	lo.Must0(json.Unmarshal(lo.Must(pool.MarshalJSON()), &typed))
	v := &version{
		ObjectMeta: typed.Metadata,
		condition:  meta.FindStatusCondition(typed.Status.Conditions, v1.ConditionTypeDisruptionBlocked),
		rolledOut:  meta.FindStatusCondition(typed.Status.Conditions, v1.ConditionTypeRolledOut),
		rest:       withoutOurs(pool.DeepCopy()),
	}
	weOwnField := slices.ContainsFunc(v.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return isOurs(e) && owns(e, `"f:disruption"`) })
	if !weOwnField || json.Unmarshal(typed.Status.Disruption, &v.field) != nil {
		v.field = nil
	}
	return v
}

func withoutOurs(pool *unstructured.Unstructured) map[string]any {
	pool.SetResourceVersion("")
	pool.SetManagedFields(nil)
	status, _ := pool.Object["status"].(map[string]any)
	conditions, _ := status["conditions"].([]any)
	// Whoever writes a status first has the server fill in this default.
	pool.Object["status"] = lo.Assign(map[string]any{"nodes": int64(0)}, status, map[string]any{
		"disruption": nil,
		"conditions": lo.Reject(conditions, func(c any, _ int) bool {
			conditionType := c.(map[string]any)["type"]
			return conditionType == v1.ConditionTypeDisruptionBlocked || conditionType == v1.ConditionTypeRolledOut
		}),
	})
	return pool.Object
}

// isShared reports whether someone else has had a hand in our condition or field, as a test that
// plants a status has. Older CRDs have one owner for the whole list of conditions.
func (v *version) isShared() bool {
	return slices.ContainsFunc(v.ManagedFields, func(e metav1.ManagedFieldsEntry) bool {
		shared := []string{`"f:disruption"`, v1.ConditionTypeDisruptionBlocked, v1.ConditionTypeRolledOut, `"f:conditions":{}`}
		return !isOurs(e) && slices.ContainsFunc(shared, func(field string) bool { return owns(e, field) })
	})
}

type author int

const (
	unknown author = iota
	us
	others
)

// authorOf tells who made a version from the one before. A manager's entry shows a write by a new time
// or a new field, so a second write to the same fields within a second shows only by what it changed.
func authorOf(before, after *version) author {
	for _, entry := range after.ManagedFields {
		old, found := lo.Find(before.ManagedFields, func(e metav1.ManagedFieldsEntry) bool {
			return e.Manager == entry.Manager && e.Operation == entry.Operation && e.Subresource == entry.Subresource
		})
		if !found || !old.Time.Equal(entry.Time) || len(entry.FieldsV1.Raw) > len(old.FieldsV1.Raw) {
			if isOurs(entry) {
				return us
			}
			return others
		}
	}
	if !after.isShared() && (differ(before.condition, after.condition) || differ(before.rolledOut, after.rolledOut) ||
		differ(before.field, after.field)) {
		return us
	}
	return unknown
}

func differ[T any](a, b *T) bool { return a != nil && b != nil && !equality.Semantic.DeepEqual(a, b) }

func isOurs(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == v1.Reporter }

func owns(entry metav1.ManagedFieldsEntry, statusField string) bool {
	return entry.Subresource == "status" && bytes.Contains(entry.FieldsV1.Raw, []byte(statusField))
}
