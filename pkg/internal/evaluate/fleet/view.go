// Package fleet assesses the pools that one command has read, and ranks them by urgency.
package fleet

import (
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// View is what one command has read.
type View struct {
	Pools []sizing.Sized
	// Others are the cluster's remaining pools, whose drift Karpenter may take first.
	Others []snapshot.Snapshot
	// Workloads is nil unless they were needed.
	Workloads *snapshot.Workloads
	// Namespace is the only one whose pods and PodDisruptionBudgets were read, or empty.
	Namespace string
	Leases    []snapshot.Lease
	// Unread includes that of the workloads.
	Unread []snapshot.Unread
	// At is the time to assess the pools at, in the user's time zone. It is ReadTime unless the user chose another.
	At time.Time
	// ReadTime is when the cluster was read, and zero for files.
	ReadTime time.Time
}

// SeesAllPods reports whether the pods and PodDisruptionBudgets of all namespaces were read.
func (v View) SeesAllPods() bool {
	return v.Namespace == "" && !v.Workloads.Lacks(snapshot.SourcePods) && !v.Workloads.Lacks(snapshot.SourcePDBs)
}

// IsOfAnotherTime reports whether a cluster is assessed at another time than it was read.
func (v View) IsOfAnotherTime() bool { return !v.ReadTime.IsZero() && !v.At.Equal(v.ReadTime) }

// NeedsWorkloads reports whether pods, PodDisruptionBudgets and events can bear on the holds of a selected pool.
func (v View) NeedsWorkloads() bool {
	return slices.ContainsFunc(v.Assess(), func(pool Pool) bool { return pool.Assessment != nil && pool.Assessment.NeedsWorkloads })
}

// Assess assesses the selected pools, and returns them in their order.
func (v View) Assess() []Pool {
	snapshots := append(lo.Map(v.Pools, func(pool sizing.Sized, _ int) snapshot.Snapshot { return pool.Snapshot }), v.Others...)
	if v.IsOfAnotherTime() {
		v.Workloads = withoutLaterEvents(v.Workloads, v.At)
	}
	for i := range snapshots {
		snapshots[i].Workloads = v.Workloads
		if v.IsOfAnotherTime() {
			snapshots[i].Pool = withoutDeadlineBefore(snapshots[i].Pool, v.At)
		}
	}
	assessments := evaluate.AssessOnce(snapshots, evaluate.Options{ProgressDeadline: evaluate.DefaultProgressDeadline}, v.At)
	return lo.Map(v.Pools, func(sized sizing.Sized, i int) Pool { return v.newPool(sized, assessments[i]) })
}

// withoutLaterEvents keeps what Karpenter says today from passing for what it said at an earlier time.
func withoutLaterEvents(workloads *snapshot.Workloads, at time.Time) *snapshot.Workloads {
	if workloads == nil {
		return nil
	}
	earlier := *workloads
	earlier.Events = lo.MapValues(workloads.Events, func(events []*snapshot.Event, _ string) []*snapshot.Event {
		return lo.Reject(events, func(event *snapshot.Event, _ int) bool { return event.Last.After(at) })
	})
	return &earlier
}

// withoutDeadlineBefore keeps a moving rollout from looking stalled at a later time, by which it would have moved on.
func withoutDeadlineBefore(pool *snapshot.Pool, at time.Time) *snapshot.Pool {
	stored := CurrentStatus(pool)
	if stored == nil || stored.Rollout.State != v1.RolloutProgressing || lo.FromPtr(stored.Rollout.ProgressDeadlineTime).After(at) {
		return pool
	}
	changed, status, rollout := *pool, *stored, *stored.Rollout
	changed.Status.Disruption, status.Rollout, rollout.ProgressDeadlineTime = &status, &rollout, nil
	return &changed
}
