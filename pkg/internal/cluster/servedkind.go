package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
)

// ServedKind is what it takes to tell what the server would make of a manifest.
type ServedKind struct {
	// OpenAPI is the document of the kind's group and version, which any user may read.
	OpenAPI json.RawMessage
	// Objects are whole, and so can hold secrets. Their keys are their names.
	Objects map[string]json.RawMessage
}

// ReadServedKind reads a kind that has no namespaces. It needs only the permission to list it.
func ReadServedKind(ctx context.Context, config *rest.Config, kind schema.GroupVersionKind) (*ServedKind, error) {
	notServed := fmt.Errorf("the cluster does not serve this kind in the apiVersion %.253q", kind.GroupVersion())
	if len(validation.IsDNS1123Subdomain(kind.Group))+len(validation.IsDNS1123Label(kind.Version)) > 0 {
		return nil, notServed
	}
	path := "/apis/" + kind.GroupVersion().String()
	var resources metav1.APIResourceList
	if err := getDocument(ctx, config, path, &resources); err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	resource, isServed := lo.Find(resources.APIResources, func(r metav1.APIResource) bool {
		return r.Kind == kind.Kind && !strings.Contains(r.Name, "/")
	})
	if !isServed {
		return nil, notServed
	}
	served := &ServedKind{Objects: map[string]json.RawMessage{}}
	if err := getDocument(ctx, config, "/openapi/v3"+path, &served.OpenAPI); err != nil {
		return nil, fmt.Errorf("reading /openapi/v3%s: %w", path, err)
	}
	var all struct{ Items []json.RawMessage }
	if err := getDocument(ctx, config, path+"/"+resource.Name, &all); err != nil {
		return nil, fmt.Errorf("listing %s: %w", resource.Name, err)
	}
	for _, item := range all.Items {
		var object metav1.PartialObjectMetadata
		if err := json.Unmarshal(item, &object); err != nil {
			return nil, fmt.Errorf("listing %s: %w", resource.Name, err)
		}
		served.Objects[object.Name] = item
	}
	return served, nil
}
