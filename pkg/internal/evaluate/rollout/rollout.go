// Package rollout says whether the replacement of a pool's outdated nodes is done, moving or stuck, and when it will end.
// Recall carries the stored status forward to the present nodes, and Assess then gives the verdict by the tables in
// state.go and deadline.go.
package rollout

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Input is what a pool's rollout depends on, besides its holds.
type Input struct {
	snapshot.Snapshot
	Outdated []drift.Outdated
	// Template is nil where only Karpenter's marks count.
	Template *drift.Template
	Sync     drift.Sync

	Policy *budget.Policy
	Tally  *budget.Tally
	Drift  budget.Verdict
	// Previous is the last status. It must have a rollout.
	Previous *v1.DisruptionStatus
	// Deadline is the length of the progress deadline, or zero for none.
	Deadline time.Duration
}

// Result is how a rollout stands. Its totals are up to date, so it differs from one second to the next.
type Result struct {
	Status *v1.RolloutStatus
	Holds  []v1.Hold
	// Events are due once the status is stored.
	Events []Event

	narrator narrator
	// forecast is nil where there is no basis for an estimate.
	forecast *forecast
}

// Assess gives the verdict.
func (r *Record) Assess(held holds.Result) Result {
	status, doubt := r.status, r.doubt()
	status.Stuck = held.Stuck
	if r.isOpen {
		r.decide(&status, held, doubt)
		r.addTotals(&status)
	}
	listed := held.Holds()
	hasUnknown := slices.ContainsFunc(listed, func(hold v1.Hold) bool { return hold.Kind == v1.HoldUnknown })
	if status.State == v1.RolloutStalled && status.LastStallCause == string(v1.HoldUnknown) && !hasUnknown {
		listed = append(listed, holds.Unknown(status.Outdated))
	}
	status.Summary = cmp.Or(doubt.reason, Summary(&status)) + stuckSuffix(&status)

	result := Result{Status: &status, Holds: listed, narrator: r.narrator(doubt), forecast: r.forecast(&status, held)}
	result.Events = r.events(result)
	return result
}

// Condition is RolledOut. It lacks lastTransitionTime.
func (r Result) Condition() metav1.Condition { return r.narrator.condition(r.Status, r.Holds) }

func (r *Record) decide(status *v1.RolloutStatus, held holds.Result, doubt doubt) {
	f := facts{Record: r, held: held}
	checkpoint := r.checkpoint
	status.Checkpoint, status.ProgressDeadlineTime, status.EstimatedEndTime, status.EndTime = &checkpoint, nil, nil, nil
	f.deadline = f.runDeadline()
	status.State = f.state()
	checkpoint.DeadlineStartTime, checkpoint.PauseTime = snapshot.Stamp(f.deadline.start), snapshot.Stamp(f.deadline.pausedSince)
	if r.Deadline > 0 && f.deadline.pausedSince.IsZero() {
		status.ProgressDeadlineTime = snapshot.Stamp(f.deadline.start.Add(r.Deadline))
	}
	switch {
	case status.State == v1.RolloutStalled:
		status.LastStallCause = f.cause()
	case status.State == v1.RolloutComplete && doubt.reason == "":
		if r.Previous.Rollout.State == v1.RolloutComplete {
			// Only a doubt has kept it open.
			r.lastDeparture = r.Journal.lastDeparture
		}
		status.Checkpoint, status.LastStallCause, status.EndTime = nil, "", snapshot.Stamp(cmp.Or(r.lastDeparture, r.now))
	}
}

func (r *Record) addTotals(status *v1.RolloutStatus) {
	if previous := r.Previous.Rollout; r.wasOpen && previous.LastUpdateTime != nil {
		switch elapsed := max(0, int64(r.now.Sub(previous.LastUpdateTime.Time).Seconds())); {
		case previous.State == v1.RolloutWaiting:
			status.SecondsWaiting += elapsed
		case previous.State == v1.RolloutStalled:
			status.SecondsStalled += elapsed
		case wasAtLimit(r.Previous):
			status.SecondsAtLimit += elapsed
		}
	}
	status.LastUpdateTime = snapshot.Stamp(r.now)
}

// WithTotalsOf gives a status the figures of another that change with the time alone.
func WithTotalsOf(status v1.RolloutStatus, other *v1.RolloutStatus) *v1.RolloutStatus {
	status.SecondsAtLimit, status.SecondsWaiting, status.SecondsStalled = other.SecondsAtLimit, other.SecondsWaiting, other.SecondsStalled
	status.LastUpdateTime, status.SecondsPerNode, status.EstimatedEndTime = other.LastUpdateTime, other.SecondsPerNode, other.EstimatedEndTime
	return &status
}

func wasAtLimit(status *v1.DisruptionStatus) bool {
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
