package crd

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube/patch"
)

const (
	resource       = "customresourcedefinitions"
	requestTimeout = 15 * time.Second
)

// Client reads and patches the NodePool CRD, and no other.
type Client struct{ rest rest.Interface }

// NewClient returns a client for the cluster's NodePool CRD.
func NewClient(config *rest.Config) (Client, error) {
	client, err := kube.NewClient(config, apiextensionsv1.SchemeGroupVersion, runtime.ContentTypeJSON, kube.Kinds{
		"CustomResourceDefinition": &extension.CRD{}, "CustomResourceDefinitionList": &apiextensionsv1.CustomResourceDefinitionList{},
	})
	return Client{rest: client}, err
}

// Get reads the CRD.
func (c Client) Get(ctx context.Context) (*extension.CRD, error) {
	crd := &extension.CRD{}
	return crd, c.rest.Get().Resource(resource).Name(extension.CRDName).Timeout(requestTimeout).Do(ctx).Into(crd)
}

// Patch applies the operations if the CRD is still as given, and returns the outcome.
func (c Client) Patch(ctx context.Context, crd *extension.CRD, ops []patch.Op) (*extension.CRD, error) {
	patched := &extension.CRD{}
	return patched, c.patchRequest(crd, ops).Do(ctx).Into(patched)
}

// DryRunPatch returns what Patch would, after admission, and stores nothing.
func (c Client) DryRunPatch(ctx context.Context, crd *extension.CRD, ops []patch.Op) (*extension.CRD, error) {
	patched := &extension.CRD{}
	return patched, c.patchRequest(crd, ops).Param("dryRun", metav1.DryRunAll).Do(ctx).Into(patched)
}

func (c Client) patchRequest(crd *extension.CRD, ops []patch.Op) *rest.Request {
	return c.rest.Patch(types.JSONPatchType).Resource(resource).Name(extension.CRDName).Timeout(requestTimeout).
		Param("fieldManager", v1.Reporter).Body(patch.Locked(crd.ResourceVersion, ops...))
}

// source selects by name, which is what lets a role that names this one CRD list and watch it.
func (c Client) source() kube.Source[*extension.CRD, *extension.CRD] {
	return kube.Source[*extension.CRD, *extension.CRD]{
		Client:        c.rest,
		Resource:      resource,
		FieldSelector: "metadata.name=" + extension.CRDName,
		Trim:          func(crd *extension.CRD) *extension.CRD { return crd },
	}
}

// getPublishedSchema reads the server's OpenAPI document, which needs no RBAC permission on the CRD.
func (c Client) getPublishedSchema(ctx context.Context) (extension.Served, error) {
	body, err := c.rest.Get().AbsPath("/openapi/v3/apis/karpenter.sh/v1").Timeout(requestTimeout).DoRaw(ctx)
	if err != nil {
		return extension.Served{}, fmt.Errorf("reading the published NodePool schema: %w", err)
	}
	var document struct {
		Components struct {
			Schemas struct {
				NodePool apiextensionsv1.JSONSchemaProps `json:"sh.karpenter.v1.NodePool"`
			} `json:"schemas"`
		} `json:"components"`
	}
	if err := json.Unmarshal(body, &document); err != nil {
		return extension.Served{}, fmt.Errorf("decoding the published NodePool schema: %w", err)
	}
	return extension.ServedByStatus(document.Components.Schemas.NodePool.Properties["status"]), nil
}
