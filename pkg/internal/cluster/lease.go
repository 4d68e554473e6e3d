package cluster

import (
	"time"

	"github.com/samber/lo"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Leases returns the controller's. It returns none while they cannot be read, since a Lease that is not seen to be
// renewed would seem to expire.
func (c *Cache) Leases() ([]snapshot.Lease, error) {
	leases, state := c.leases.list()
	if state.err != nil {
		return nil, state.err
	}
	return lo.FromSlicePtr(leases), nil
}
func trimLease(lease *coordinationv1.Lease) *snapshot.Lease {
	renewed := ptr.Deref(lease.Spec.RenewTime, metav1.MicroTime(lease.CreationTimestamp)).Time
	duration := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
	return &snapshot.Lease{Namespace: lease.Namespace, Renewed: renewed, Expires: renewed.Add(duration)}
}
