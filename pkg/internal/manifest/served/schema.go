// Package served does to a manifest what kubectl and the API server would, by the schema that the cluster serves. It
// runs neither the schema's CEL rules nor admission webhooks.
package served

import (
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Schema is that of one version of a custom resource.
type Schema struct {
	structure *structural.Structural
	validator validation.SchemaValidator
}

// NewSchema finds a kind in a document of /openapi/v3. Unlike /openapi/v2, that keeps the defaults and what may be null.
func NewSchema(openAPI []byte, kind schema.GroupVersionKind) (*Schema, error) {
	var document struct {
		Components struct {
			Schemas map[string]struct {
				Kinds []metav1.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
				apiextensionsv1.JSONSchemaProps
			} `json:"schemas"`
		} `json:"components"`
	}
	if err := json.Unmarshal(openAPI, &document); err != nil {
		return nil, err
	}
	for _, published := range document.Components.Schemas {
		if slices.Contains(published.Kinds, metav1.GroupVersionKind(kind)) {
			return compile(&published.JSONSchemaProps)
		}
	}
	return nil, fmt.Errorf("the cluster publishes no schema of %s", kind.Kind)
}

func compile(published *apiextensionsv1.JSONSchemaProps) (*Schema, error) {
	// The schema of a CRD without any is published as a bare object.
	if published.Properties == nil {
		published.XPreserveUnknownFields = new(true)
	}
	var props apiextensions.JSONSchemaProps
	err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(published, &props, nil)
	if err != nil {
		return nil, err
	}
	dropObjectMeta(&props, true)
	s := &Schema{}
	if s.structure, err = structural.NewStructural(&props); err != nil {
		return nil, err
	}
	// The server publishes the defaults as they were written, and prunes them before use.
	if err = defaulting.PruneDefaults(s.structure); err != nil {
		return nil, err
	}
	s.validator, _, err = validation.NewSchemaValidator(&props)
	return s, err
}

// dropObjectMeta takes out the references to ObjectMeta that publishing adds, since a CRD's schema can have none.
func dropObjectMeta(props *apiextensions.JSONSchemaProps, isRoot bool) {
	if props == nil {
		return
	}
	if isRoot || props.XEmbeddedResource {
		delete(props.Properties, "metadata")
	}
	for _, property := range props.Properties {
		dropObjectMeta(&property, false)
	}
	if props.Items != nil {
		dropObjectMeta(props.Items.Schema, false)
	}
	if props.AdditionalProperties != nil {
		dropObjectMeta(props.AdditionalProperties.Schema, false)
	}
}
