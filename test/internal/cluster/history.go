package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// IsTooOldForPods reports whether the server refuses to watch pods from a resource version.
func (c *Cluster) IsTooOldForPods(resourceVersion string) (bool, error) {
	options := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: resourceVersion, TimeoutSeconds: new(int64(1))}}
	watcher, err := c.Client.Watch(context.Background(), &corev1.PodList{}, options)
	if err != nil {
		return false, err
	}
	defer watcher.Stop()
	first := <-watcher.ResultChan()
	if first.Type != watch.Error {
		return false, nil
	}
	if err := apierrors.FromObject(first.Object); !apierrors.IsResourceExpired(err) {
		return false, err
	}
	return true, nil
}
