package plugin_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/karpenter/pkg/apis"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

var servedKinds = map[string]metav1.TypeMeta{
	"nodepools":            {APIVersion: "karpenter.sh/v1", Kind: "NodePool"},
	"nodeclaims":           {APIVersion: "karpenter.sh/v1", Kind: "NodeClaim"},
	"nodes":                {APIVersion: "v1", Kind: "Node"},
	"pods":                 {APIVersion: "v1", Kind: "Pod"},
	"events":               {APIVersion: "v1", Kind: "Event"},
	"poddisruptionbudgets": {APIVersion: "policy/v1", Kind: "PodDisruptionBudget"},
	"ec2nodeclasses":       {APIVersion: "karpenter.k8s.aws/v1", Kind: "EC2NodeClass"},
	"aksnodeclasses":       {APIVersion: "karpenter.azure.com/v1", Kind: "AKSNodeClass"},
	"nodeclasses":          {APIVersion: "eks.amazonaws.com/v1", Kind: "NodeClass"},
	"disruptionrecords":    {APIVersion: v1.RecordGroupVersion.String(), Kind: v1.RecordKind},
	"leases":               {APIVersion: "coordination.k8s.io/v1", Kind: "Lease"},
}

// documentsOf gives what discovery and OpenAPI say of a resource, by path.
func documentsOf(resource, jsonSchema string) map[string]string {
	kind := servedKinds[resource]
	version := kind.GroupVersionKind()
	published := fmt.Sprintf(`{"x-kubernetes-group-version-kind": [{"group": %q, "version": "v1", "kind": %q}], %s`,
		version.Group, kind.Kind, jsonSchema[1:])
	return map[string]string{
		"/apis/" + version.Group:              fmt.Sprintf(`{"versions": [{"groupVersion": %q, "version": "v1"}]}`, kind.APIVersion),
		"/apis/" + kind.APIVersion:            fmt.Sprintf(`{"resources": [{"name": %q, "kind": %q}]}`, resource, kind.Kind),
		"/openapi/v3/apis/" + kind.APIVersion: `{"components": {"schemas": {"name": ` + published + `}}}`,
	}
}

var poolSchema = sync.OnceValue(func() string {
	crd, _ := lo.Find(apis.CRDs, func(crd *apiextensionsv1.CustomResourceDefinition) bool { return crd.Spec.Names.Kind == "NodePool" })
	return string(lo.Must(json.Marshal(crd.Spec.Versions[0].Schema.OpenAPIV3Schema)))
})

var karpenterDocuments = sync.OnceValue(func() map[string]string { return documentsOf("nodepools", poolSchema()) })

// replay serves fixed lists on loopback, for what no file can stand for: watches, refusals, and the commands that take
// no --snapshot. What depends on a real API server or on Karpenter is in test/suites/karpenter.
type replay struct {
	objects map[string][]metav1.Object
	// documents are those of discovery and OpenAPI, by path.
	documents map[string]string
	// forbidden are resources that may not be listed across namespaces.
	forbidden []string
}

// run runs a command against the lists.
func (r *replay) run(stdin, line string) outcome {
	server := httptest.NewServer(r)
	DeferCleanup(server.Close)
	return run(stdin, append(strings.Fields(line), "--server", server.URL)...)
}

func (r *replay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	resource, query, encoder := path.Base(request.URL.Path), request.URL.Query(), json.NewEncoder(w)
	_, scoped, _ := strings.Cut(path.Dir(request.URL.Path), "/namespaces/")
	if scoped == "" && slices.Contains(r.forbidden, resource) {
		status := apierrors.NewForbidden(schema.GroupResource{Resource: resource}, "", fmt.Errorf("no access at the cluster scope")).Status()
		status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
		w.WriteHeader(http.StatusForbidden)
		_ = encoder.Encode(status)
		return
	}
	if document, isKnown := r.documents[request.URL.Path]; isKnown {
		_, _ = w.Write([]byte(document))
		return
	}
	if document, isKnown := karpenterDocuments()[request.URL.Path]; isKnown {
		_, _ = w.Write([]byte(document))
		return
	}
	if _, isServed := servedKinds[resource]; !isServed {
		http.NotFound(w, request)
		return
	}
	selector, kind := fields.ParseSelectorOrDie(query.Get("fieldSelector")), servedKinds[resource]
	items := lo.Filter(r.objects[resource], func(object metav1.Object, _ int) bool {
		return (scoped == "" || scoped == object.GetNamespace()) && selector.Matches(fieldsOf(object))
	})
	if query.Get("watch") != "true" {
		_ = encoder.Encode(map[string]any{"apiVersion": kind.APIVersion, "kind": kind.Kind + "List", "metadata": metav1.ListMeta{ResourceVersion: "1"}, "items": items})
		return
	}
	if query.Get("sendInitialEvents") == "true" {
		for _, item := range items {
			_ = encoder.Encode(map[string]any{"type": "ADDED", "object": item})
		}
		end := metav1.ObjectMeta{ResourceVersion: "1", Annotations: map[string]string{metav1.InitialEventsAnnotationKey: "true"}}
		_ = encoder.Encode(map[string]any{"type": "BOOKMARK", "object": metav1.PartialObjectMetadata{TypeMeta: kind, ObjectMeta: end}})
	}
	w.(http.Flusher).Flush()
	<-request.Context().Done()
}

func fieldsOf(object metav1.Object) fields.Set {
	set := fields.Set{"metadata.name": object.GetName()}
	switch typed := object.(type) {
	case *corev1.Event:
		set["involvedObject.kind"], set["source"], set["reason"] = typed.InvolvedObject.Kind, typed.Source.Component, typed.Reason
		set["involvedObject.name"] = typed.InvolvedObject.Name
	case *corev1.Pod:
		set["spec.nodeName"] = typed.Spec.NodeName
	}
	return set
}
