// Package kube keeps trimmed records of one kind of object in step with the API server. Unlike an
// informer it never holds the whole objects, not even during a list. It imports client-go and nothing
// of this module.
package kube

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
)

// Kinds maps the name of a kind to the Go type that it decodes into.
type Kinds map[string]runtime.Object

// NewClient returns a client for one API group that decodes into the given types alone.
func NewClient(config *rest.Config, version schema.GroupVersion, contentType string, kinds Kinds) (*rest.RESTClient, error) {
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, version)
	for kind, object := range kinds {
		scheme.AddKnownTypeWithName(version.WithKind(kind), object)
	}
	config = rest.CopyConfig(config)
	config.GroupVersion = &version
	config.APIPath = "/apis"
	if version.Group == "" {
		config.APIPath = "/api"
	}
	config.ContentType, config.AcceptContentTypes = contentType, contentType+","+runtime.ContentTypeJSON
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	return rest.RESTClientFor(config)
}
