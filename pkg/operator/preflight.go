package operator

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
)

const preflightTimeout = 20 * time.Second

type permission = authorizationv1.ResourceAttributes

// preflight turns what would be a stream of watch errors into one message with the cause and the cure.
func preflight(ctx context.Context, config *rest.Config, flags controllerFlags) error {
	ctx, cancel := context.WithTimeout(ctx, preflightTimeout)
	defer cancel()
	config = rest.CopyConfig(config)
	config.QPS = -1
	client, err := authorizationclient.NewForConfig(config)
	if err != nil {
		return fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	if err := checkKarpenter(ctx, client.RESTClient(), config.Host); err != nil {
		return err
	}
	return checkPermissions(ctx, client.SelfSubjectAccessReviews(), neededPermissions(flags))
}

func checkKarpenter(ctx context.Context, client rest.Interface, host string) error {
	var served metav1.APIResourceList
	err := client.Get().AbsPath("/apis", kube.KarpenterV1.String()).Do(ctx).Into(&served)
	switch {
	case apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err):
		return fmt.Errorf("the API server at %s refuses the credentials: %w. Renew them, or pass another --kubeconfig", host, err)
	case err != nil && !apierrors.IsNotFound(err):
		return fmt.Errorf("cannot reach the API server at %s: %w. "+
			"Check that it runs, and that --kubeconfig or KUBECONFIG names the right cluster", host, err)
	}
	names := lo.Map(served.APIResources, func(r metav1.APIResource, _ int) string { return r.Name })
	missing := lo.Without([]string{"nodepools", "nodeclaims"}, names...)
	if len(missing) > 0 {
		return fmt.Errorf("the cluster at %s does not serve %s in %s. Install Karpenter 1.x and its CRDs first",
			host, strings.Join(missing, " or "), kube.KarpenterV1)
	}
	return nil
}

// neededPermissions leaves out those on the CRD, pods and PodDisruptionBudgets, which are optional.
func neededPermissions(flags controllerFlags) []permission {
	group := kube.KarpenterV1.Group
	permissions := slices.Concat(
		withVerbs(permission{Group: group, Resource: "nodepools"}, "get", "list", "watch"),
		withVerbs(permission{Group: group, Resource: "nodepools", Subresource: "status"}, "patch"),
		withVerbs(permission{Group: group, Resource: "nodeclaims"}, "list", "watch"),
		withVerbs(permission{Resource: "nodes"}, "list", "watch"),
		withVerbs(permission{Resource: "events", Namespace: metav1.NamespaceDefault}, "create"),
	)
	if !flags.leaderElect {
		return permissions
	}
	leases := permission{Group: "coordination.k8s.io", Resource: "leases", Namespace: flags.leaseNamespace}
	ourLease := leases
	ourLease.Name = v1.Reporter
	return slices.Concat(permissions, withVerbs(leases, "create"), withVerbs(ourLease, "get", "update"))
}

func withVerbs(r permission, verbs ...string) []permission {
	return lo.Map(verbs, func(verb string, _ int) permission {
		r.Verb = verb
		return r
	})
}

func checkPermissions(ctx context.Context, reviews authorizationclient.SelfSubjectAccessReviewInterface, permissions []permission) error {
	var missing []string
	for _, r := range permissions {
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &r}}
		review, err := reviews.Create(ctx, review, metav1.CreateOptions{})
		// A cluster that will not say is no reason to stop: a missing permission then shows in the log.
		if err == nil && !review.Status.Allowed {
			resource := path.Join(schema.GroupResource{Group: r.Group, Resource: r.Resource}.String(), r.Subresource)
			if r.Namespace != "" {
				resource += " in the namespace " + r.Namespace
			}
			missing = append(missing, r.Verb+" "+resource)
		}
	}
	if len(missing) > 0 {
		return errors.New("these RBAC permissions are missing: " + strings.Join(missing, ", ") + ". Grant them to this user, as the Helm chart does")
	}
	return nil
}
