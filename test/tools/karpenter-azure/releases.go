package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v7"
	"github.com/Azure/karpenter-provider-azure/pkg/apis/v1beta1"
	classstatus "github.com/Azure/karpenter-provider-azure/pkg/controllers/nodeclass/status"
	azuretest "github.com/Azure/karpenter-provider-azure/pkg/test"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// These annotations on an AKSNodeClass say what the cloud has released to it.
const (
	// newestImage is a number N, 1 by default. The newest version of each image is then 202601.0N.0.
	newestImage = "test.invalid/published"
	// kubernetesVersion takes the place of the API server's.
	kubernetesVersion = "test.invalid/kubernetes-version"
)

// releases runs the provider's controller of the AKSNodeClasses' status for one at a time, and shows each its own
// images and version of Kubernetes. In Azure they are the whole cluster's, so tests could not run side by side.
type releases struct {
	resolver *classstatus.Controller
	azure    *azuretest.Environment
	version  string
}

func (r *releases) Register(_ context.Context, m manager.Manager) error {
	return builder.ControllerManagedBy(m).Named("nodeclass.status").For(&v1beta1.AKSNodeClass{}).
		Complete(reconcile.AsReconciler(m.GetClient(), r))
}

func (r *releases) Reconcile(ctx context.Context, class *v1beta1.AKSNodeClass) (reconcile.Result, error) {
	newest, _ := strconv.Atoi(class.Annotations[newestImage])
	gallery := &r.azure.CommunityImageVersionsAPI.ImageVersions
	gallery.Reset()
	for n := 1; n <= max(1, newest); n++ {
		day := time.Date(2026, time.January, n, 0, 0, 0, 0, time.UTC)
		gallery.Append(&armcompute.CommunityGalleryImageVersion{
			Name:       new(fmt.Sprintf("202601.%02d.0", n)),
			Properties: &armcompute.CommunityGalleryImageVersionProperties{PublishedDate: &day},
		})
	}
	r.azure.NodeImagesCache.Flush()
	r.version = class.Annotations[kubernetesVersion]
	return r.resolver.Reconcile(ctx, class)
}

func (r *releases) KubeServerVersion(ctx context.Context) (string, error) {
	served, err := r.azure.KubernetesVersionProvider.KubeServerVersion(ctx)
	return cmp.Or(r.version, served), err
}
