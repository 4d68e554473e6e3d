package publish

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
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot/record"
)

// Records writes DisruptionRecords.
type Records struct{ rest rest.Interface }

// NewRecords returns a client for them.
func NewRecords(config *rest.Config) (Records, error) {
	client, err := kube.NewClient(config, record.GroupVersion, runtime.ContentTypeJSON, nil)
	return Records{rest: client}, err
}

// Create stores a new record.
func (c Records) Create(ctx context.Context, name string, r record.Record) error {
	object := record.DisruptionRecord{
		TypeMeta:   metav1.TypeMeta{APIVersion: record.GroupVersion.String(), Kind: record.Kind},
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{karpv1.NodePoolLabelKey: r.NodePool}},
		Record:     r,
	}
	return c.rest.Post().Resource(record.Resource).Param("fieldManager", v1.Reporter).Body(lo.Must(json.Marshal(object))).Do(ctx).Error()
}

// Amend sets the fields that r has, and leaves the others, also those of a later release.
func (c Records) Amend(ctx context.Context, name string, r record.Record) error {
	return c.rest.Patch(types.MergePatchType).Resource(record.Resource).Name(name).Param("fieldManager", v1.Reporter).Body(lo.Must(json.Marshal(r))).Do(ctx).Error()
}

// Delete deletes a record, if it exists.
func (c Records) Delete(ctx context.Context, name string) error {
	err := c.rest.Delete().Resource(record.Resource).Name(name).Do(ctx).Error()
	return lo.Ternary(apierrors.IsNotFound(err), nil, err)
}
