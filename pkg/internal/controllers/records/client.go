package records

import (
	"context"
	"encoding/json"

	"github.com/samber/lo"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
)

// client writes DisruptionRecords.
type client struct{ rest rest.Interface }

// newClient returns a client for them.
func newClient(config *rest.Config) (client, error) {
	restClient, err := kube.NewClient(config, v1.RecordGroupVersion, runtime.ContentTypeJSON, nil)
	return client{rest: restClient}, err
}

// Create stores a new record.
func (c client) Create(ctx context.Context, name string, r v1.Record) error {
	object := v1.DisruptionRecord{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1.RecordGroupVersion.String(), Kind: v1.RecordKind},
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{karpv1.NodePoolLabelKey: r.NodePool}},
		Record:     r,
	}
	return c.rest.Post().Resource(v1.RecordResource).Param("fieldManager", v1.Reporter).Body(lo.Must(json.Marshal(object))).Do(ctx).Error()
}

// Amend sets the fields that r has, and leaves the others, also those of a later release.
func (c client) Amend(ctx context.Context, name string, r v1.Record) error {
	return c.rest.Patch(types.MergePatchType).Resource(v1.RecordResource).Name(name).Param("fieldManager", v1.Reporter).Body(lo.Must(json.Marshal(r))).Do(ctx).Error()
}

// Delete deletes a record, if it exists.
func (c client) Delete(ctx context.Context, name string) error {
	err := c.rest.Delete().Resource(v1.RecordResource).Name(name).Do(ctx).Error()
	return lo.Ternary(apierrors.IsNotFound(err), nil, err)
}
