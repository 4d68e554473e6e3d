package records

import (
	"context"
	"encoding/json"
	"strings"
	"sync"
	"sync/atomic"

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
type client struct {
	rest rest.Interface

	upgrade sync.Once
	// isLenient lets the API server drop the fields that its CRD lacks.
	isLenient atomic.Bool
}

// newClient returns a client for them.
func newClient(config *rest.Config) (*client, error) {
	restClient, err := kube.NewClient(config, v1.RecordGroupVersion, runtime.ContentTypeJSON, nil)
	return &client{rest: restClient}, err
}

// send finds out by a refusal that the CRD is older than this program, so a current one costs no request.
func (c *client) send(ctx context.Context, request func() *rest.Request, body []byte) error {
	do := func(validation string) error {
		return request().Resource(v1.RecordResource).Param("fieldManager", v1.Reporter).
			Param("fieldValidation", validation).Body(body).Do(ctx).Error()
	}
	if !c.isLenient.Load() {
		// Only the message tells this refusal from others.
		if err := do(metav1.FieldValidationStrict); err == nil || !strings.Contains(err.Error(), "strict decoding error") {
			return err
		}
		c.upgrade.Do(func() {
			c.upgradeCRD(ctx)
			c.isLenient.Store(true)
		})
	}
	return do(metav1.FieldValidationIgnore)
}

// Create stores a new record.
func (c *client) Create(ctx context.Context, name string, r v1.Record) error {
	object := v1.DisruptionRecord{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1.RecordGroupVersion.String(), Kind: v1.RecordKind},
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{karpv1.NodePoolLabelKey: r.NodePool}},
		Record:     r,
	}
	return c.send(ctx, c.rest.Post, lo.Must(json.Marshal(object)))
}

// Amend sets the fields that r has, and leaves the others, also those of a later release.
func (c *client) Amend(ctx context.Context, name string, r v1.Record) error {
	return c.send(ctx, func() *rest.Request { return c.rest.Patch(types.MergePatchType).Name(name) }, patchOf(r))
}

// patchOf also takes out the stored workloads if r says that there are none, as when the only one has finished.
func patchOf(r v1.Record) []byte {
	if r.Workloads == nil || len(r.Workloads) > 0 || r.WorkloadsPartial {
		return lo.Must(json.Marshal(r))
	}
	return lo.Must(json.Marshal(struct {
		v1.Record
		Workloads []v1.Workload `json:"workloads"`
	}{Record: r}))
}

// Delete deletes a record, if it exists.
func (c *client) Delete(ctx context.Context, name string) error {
	err := c.rest.Delete().Resource(v1.RecordResource).Name(name).Do(ctx).Error()
	return lo.Ternary(apierrors.IsNotFound(err), nil, err)
}
