package fleet

import (
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/past"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// View is what one command has read.
type View struct {
	Pools []sizing.Sized
	// Others are the cluster's remaining pools, whose drift Karpenter may take first.
	Others []snapshot.Snapshot
	// Workloads is nil unless they were needed.
	Workloads *snapshot.Workloads
	// PodEvents are those on the pending pod that was asked about.
	PodEvents []*snapshot.Event
	Leases    []snapshot.Lease
	// States is nil for a single look. Otherwise Assess steps them, so it must be called once for each view.
	States States
	// Past is empty unless it was needed.
	Past past.Past
	// Nominated has pending pods by the NodeClaim that Karpenter has meant them for, if churn may depend on them.
	Nominated map[string][]*snapshot.Pod
	// Recorded is by pool, for those whose moved workloads no running controller stores.
	Recorded map[string]snapshot.Recorded
	// Unread includes that of the workloads.
	Unread []snapshot.Unread
	// At is the time to assess the pools at, in the user's time zone. It is ReadTime unless the user chose another.
	At time.Time
	// ReadTime is when the cluster was read, and zero for files.
	ReadTime time.Time
}

// Namespace is the only one whose pods and PodDisruptionBudgets were read, or empty.
func (v View) Namespace() string { return lo.FromPtr(v.Workloads).Namespace }

// SeesAllPods reports whether the pods and PodDisruptionBudgets of all namespaces were read.
func (v View) SeesAllPods() bool {
	return v.Workloads.HasAll(snapshot.SourcePods) && v.Workloads.HasAll(snapshot.SourcePDBs)
}

// LacksPools reports whether the pools are only assumed, since the user may not read them or their nodes.
func (v View) LacksPools() bool {
	return slices.ContainsFunc(v.Unread, func(u snapshot.Unread) bool { return u.Source == snapshot.SourcePools })
}

// IsOfAnotherTime reports whether a cluster is assessed at another time than it was read.
func (v View) IsOfAnotherTime() bool { return !v.ReadTime.IsZero() && !v.At.Equal(v.ReadTime) }

// Assess assesses the selected pools, and returns them in their order.
func (v View) Assess() []Pool {
	if v.IsOfAnotherTime() {
		v.Workloads = withoutLaterEvents(v.Workloads, v.At)
	}
	snapshots := v.snapshots()
	assessments := v.stepAll(snapshots)
	roster := holds.NewRoster(v.Workloads)
	pools := lo.Map(v.Pools, func(sized sizing.Sized, i int) Pool {
		pool := v.newPool(sized, assessments[i])
		pool.Roster = roster
		return pool
	})
	noteHalts(pools, snapshots, assessments, v.At)
	return pools
}

// snapshots has those of the selected pools first.
func (v View) snapshots() []snapshot.Snapshot {
	return append(lo.Map(v.Pools, func(pool sizing.Sized, _ int) snapshot.Snapshot { return pool.Snapshot }), v.Others...)
}

// ExpiredLease is the controller's, if it has expired. There need be none, since a controller can run without.
func (v View) ExpiredLease() (snapshot.Lease, bool) {
	newest := lo.LatestBy(v.Leases, func(lease snapshot.Lease) time.Time { return lease.Expires })
	return newest, len(v.Leases) > 0 && !newest.Expires.After(lo.Earliest(v.At, v.ReadTime))
}

func (v View) hasLiveLease() bool {
	_, isExpired := v.ExpiredLease()
	return len(v.Leases) > 0 && !isExpired
}
