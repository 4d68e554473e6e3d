package extension

import (
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// CRD is a CustomResourceDefinition.
type CRD = apiextensionsv1.CustomResourceDefinition

// Presence says whose status.disruption a CRD has.
type Presence int32

const (
	// Absent means that the CRD has room for our field.
	Absent Presence = iota
	// Ours means that the CRD has our schema, of any revision.
	Ours
	// Foreign means that someone else has defined the field.
	Foreign
	// Unsuitable means that the CRD has no v1 with a status schema to add to.
	Unsuitable
)

// Inspect tells whose status.disruption the CRD has.
func Inspect(crd *CRD) Presence {
	site, found := locate(crd)
	if !found {
		return Unsuitable
	}
	return PresenceIn(site.status)
}

// PresenceIn tells whose disruption property the schema of a NodePool's status has.
func PresenceIn(status apiextensionsv1.JSONSchemaProps) Presence {
	field, defined := status.Properties[Field]
	switch {
	case len(status.Properties) == 0:
		return Unsuitable
	case !defined:
		return Absent
	case RevisionOf(field.Description) == 0:
		return Foreign
	default:
		return Ours
	}
}

// site is the version of a CRD that gets the extension.
type site struct {
	columns     []Column
	status      apiextensionsv1.JSONSchemaProps
	columnsPath string
	fieldPath   string
}

func locate(crd *CRD) (site, bool) {
	i := slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return v.Name == Version && v.Schema != nil && v.Schema.OpenAPIV3Schema != nil
	})
	if i < 0 {
		return site{}, false
	}
	return site{
		columns:     crd.Spec.Versions[i].AdditionalPrinterColumns,
		status:      crd.Spec.Versions[i].Schema.OpenAPIV3Schema.Properties["status"],
		columnsPath: fmt.Sprintf("/spec/versions/%d/additionalPrinterColumns", i),
		fieldPath:   fmt.Sprintf("/spec/versions/%d/schema/openAPIV3Schema/properties/status/properties/%s", i, Field),
	}, true
}
