package observe

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Leases holds the controller's Lease, in whichever namespace it was installed.
type Leases struct {
	source kube.Source[*coordinationv1.Lease, *snapshot.Lease]
	known  collection[snapshot.Lease]
}

// NewLeases returns an empty view, which Load or Follow fills.
func NewLeases(config *rest.Config) (*Leases, error) {
	kinds := kube.Kinds{"Lease": &coordinationv1.Lease{}, "LeaseList": &coordinationv1.LeaseList{}}
	client, err := kube.NewClient(config, coordinationv1.SchemeGroupVersion, runtime.ContentTypeProtobuf, kinds)
	return &Leases{
		source: kube.Source[*coordinationv1.Lease, *snapshot.Lease]{Client: client, Resource: "leases", FieldSelector: "metadata.name=" + v1.Reporter, Trim: trimLease},
		known: collection[snapshot.Lease]{
			mu:      &sync.Mutex{},
			groupOf: func(lease *snapshot.Lease) string { return lease.Namespace },
			isSame:  func(_, _ *snapshot.Lease) bool { return true },
		},
	}, err
}

// ListLeases reads them once.
func ListLeases(ctx context.Context, config *rest.Config) ([]snapshot.Lease, error) {
	leases, err := NewLeases(config)
	if err != nil {
		return nil, err
	}
	err = leases.Load(ctx)
	return leases.List(), err
}

// Load reads them once.
func (l *Leases) Load(ctx context.Context) error { return load(ctx, l.source, &l.known) }

// Follow keeps the view current until the context ends.
func (l *Leases) Follow(ctx context.Context) { l.source.Follow(ctx, &l.known, l.known.report) }

// List returns none while the watch fails, since a Lease that is not seen to be renewed would seem to expire.
func (l *Leases) List() []snapshot.Lease {
	l.known.mu.Lock()
	defer l.known.mu.Unlock()
	return lo.FromSlicePtr(slices.Collect(l.known.all))
}

func trimLease(lease *coordinationv1.Lease) *snapshot.Lease {
	renewed := ptr.Deref(lease.Spec.RenewTime, metav1.MicroTime(lease.CreationTimestamp)).Time
	duration := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
	return &snapshot.Lease{Namespace: lease.Namespace, Renewed: renewed, Expires: renewed.Add(duration)}
}
