package cluster

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

var errNotServed = apierrors.NewNotFound(schema.GroupResource{Resource: "customresourcedefinitions"}, "of the NodeClass")

type nodeClassSource = kube.Source[*nodeClassObject, *snapshot.NodeClass]

// discover finds where the cluster serves a kind, since a nodeClassRef gives no version. Any user may ask.
func discover(ctx context.Context, config *rest.Config, kind schema.GroupKind) (nodeClassSource, error) {
	if len(validation.IsDNS1123Subdomain(kind.Group)) > 0 {
		return nodeClassSource{}, errNotServed
	}
	var group metav1.APIGroup
	if err := getDocument(ctx, config, "/apis/"+kind.Group, &group); err != nil {
		return nodeClassSource{}, err
	}
	for _, version := range group.Versions {
		var served metav1.APIResourceList
		if err := getDocument(ctx, config, "/apis/"+version.GroupVersion, &served); err != nil {
			return nodeClassSource{}, err
		}
		resource, isServed := lo.Find(served.APIResources, func(r metav1.APIResource) bool { return r.Kind == kind.Kind && !strings.Contains(r.Name, "/") })
		if !isServed {
			continue
		}
		client, err := kube.NewClient(config, kind.WithVersion(version.Version).GroupVersion(), runtime.ContentTypeJSON, kube.Kinds{
			kind.Kind: &nodeClassObject{}, kind.Kind + "List": &list[nodeClassObject]{},
		})
		trim := func(object *nodeClassObject) *snapshot.NodeClass { return trimNodeClass(kind, object) }
		return nodeClassSource{Client: client, Resource: resource.Name, Trim: trim}, err
	}
	return nodeClassSource{}, errNotServed
}

func getDocument[D any](ctx context.Context, config *rest.Config, path string, document *D) error {
	client, err := kube.NewClient(config, kube.KarpenterV1, runtime.ContentTypeJSON, nil)
	if err != nil {
		return err
	}
	body, err := client.Get().AbsPath(path).Timeout(firstAnswerTimeout).DoRaw(ctx)
	if err != nil {
		return err
	}
	return json.Unmarshal(body, document)
}

func kindOf(ref snapshot.NodeClassRef) schema.GroupKind {
	return schema.GroupKind{Group: ref.Group, Kind: ref.Kind}
}
