package cluster

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// User is someone whose permissions are limited and whose requests are recorded.
type User struct {
	Name       string
	Kubeconfig string
	Config     *rest.Config
}

// AddUser makes a user with the given permissions, through a ClusterRole of the same name.
func (c *Cluster) AddUser(name string, rules ...rbacv1.PolicyRule) (User, error) {
	added, err := c.environment.AddUser(envtest.User{Name: name}, &rest.Config{QPS: -1})
	if err != nil {
		return User{}, err
	}
	user := User{Name: name, Kubeconfig: filepath.Join(c.Dir, name+".kubeconfig"), Config: added.Config()}
	kubeconfig, err := added.KubeConfig()
	// A permission on something that does not exist shows when the server has loaded the role.
	marker := rbacv1.PolicyRule{APIGroups: []string{"test.invalid"}, Resources: []string{"markers"}, Verbs: []string{"get"}}
	ctx, named := context.Background(), metav1.ObjectMeta{Name: name}
	if err := errors.Join(err,
		os.WriteFile(user.Kubeconfig, kubeconfig, 0o600),
		c.Client.Create(ctx, &rbacv1.ClusterRole{ObjectMeta: named, Rules: append([]rbacv1.PolicyRule{marker}, rules...)}),
		c.Client.Create(ctx, &rbacv1.ClusterRoleBinding{
			ObjectMeta: named,
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: name},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: name}},
		}),
	); err != nil {
		return User{}, err
	}
	return user, wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: name, ResourceAttributes: &authorizationv1.ResourceAttributes{Group: "test.invalid", Resource: "markers", Verb: "get"},
		}}
		err := c.Client.Create(ctx, review)
		return review.Status.Allowed, err
	})
}
