package nodepool

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube/patch"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Client writes the status of NodePools.
type Client struct{ rest rest.Interface }

// NewClient returns a client for the cluster's NodePools.
func NewClient(config *rest.Config) (Client, error) {
	client, err := kube.NewClient(config, kube.KarpenterV1, runtime.ContentTypeJSON, nil)
	return Client{rest: client}, err
}

// PatchStatus applies the operations if the pool is still at the given version.
func (c Client) PatchStatus(ctx context.Context, pool *snapshot.Pool, ops []patch.Op) rest.Result {
	return c.rest.Patch(types.JSONPatchType).Resource("nodepools").Name(pool.Name).SubResource("status").
		Param("fieldManager", v1.Reporter).Body(patch.Locked(pool.ResourceVersion, ops...)).Do(ctx)
}
