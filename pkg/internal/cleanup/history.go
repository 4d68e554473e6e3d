package cleanup

import (
	"context"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// deleteHistory leaves the records to the API server, which deletes them before their CRD.
func (c *cleaner) deleteHistory(ctx context.Context, config *rest.Config) error {
	if !c.DeleteHistory {
		return nil
	}
	client, err := metadata.NewForConfig(config)
	if err == nil {
		crds := client.Resource(apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"))
		err = crds.Delete(ctx, v1.RecordResource+"."+v1.RecordGroup, metav1.DeleteOptions{})
	}
	switch {
	case err == nil:
		c.Report("Deleted the DisruptionRecords and their CRD.")
	case !apierrors.IsNotFound(err):
		return fmt.Errorf("cannot delete the DisruptionRecords: %w", err)
	}
	return nil
}
