package extension

import (
	"encoding/json"

	"github.com/samber/lo"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// Served is what the cluster's NodePool schema lets us store. The zero value is a CRD without the extension.
type Served struct {
	Presence Presence
	// partial is the schema of the field if it is ours but lacks some property, as an older revision does.
	partial *apiextensionsv1.JSONSchemaProps
}

// ServedBy tells what a CRD lets us store.
func ServedBy(crd *CRD) Served {
	site, _ := locate(crd)
	return ServedByStatus(site.status)
}

// ServedByStatus tells what the schema of a NodePool's status lets us store.
func ServedByStatus(status apiextensionsv1.JSONSchemaProps) Served {
	served := Served{Presence: PresenceIn(status)}
	if field := status.Properties[Field]; served.Presence == Ours && !covers(field, Full.Schema()) {
		served.partial = &field
	}
	return served
}

// IsWhole reports whether all of our field can be stored.
func (s Served) IsWhole() bool { return s.Presence == Ours && s.partial == nil }

// Owned returns a stored value if it is ours to read, replace or remove, or else nil. A value of ours can
// linger after its schema has gone, but under someone else's schema no value is ours, whatever it looks like.
func (s Served) Owned(stored *v1.DisruptionStatus) *v1.DisruptionStatus {
	if s.Presence == Foreign || s.Presence == Unsuitable {
		return nil
	}
	return stored
}

// Prune returns what the API server would keep of a status, or nil if the field is not ours to write.
func (s Served) Prune(status *v1.DisruptionStatus) *v1.DisruptionStatus {
	if s.Presence != Ours {
		return nil
	}
	if s.partial == nil {
		return status
	}
	var tree any
	lo.Must0(json.Unmarshal(lo.Must(json.Marshal(status)), &tree))
	prune(tree, *s.partial)
	pruned := &v1.DisruptionStatus{}
	lo.Must0(json.Unmarshal(lo.Must(json.Marshal(tree)), pruned))
	return pruned
}

func covers(served, wanted apiextensionsv1.JSONSchemaProps) bool {
	if wanted.Items != nil {
		return covers(itemsOf(served), itemsOf(wanted))
	}
	for name, property := range wanted.Properties {
		if found, exists := served.Properties[name]; !exists || !covers(found, property) {
			return false
		}
	}
	return true
}

func prune(value any, schema apiextensionsv1.JSONSchemaProps) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			prune(item, itemsOf(schema))
		}
	case map[string]any:
		for name := range value {
			if property, exists := schema.Properties[name]; exists {
				prune(value[name], property)
			} else {
				delete(value, name)
			}
		}
	}
}

func itemsOf(schema apiextensionsv1.JSONSchemaProps) apiextensionsv1.JSONSchemaProps {
	return lo.FromPtr(lo.FromPtr(schema.Items).Schema)
}
