package observe

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// ListLeases finds the controller's Lease, in whichever namespace it was installed.
func ListLeases(ctx context.Context, config *rest.Config) ([]snapshot.Lease, error) {
	kinds := kube.Kinds{"LeaseList": &coordinationv1.LeaseList{}}
	client, err := kube.NewClient(config, coordinationv1.SchemeGroupVersion, runtime.ContentTypeProtobuf, kinds)
	if err != nil {
		return nil, err
	}
	source := kube.Source[*coordinationv1.Lease, snapshot.Lease]{
		Client: client, Resource: "leases", FieldSelector: "metadata.name=" + v1.Reporter, Trim: trimLease,
	}
	leases, _, err := source.List(ctx)
	return leases, err
}

func trimLease(lease *coordinationv1.Lease) snapshot.Lease {
	renewed := ptr.Deref(lease.Spec.RenewTime, metav1.MicroTime(lease.CreationTimestamp)).Time
	duration := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
	return snapshot.Lease{Namespace: lease.Namespace, Renewed: renewed, Expires: renewed.Add(duration)}
}
