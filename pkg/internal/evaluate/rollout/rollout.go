// Package rollout says whether the replacement of a pool's outdated nodes is done, moving or stuck, and
// when it will end.
package rollout

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	// stallAfter is how long lasting causes must have left nothing that can move.
	stallAfter = time.Minute
	// holdsSettle is how long the holds must differ from the stored ones to be worth a write by themselves.
	holdsSettle     = 30 * time.Second
	maxDriftReasons = 10
)

// Input is what a pool's rollout depends on.
type Input struct {
	snapshot.Snapshot
	Outdated []drift.Outdated
	// Replaced are the departures that were outdated and had initialized.
	Replaced []snapshot.Departure
	Holds    holds.Result
	// HoldsArePending says that the workloads are needed, and have not been read yet.
	HoldsArePending bool
	// AwaitsKarpenter says that only Karpenter can tell what is outdated, and has not had the time.
	AwaitsKarpenter bool

	Policy *budget.Policy
	Tally  *budget.Tally
	Drift  budget.Verdict
	// Previous is the last status, if it had a rollout. BudgetsChanged says that the pool will be written anyway.
	Previous       *v1.DisruptionStatus
	BudgetsChanged bool

	// ProgressDeadline is zero for none.
	ProgressDeadline time.Duration
	// IsOnce says that no later assessment follows, so nothing is left to settle.
	IsOnce bool
}

// Result is how a rollout stands.
type Result struct {
	Status *v1.RolloutStatus
	Holds  []v1.Hold
	// Condition lacks lastTransitionTime.
	Condition metav1.Condition
	// Events are due once the status is stored.
	Events []Event
}

// Assess returns the rollout, and the history for the next call. Unless something has changed, or time has
// crossed a threshold, the result is the previous one.
func Assess(in Input, h History, now time.Time) (Result, History) {
	// Stored times have no fractions.
	now = now.UTC().Truncate(time.Second)
	previous, previousHolds := in.previous()
	h = h.advance(in, previous, now)

	status, listed := *previous, in.Holds.Holds
	if in.HoldsArePending && len(previousHolds) > 0 && !in.isEdited() {
		listed = previousHolds
	}
	if h.isActive {
		status = count(in, previous, h, now)
		if status.State != v1.RolloutComplete {
			status.State, status.ProgressDeadlineTime = h.decide(in, previous, &status, listed, now)
		}
	}
	if status.State == v1.RolloutStalled && len(listed) == 0 && !holds.BudgetIsAtFault(in.Drift.State) {
		listed = []v1.Hold{holds.Unknown(status.Outdated)}
	}

	isWritten := in.BudgetsChanged || in.IsOnce || !equality.Semantic.DeepEqual(&status, previous)
	if equality.Semantic.DeepEqual(listed, previousHolds) {
		h.holdsDifferSince = time.Time{}
	} else if h.holdsDifferSince = budget.Earliest(h.holdsDifferSince, now); isWritten || now.Sub(h.holdsDifferSince) >= holdsSettle {
		isWritten = true
	} else {
		listed = previousHolds
	}
	if isWritten && h.isActive {
		refresh(in, previous, &status, listed, h, now)
	}
	status.Summary = summary(in, &status)
	return Result{Status: &status, Holds: listed, Condition: condition(in, &status, listed), Events: events(in, previous, &status, listed)}, h
}

// previous returns the rollout that the pool shows. A condition alone tells the state, and no more.
func (in Input) previous() (*v1.RolloutStatus, []v1.Hold) {
	if in.Previous != nil {
		return in.Previous.Rollout, in.Previous.Holds
	}
	if state := in.storedState(); isUnderWay(state) && (!in.IsOnce || !in.isEdited()) {
		return &v1.RolloutStatus{State: state, Outdated: int32(len(in.Outdated))}, nil
	}
	return &v1.RolloutStatus{State: v1.RolloutComplete}, nil
}

func (in Input) storedState() v1.RolloutState {
	return v1.RolloutState(lo.FromPtr(in.Pool.Status.Condition(v1.ConditionTypeRolledOut)).Reason)
}

func (in Input) isEdited() bool {
	if in.Previous != nil {
		return in.Previous.ObservedGeneration != in.Pool.Generation
	}
	return lo.FromPtr(in.Pool.Status.Condition(v1.ConditionTypeRolledOut)).ObservedGeneration != in.Pool.Generation
}

// count carries the previous status forward to the present counts. Its state is Complete or still to be decided.
func count(in Input, previous *v1.RolloutStatus, h History, now time.Time) v1.RolloutStatus {
	status := *previous
	if !h.isStored {
		status = v1.RolloutStatus{StartTime: timeOrNil(h.startTime), SecondsPerNode: previous.SecondsPerNode}
	}
	status.Outdated, status.DriftReasons = int32(len(in.Outdated)), driftReasons(in.Outdated)
	if h.replaced > status.Replaced {
		status.Replaced, status.LastProgressTime, status.LastStallCause = h.replaced, timeOrNil(h.lastProgress), ""
		status.EndTime = status.LastProgressTime
	}
	if status.Outdated > 0 {
		status.EndTime = nil
		return status
	}
	status.State, status.EndTime = v1.RolloutComplete, cmp.Or(status.EndTime, timeOrNil(now))
	status.ProgressDeadlineTime, status.EstimatedEndTime, status.LastStallCause = nil, nil, ""
	return status
}

// refresh fills in what is brought up to date only when something else causes a write.
func refresh(in Input, previous, status *v1.RolloutStatus, listed []v1.Hold, h History, now time.Time) {
	if h.isStored && previous.LastUpdateTime != nil {
		switch elapsed := max(0, int64(now.Sub(previous.LastUpdateTime.Time).Seconds())); {
		case previous.State == v1.RolloutWaiting:
			status.SecondsWaiting += elapsed
		case previous.State == v1.RolloutStalled:
			status.SecondsStalled += elapsed
		case wasAtLimit(in.Previous):
			status.SecondsAtLimit += elapsed
		}
	}
	status.LastUpdateTime = timeOrNil(now)
	if len(h.samples) > 0 {
		status.SecondsPerNode = h.medianSeconds()
	}
	if status.State == v1.RolloutStalled && (previous.State != v1.RolloutStalled || !in.HoldsArePending) {
		status.LastStallCause = cause(in.Drift.State, listed)
	}
	if status.State != v1.RolloutComplete {
		status.EstimatedEndTime = timeOrNil(estimateEnd(in, status, listed, now))
	}
}

func wasAtLimit(status *v1.DisruptionStatus) bool {
	return status.Rollout.Outdated > status.Disrupting && slices.ContainsFunc(status.Reasons, func(r v1.ReasonStatus) bool {
		return r.Reason == v1.ReasonDrifted && r.State == v1.StateBudgetExhausted
	})
}

func driftReasons(outdated []drift.Outdated) []v1.DriftReason {
	var reasons []v1.DriftReason
	for reason, nodes := range lo.CountValuesBy(outdated, func(o drift.Outdated) string { return o.Reason }) {
		reasons = append(reasons, v1.DriftReason{Reason: reason, Nodes: int32(nodes)})
	}
	slices.SortFunc(reasons, func(a, b v1.DriftReason) int {
		return cmp.Or(cmp.Compare(b.Nodes, a.Nodes), cmp.Compare(a.Reason, b.Reason))
	})
	return reasons[:min(len(reasons), maxDriftReasons)]
}

func isUnderWay(state v1.RolloutState) bool {
	return state == v1.RolloutProgressing || state == v1.RolloutWaiting || state == v1.RolloutStalled
}

func timeOrNil(t time.Time) *metav1.Time {
	if t.IsZero() {
		return nil
	}
	return &metav1.Time{Time: t.UTC().Truncate(time.Second)}
}

func timeOf(t *metav1.Time) time.Time { return lo.FromPtr(t).Time }
