package cluster

import (
	"context"
	"regexp"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
)

var imageTag = regexp.MustCompile(`^[^@]*:([\w.-]+)(?:@|$)`)

// versionOf is the tag of a pod's first image, or empty.
func versionOf(pod *corev1.Pod) string {
	return lo.LastOrEmpty(imageTag.FindStringSubmatch(lo.FirstOrEmpty(pod.Spec.Containers).Image))
}

// ControllerVersions returns the image tags of the controller's running pods, of which an upgrade has two. It looks
// only beside the Lease, since a search of all namespaces would have the server go through every pod.
func ControllerVersions(ctx context.Context, config *rest.Config) ([]string, error) {
	from, err := newSources(config)
	if err != nil {
		return nil, err
	}
	leases, _, err := from.leases.List(ctx)
	if err != nil {
		return nil, err
	}
	var versions []string
	for _, lease := range leases {
		found, _, err := kube.Source[*corev1.Pod, string]{
			Client: from.pods.Client, Resource: "pods", Namespace: lease.Namespace, Trim: versionOf,
			LabelSelector: "app.kubernetes.io/component=controller,app.kubernetes.io/name=" + v1.Reporter,
			FieldSelector: "status.phase=Running",
		}.List(ctx)
		if err != nil {
			return nil, err
		}
		versions = append(versions, found...)
	}
	slices.Sort(versions)
	return lo.Compact(slices.Compact(versions)), nil
}
