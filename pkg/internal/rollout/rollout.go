// Package rollout says whether the replacement of a pool's outdated nodes is done, moving or stalled, and when it will end.
// Step takes the previous status forward to the present nodes, finds what holds them, and gives the verdict.
package rollout

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/survival"
)

// Input is what a step of a rollout depends on, besides the time.
type Input struct {
	snapshot.Snapshot
	Outdated []drift.Outdated
	// Template is nil where only Karpenter's marks count.
	Template *drift.Template
	Edits    drift.Edits
	Sync     drift.Sync

	Policy *budget.Policy
	Tally  *budget.Tally
	Drift  budget.Verdict
	// Deadline is the length of the progress deadline, or zero for none.
	Deadline  time.Duration
	Neighbors []holds.Neighbor
	// IsForecast says that the time is another than that of the snapshot.
	IsForecast bool
	// IsDeadlineAssumed says that the deadline must stall nothing.
	IsDeadlineAssumed bool
	// DoubtsUnseenDrains says that a drain is not stuck by its age alone while its pods may not be read.
	DoubtsUnseenDrains bool

	// Previous, RolledOut, Progress and Survival are from the step before. Previous must have a rollout.
	Previous  *v1.DisruptionStatus
	RolledOut metav1.Condition
	Progress  Progress
	Survival  survival.State
	Recorded  snapshot.Recorded
	// IsPublishedOpen says that the pool shows a rollout that has not ended. Nodes that are outdated now belong to it.
	IsPublishedOpen bool
	// ChangeTime is the time to give to a change since the step before that nothing else dates.
	ChangeTime time.Time
	// TakeoverTime is zero unless the time of the last progress was lost then.
	TakeoverTime time.Time
	// FirstLookTime is zero unless nothing is known of the rollout from before then.
	FirstLookTime time.Time
}

// Verdict is how a rollout stands. Its totals are up to date, so it differs from one second to the next.
type Verdict struct {
	Status *v1.RolloutStatus
	Holds  []v1.Hold
	// Held is the evidence behind Holds.
	Held     holds.Result
	Progress Progress
	Survival survival.State

	step *step
}

// step is the work of one call of Step.
type step struct {
	Input
	now time.Time
	// previous is the rollout of the step before.
	previous   *v1.RolloutStatus
	status     v1.RolloutStatus
	checkpoint v1.Checkpoint
	held       holds.Result
	unknown    unknown
	troubles   v1.Troubles

	// continues is false for a rollout that begins now.
	continues bool
	// progressTime is zero unless this step found progress. It is when the deadline starts again.
	progressTime time.Time
	// hasMissed says that this step found nodes replaced which nobody saw go.
	hasMissed bool
	// isEdited covers isTemplateEdited, and the budgets.
	isEdited, isTemplateEdited bool
}

// Step gives the verdict.
func Step(in Input, now time.Time) Verdict {
	previous := in.Previous.Rollout
	// Stored times have no fractions.
	s := &step{Input: in, now: now.UTC().Truncate(time.Second), previous: previous, status: *previous}
	s.status.DriftChain, s.status.NodeClassGeneration = s.driftChain(), s.nodeClassGeneration()
	isOpen := IsOpen(previous) || !s.isDone()
	if isOpen {
		s.open()
		s.countProgress()
		s.updateCheckpoint()
		s.status.Changes = s.listChanges()
	}
	if s.followWorkloads(isOpen); !isOpen && s.awaitsWorkloads() {
		isOpen, s.continues = true, true
		s.updateCheckpoint()
	}
	s.held, s.unknown = holds.Find(s.holdsInput(isOpen), now), s.whyUnknown()
	s.findTroubles()
	if isOpen {
		s.decide()
		s.addTotals()
	}
	s.status.Summary = summarize(&s.status, s.unknown.reason)
	// The status is kept, and a pointer into the step would keep all its findings too.
	return Verdict{
		Status: new(s.status), Holds: s.listHolds(), Held: s.held, Progress: s.Progress, Survival: s.Survival, step: s,
	}
}

// driftChain is kept between rollouts, since one can end between two nodes of a loop. Any change ends the chain.
func (s *step) driftChain() *v1.DriftChain {
	chain, covered := s.previous.DriftChain, s.previous.NodeClassGeneration
	isNodeClassEdited := s.NodeClass != nil && covered != 0 && covered != s.NodeClass.Generation
	if s.Edits.HasChanged || s.isNewGeneration() || isNodeClassEdited {
		chain = nil
	}
	return drift.ExtendChain(chain, s.Snapshot, s.Edits, s.Outdated, s.now)
}

// nodeClassGeneration stays as it was while the NodeClass fails to be read.
func (s *step) nodeClassGeneration() int64 {
	if s.NodeClass == nil && s.NodeClassGap == snapshot.GapFailing {
		return s.previous.NodeClassGeneration
	}
	return lo.FromPtr(s.NodeClass).Generation
}

// open goes on with the rollout, or begins one at the pace of the last.
func (s *step) open() {
	if s.continues = IsOpen(s.previous) || s.IsPublishedOpen; s.continues {
		s.checkpoint = lo.FromPtr(s.previous.Checkpoint)
		return
	}
	s.Progress = Progress{since: s.now}
	s.status = v1.RolloutStatus{
		StartTime: snapshot.Stamp(s.now), SecondsPerNode: s.status.SecondsPerNode,
		DriftChain: s.status.DriftChain, NodeClassGeneration: s.status.NodeClassGeneration,
	}
}

func (s *step) holdsInput(isOpen bool) holds.Input {
	in := holds.Input{
		Snapshot: s.Snapshot, Outdated: s.Outdated, Drift: s.Drift.ReasonStatus, Edits: s.Edits, Sync: s.Sync,
		Deadline: s.Deadline, TemplateTime: timeOf(s.checkpoint.TemplateTime), TakeoverTime: s.TakeoverTime,
		Failures: s.checkpoint.Failures, Chain: s.status.DriftChain, Neighbors: s.Neighbors,
		Previous: s.Previous.Holds, PreviousStuck: s.previous.Stuck, Moved: s.status.Workloads,
		DoubtsUnseenDrains: s.DoubtsUnseenDrains, FirstLookTime: s.FirstLookTime,
	}
	in.IsSettled = int(s.Tally.Nodes) == len(s.Members) && s.Tally.Disrupting == 0
	if isOpen {
		in.LastProgressTime = timeOf(s.status.LastProgressTime)
	}
	if s.isTemplateEdited {
		in.Previous = holds.AfterEdit(in.Previous)
	}
	if s.hasProgressed() {
		in.Previous = nil
	}
	return in
}

func (s *step) decide() {
	status, clock := &s.status, s.runDeadline()
	s.checkpoint.DeadlineStartTime, s.checkpoint.PauseTime = snapshot.Stamp(clock.start), snapshot.Stamp(clock.pausedSince)
	status.Checkpoint = new(s.checkpoint)
	status.ProgressDeadlineTime, status.EstimatedEndTime, status.EndTime = nil, nil, nil
	if s.Deadline > 0 && !clock.isPaused() {
		status.ProgressDeadlineTime = snapshot.Stamp(clock.start.Add(s.Deadline))
	}
	switch status.State = s.state(clock); {
	case status.State == v1.RolloutStalled:
		status.LastStallCause = s.stallCause()
	case status.State == v1.RolloutComplete && s.unknown.reason == "":
		status.Checkpoint, status.LastStallCause, status.EndTime = nil, "", snapshot.Stamp(s.endTime())
	}
}

// endTime is when the last node went, unless something else has ended the rollout, such as a revert.
func (s *step) endTime() time.Time {
	hadEnded := s.previous.State == v1.RolloutComplete && s.RolledOut.Reason != v1.ConditionReasonAwaitingPods
	if s.status.Replaced > s.previous.Replaced || hadEnded {
		return cmp.Or(s.Progress.lastDeparture, s.now)
	}
	return s.now
}

func (s *step) addTotals() {
	if IsOpen(s.previous) && s.previous.LastUpdateTime != nil {
		switch elapsed := max(0, int64(s.now.Sub(s.previous.LastUpdateTime.Time).Seconds())); {
		case s.previous.State == v1.RolloutWaiting:
			s.status.SecondsWaiting += elapsed
		case s.previous.State == v1.RolloutStalled:
			s.status.SecondsStalled += elapsed
		case isAtLimit(s.Previous):
			s.status.SecondsAtLimit += elapsed
		}
	}
	s.status.LastUpdateTime = snapshot.Stamp(s.now)
}

// listHolds gives a stall that has no cause a hold that says so.
func (s *step) listHolds() []v1.Hold {
	listed := s.held.Holds()
	isUnexplained := s.status.State == v1.RolloutStalled && s.status.LastStallCause == string(v1.HoldUnknown)
	if isUnexplained && !slices.ContainsFunc(listed, func(hold v1.Hold) bool { return hold.Kind == v1.HoldUnknown }) {
		return append(listed, holds.Unknown(s.status.Outdated, len(listed) > 0))
	}
	return listed
}

// WithTotalsOf gives a status the figures of another that change with the time alone.
func WithTotalsOf(status v1.RolloutStatus, other *v1.RolloutStatus) *v1.RolloutStatus {
	status.SecondsAtLimit, status.SecondsWaiting = other.SecondsAtLimit, other.SecondsWaiting
	status.SecondsStalled, status.LastUpdateTime = other.SecondsStalled, other.LastUpdateTime
	status.SecondsPerNode, status.EstimatedEndTime = other.SecondsPerNode, other.EstimatedEndTime
	return &status
}

func isAtLimit(status *v1.DisruptionStatus) bool {
	// Outdated also counts the nodes whose instances are ending, which wait for no budget.
	return status.Drifted > status.Disrupting && slices.ContainsFunc(status.Reasons, func(r v1.ReasonStatus) bool {
		return r.Reason == v1.ReasonDrifted && r.State == v1.StateBudgetExhausted
	})
}

// IsUnderWay reports whether some node is outdated in the state.
func IsUnderWay(state v1.RolloutState) bool {
	return state == v1.RolloutProgressing || state == v1.RolloutWaiting || state == v1.RolloutStalled
}

// IsOpen reports whether a rollout has begun and not ended. It stays open while it is not known whether any node is outdated.
func IsOpen(status *v1.RolloutStatus) bool {
	return IsUnderWay(status.State) || status.Checkpoint != nil
}

func timeOf(t *metav1.Time) time.Time { return lo.FromPtr(t).Time }
