// Package kube is how the product talks to the API server: clients, list-and-watch, and what to make
// of a failure. Unlike an informer it keeps only trimmed records, and never holds the whole objects, not
// even during a list.
package kube

import (
	"errors"
	"io"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
)

// KarpenterV1 is the API of NodePools and NodeClaims.
var KarpenterV1 = schema.GroupVersion{Group: "karpenter.sh", Version: "v1"}

// Kinds maps the name of a kind to the Go type that it decodes into.
type Kinds map[string]runtime.Object

// NewClient returns a client for one API group that decodes into the given types alone.
func NewClient(config *rest.Config, version schema.GroupVersion, contentType string, kinds Kinds) (*rest.RESTClient, error) {
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, version)
	masks := masks{}
	for kind, object := range kinds {
		if m, isMasked := object.(masked); isMasked {
			object = m.Object
			masks.add(kind, m.fields)
		}
		scheme.AddKnownTypeWithName(version.WithKind(kind), object)
	}
	config = rest.CopyConfig(config)
	config.GroupVersion = &version
	config.APIPath = "/apis"
	if version.Group == "" {
		config.APIPath = "/api"
	}
	config.ContentType, config.AcceptContentTypes = contentType, contentType+","+runtime.ContentTypeJSON
	config.NegotiatedSerializer = codecs{serializer.NewCodecFactory(scheme).WithoutConversion(), masks}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return strictWatches{next} })
	boundRequests(config)
	return rest.RESTClientFor(config)
}

// strictWatches makes a broken connection end a watch with an error. client-go would pass it off as a
// clean end, but the server that answers next may have been restored to an older state.
type strictWatches struct{ next http.RoundTripper }

func (t strictWatches) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err == nil && request.URL.Query().Has("watch") {
		response.Body = strictBody{response.Body}
	}
	return response, err
}

func (t strictWatches) WrappedRoundTripper() http.RoundTripper { return t.next }

type strictBody struct{ io.ReadCloser }

func (b strictBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = errors.New("the connection to the API server broke")
	}
	return n, err
}
