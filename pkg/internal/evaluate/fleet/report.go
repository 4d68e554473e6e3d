// Package fleet assesses the pools that a command has read, and sums each up in a line.
package fleet

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// StateUnknown is the state of a pool whose nodes could not be read, and that has no current stored status.
const StateUnknown v1.RolloutState = "Unknown"

// Report lists pools, the most urgent first.
type Report struct {
	At     time.Time         `json:"at"`
	Items  []Item            `json:"items"`
	Unread []snapshot.Unread `json:"unread,omitempty"`
	// Namespace is the only one whose pods were read, if any.
	Namespace string `json:"namespace,omitempty"`
}

// Item is one of those pools.
type Item struct {
	Line
	// Disruption is absent if the nodes could not be counted, and no status is stored.
	Disruption *v1.DisruptionStatus `json:"disruption,omitempty"`
}

// Line sums up a pool.
type Line struct {
	Name string `json:"name"`
	// State is that of the rollout, AwaitingKarpenter or Unknown.
	State    v1.RolloutState `json:"state"`
	Outdated int32           `json:"outdated"`
	// Replaced is absent unless the controller has followed the present rollout.
	Replaced   *int32   `json:"replaced,omitempty"`
	DriftState v1.State `json:"driftState"`
	// DriftAllowed is absent if the pool's size is not known.
	DriftAllowed *int32 `json:"driftAllowed,omitempty"`
	// Cause is the kind of the first hold, or the state of a budget that blocks drift.
	Cause   string   `json:"cause,omitempty"`
	Objects []string `json:"objects,omitempty"`
	// Lasting says that the cause stays until somebody acts.
	Lasting  bool      `json:"lasting"`
	OpenTime time.Time `json:"openTime,omitzero"`
	EndTime  time.Time `json:"estimatedEndTime,omitzero"`
}

// NewReport sums up the selected pools.
func NewReport(view View) *Report {
	report := &Report{At: view.At, Unread: view.Unread, Namespace: view.Namespace}
	for _, pool := range view.Assess() {
		report.Items = append(report.Items, Item{Line: pool.Line(), Disruption: pool.Disruption()})
	}
	slices.SortStableFunc(report.Items, func(a, b Item) int { return Compare(a.Line, b.Line) })
	return report
}

// Line sums up the pool.
func (p Pool) Line() Line {
	drift := p.Budgets.Verdict(v1.ReasonDrifted)
	line := Line{Name: p.Pool.Name, State: StateUnknown, DriftState: drift.State, OpenTime: drift.UnblockTime}
	if p.Disruption() != nil {
		line.DriftAllowed = &drift.Allowed
	}
	if r := p.Rollout; r != nil {
		line.State, line.Outdated, line.EndTime = r.State, r.Outdated, lo.FromPtr(r.EstimatedEndTime).UTC()
		if r.State != v1.RolloutComplete && r.StartTime != nil {
			line.Replaced = &r.Replaced
		}
	}
	if !p.IsStored && p.Assessment != nil && p.Assessment.RolledOut().Reason == v1.ConditionReasonAwaitingKarpenter {
		line.State = v1.ConditionReasonAwaitingKarpenter
	}
	// This is the order in which the status picks lastStallCause.
	switch first := lo.FirstOrEmpty(p.Holds); {
	case holds.BudgetIsAtFault(drift.State) && first.Kind != v1.HoldKarpenterInactive:
		line.Cause, line.Lasting = string(drift.State), true
	case first.Kind != "":
		line.Cause, line.Objects, line.Lasting = string(first.Kind), first.Objects, first.Lasting
	case drift.Blocked && line.Outdated > 0:
		line.Cause = string(drift.State)
	}
	return line
}

// IsFailing reports whether the pool is stalled or has an invalid budget.
func (l Line) IsFailing() bool {
	return l.State == v1.RolloutStalled || l.DriftState == v1.StateInvalidBudget
}

// Compare puts the more urgent pool first.
func Compare(a, b Line) int {
	return cmp.Or(a.rank()-b.rank(), cmp.Compare(b.Outdated, a.Outdated), cmp.Compare(a.Name, b.Name))
}

func (l Line) rank() int {
	switch {
	case l.State == v1.RolloutStalled:
		return 0
	case l.IsFailing():
		return 1
	case l.Lasting:
		return 2
	case l.State == v1.RolloutProgressing:
		return 3
	case l.State != v1.RolloutComplete || l.Cause != "":
		return 4
	default:
		return 5
	}
}
