package cleanup

import (
	"context"
	"fmt"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
)

// The chart gives its objects fixed names.
const (
	controllerBinding = "disruption-status"
	leaseBinding      = "disruption-status-lease"
	policyBinding     = "disruption-status"
	hookBinding       = "disruption-status-uninstall"
)

var (
	clusterRoleBindings = rbacv1.SchemeGroupVersion.WithResource("clusterrolebindings")
	roleBindings        = rbacv1.SchemeGroupVersion.WithResource("rolebindings")
)

// Uninstall is the chart's pre-delete hook. It stops the release's controller and admission policy, which
// would undo the cleanup, and then cleans the cluster. It can be run again, after a failure too.
func Uninstall(ctx context.Context, config *rest.Config, options Options) error {
	limited := rest.CopyConfig(config)
	limited.Timeout, limited.WarningHandler = requestTimeout, rest.NoWarnings{}
	client, err := metadata.NewForConfig(limited)
	if err != nil {
		return fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	binding, err := client.Resource(clusterRoleBindings).Get(ctx, hookBinding, metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("cannot read the chart's ClusterRoleBinding %s: %w", hookBinding, err)
	}
	if !installerRunsHooks(binding.ObjectMeta) {
		options.Report("Nothing was removed: neither Helm nor Argo CD installed the chart, so this is not an uninstall. " +
			"Render the chart with `helm template --no-hooks` to leave this Job out.")
		return nil
	}
	if err := deleteBindings(ctx, client, options.LeaseNamespace); err != nil {
		return err
	}
	options.Report("Revoked the controller's RBAC permissions, and unbound any admission policy of the chart.")
	return Run(ctx, config, options)
}

// installerRunsHooks guards against `helm template | kubectl apply`, which starts the hook's Job at install time.
func installerRunsHooks(object metav1.ObjectMeta) bool {
	return metav1.HasAnnotation(object, "meta.helm.sh/release-name") || metav1.HasAnnotation(object, "argocd.argoproj.io/tracking-id")
}

// deleteBindings stops the controller by revoking its permissions. Unlike scaling it down, that takes
// effect at once, even if its node is unreachable.
func deleteBindings(ctx context.Context, client metadata.Interface, namespace string) error {
	type binding struct {
		resource        schema.GroupVersionResource
		namespace, name string
	}
	bindings := []binding{{clusterRoleBindings, "", controllerBinding}, {roleBindings, namespace, leaseBinding}}
	// A version that the cluster does not serve answers NotFound.
	for _, version := range []string{"v1", "v1beta1", "v1alpha1"} {
		resource := schema.GroupVersionResource{Group: "admissionregistration.k8s.io", Version: version, Resource: "mutatingadmissionpolicybindings"}
		bindings = append(bindings, binding{resource, "", policyBinding})
	}
	for _, b := range bindings {
		if err := client.Resource(b.resource).Namespace(b.namespace).Delete(ctx, b.name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("cannot delete %s/%s: %w", b.resource.Resource, b.name, err)
		}
	}
	return nil
}
