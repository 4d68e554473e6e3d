package evaluate

import (
	"cmp"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/rollout"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	// DefaultProgressDeadline is how long a rollout may go without progress, unless it is configured.
	DefaultProgressDeadline = 30 * time.Minute
	// holdsSettle is how long the holds must differ to be worth a write by themselves.
	holdsSettle = 30 * time.Second
)

// Options are the settings that a step depends on.
type Options struct {
	// BudgetedRepair adds the reason Unhealthy.
	BudgetedRepair bool
	// ProgressDeadline is zero for none.
	ProgressDeadline time.Duration
	// IsForecast says that the step is to another time than that of the snapshot.
	IsForecast bool
	// IsDeadlineAssumed says that a controller may have another, so that this one must stall nothing.
	IsDeadlineAssumed bool
	// DoubtsUnseenDrains says that a drain is not stuck by its age alone while its pods may not be read.
	DoubtsUnseenDrains bool
}

// Input is all that a step depends on, besides the state and the time.
type Input struct {
	snapshot.Snapshot
	Options
	Neighbors []holds.Neighbor
	// Recorded is of use only while the state NeedsRecords.
	Recorded snapshot.Recorded
}

// Assessment is what one step found, up to the second and with the evidence. It keeps pods in memory.
type Assessment struct {
	rollout.Verdict
	Tally    *budget.Tally
	Budgets  *budget.Result
	Template *drift.Template
	Sync     drift.Sync
	Outdated []drift.Outdated
	// NeedsWorkloads says that pods, PodDisruptionBudgets and events can bear on it.
	NeedsWorkloads bool
}

// Step moves a state on to a snapshot.
func Step(s State, in Input, now time.Time) (State, *Assessment) {
	changeTime := lo.Ternary(s.isStepped, now, s.seedTime)
	if !s.isStepped && s.stored == nil && !rollout.IsOpen(s.Status.Rollout) {
		s.firstLookTime = now
	}
	s.isStepped, s.parsed, s.edits = true, s.parsed.update(in, now), s.edits.Step(in.Snapshot, changeTime, now)
	s.sync = s.sync.Step(in.Pool, s.parsed.template, s.edits.PoolTime, now)

	a := &Assessment{Tally: s.parsed.tally, Budgets: s.parsed.budgets, Template: s.parsed.template, Sync: s.sync}
	var trusted *drift.Template
	a.Outdated, trusted = s.findOutdated(in, now)
	deadline, _ := rollout.ProgressDeadline(in.Pool, in.ProgressDeadline)
	next := rollout.Input{
		Snapshot: in.Snapshot, Outdated: a.Outdated, Template: trusted, Edits: s.edits, Sync: s.sync,
		Policy: s.parsed.policy, Tally: a.Tally, Drift: a.Budgets.Verdict(v1.ReasonDrifted),
		Deadline: deadline, Neighbors: in.Neighbors, IsForecast: in.IsForecast, IsDeadlineAssumed: in.IsDeadlineAssumed,
		Previous: new(s.Status), RolledOut: s.RolledOut, Progress: s.progress, Survival: s.survival, Recorded: in.Recorded,
		IsPublishedOpen: rollout.IsOpen(s.Published.Rollout), ChangeTime: changeTime, TakeoverTime: s.takeoverTime,
		DoubtsUnseenDrains: in.DoubtsUnseenDrains, FirstLookTime: s.firstLookTime,
	}
	toReplace := lo.Ternary(in.Pool.Deleting, nil, a.Outdated)
	if a.NeedsWorkloads = holds.NeedsWorkloads(in.Members, toReplace, now) || next.FollowsWorkloads(now); !a.NeedsWorkloads {
		next.Workloads = &snapshot.Workloads{}
	}
	a.Verdict = rollout.Step(next, now)

	s.survival = a.Survival
	s.progress, s.HeldByNamespace = a.Progress, holds.CountByNamespace(a.Held.Listed, s.HeldByNamespace)
	s.StuckStarting = lo.CountBy(a.Held.StuckMembers, snapshot.Member.IsAtStartingStep)
	s.Neighbor = lo.Ternary(a.Status.State == v1.RolloutProgressing, a.Held.AsNeighbor, nil)
	return s.show(a, next.Workloads.IsLoading() || in.Recorded.IsLoading && s.NeedsRecords(), now), a
}

// show takes from the assessment what the pool should show.
func (s State) show(a *Assessment, isLoading bool, now time.Time) State {
	if equality.Semantic.DeepEqual(a.Holds, s.Status.Holds) {
		s.holdsDifferTime = time.Time{}
	} else {
		s.holdsDifferTime = cmp.Or(s.holdsDifferTime, now)
	}
	// Each write makes Karpenter reconcile every NodeClaim of the pool. The totals and the estimate are not worth that,
	// and neither is a hold that flaps.
	shown := a.Verdict
	shown.Status, shown.Holds = rollout.WithTotalsOf(*a.Status, s.Status.Rollout), s.Status.Holds
	areHoldsDue := !s.holdsDifferTime.IsZero() && now.Sub(s.holdsDifferTime) >= holdsSettle
	if areHoldsDue || !equality.Semantic.DeepEqual(statusOf(a.Budgets, shown), s.Status) {
		shown, s.holdsDifferTime = a.Estimated(), time.Time{}
	} else {
		shown.Status = s.Status.Rollout
	}

	before, after := s.RolledOut, shown.Condition()
	after.LastTransitionTime = lo.Ternary(after.Status == before.Status, before.LastTransitionTime, metav1.NewTime(now))
	// Until the workloads have been read, the message of the process before tells more.
	isSameVerdict := after.Reason == before.Reason && after.ObservedGeneration == before.ObservedGeneration
	hasOtherTroubles := lo.FromPtr(shown.Status.Troubles) != lo.FromPtr(s.Status.Rollout.Troubles) && !s.mayHaveWarned
	hasProgressed := !shown.Status.LastProgressTime.Equal(s.Status.Rollout.LastProgressTime)
	if isLoading && isSameVerdict && !hasOtherTroubles && !hasProgressed {
		after = before
	}
	s.Status, s.RolledOut = statusOf(a.Budgets, shown), after

	if s.mayHaveWarned {
		s.Published.Rollout = new(*s.Published.Rollout)
		s.Published.Rollout.Stuck, s.Published.Rollout.Troubles = shown.Status.Stuck, shown.Status.Troubles
		s.Published.Rollout.Workloads, s.mayHaveWarned = shown.Status.Workloads, isLoading
	}
	return s
}

func statusOf(budgets *budget.Result, verdict rollout.Verdict) v1.DisruptionStatus {
	status := budgets.Status
	status.Rollout, status.Holds = verdict.Status, verdict.Holds
	return status
}

// RolloutEvents are those that are due once the state has replaced what the given version of the pool shows.
func (s State) RolloutEvents(pool *snapshot.Pool) []rollout.Event {
	if pool.Deleting {
		return nil
	}
	due := rollout.Events(pool, s.Published.Rollout, &s.Status, s.RolledOut)
	if s.CannotLaunch() && !lo.FromPtr(s.Published.Rollout.Troubles).CannotLaunch {
		due = append(due, rollout.Event{
			Type: corev1.EventTypeWarning, Reason: v1.EventNodePoolNotReady, Message: holds.DescribeNotReady(pool),
		})
	}
	return due
}

// CannotLaunch reports whether the pool has nodes, and has not been Ready for two minutes.
func (s State) CannotLaunch() bool {
	return lo.FromPtr(s.Status.Rollout.Troubles).CannotLaunch
}
