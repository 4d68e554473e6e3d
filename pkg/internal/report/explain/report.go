// Package explain gives one verdict on a pool, a node or a pod, and the evidence for it.
package explain

import (
	"slices"
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
)

// Report explains the selected pools.
type Report struct {
	At time.Time `json:"at"`
	// ObservedTime is when the cluster was read, if that is not At. The nodes and pods are of that time.
	ObservedTime time.Time `json:"observedTime,omitzero"`
	// Subject is the node or pod that was asked about, if any. The only item is then its pool.
	Subject *Subject `json:"subject,omitempty"`
	// Summary lists several pools of a cluster, the most urgent first.
	Summary  []fleet.Line `json:"summary,omitempty"`
	Items    []*Item      `json:"items"`
	Warnings []string     `json:"warnings,omitempty"`
	fleet.Gaps
}

// Item explains one pool.
type Item struct {
	Name       string       `json:"name"`
	Origin     string       `json:"origin,omitempty"`
	Nodes      int32        `json:"nodes"`
	NodesBasis sizing.Basis `json:"nodesBasis"`
	// Verdict is absent for a pool whose nodes are not known.
	Verdict *Verdict `json:"verdict,omitempty"`
	// Disruption and Condition are absent if the cluster's nodes could not be counted at all.
	Disruption *v1.DisruptionStatus `json:"disruption,omitempty"`
	Condition  *Condition           `json:"condition,omitempty"`
	Reasons    []Reason             `json:"reasons"`
	Budgets    []Budget             `json:"budgets"`
	Expiry     *Expiry              `json:"expiry,omitempty"`
	Churn      *fleet.Churn         `json:"churn,omitempty"`
	ExpiryWave *fleet.ExpiryWave    `json:"expiryWave,omitempty"`
	Evidence
	NotReady      []NotReadyNode `json:"notReady,omitempty"`
	TimeSpent     *TimeSpent     `json:"timeSpent,omitempty"`
	Drift         []Drift        `json:"drift,omitempty"`
	Consumers     []NodeClaim    `json:"consumers,omitempty"`
	Uncounted     []NodeClaim    `json:"uncounted,omitempty"`
	Consolidation *Consolidation `json:"consolidation,omitempty"`
	Warnings      []string       `json:"warnings,omitempty"`
}

// Evidence is what holds a pool's nodes, or one of them.
type Evidence struct {
	Stuck []*Stuck `json:"stuck,omitempty"`
	// Holds are those of PodDisruptionBudgets and do-not-disrupt annotations, and OtherHolds the rest.
	Holds      []*Hold       `json:"holds,omitempty"`
	OtherHolds []OtherHold   `json:"otherHolds,omitempty"`
	Events     []*EventGroup `json:"events,omitempty"`
}

// TimeSpent has the totals of the present or the last rollout, added up to the time of the report.
type TimeSpent struct {
	SecondsAtLimit int64 `json:"secondsAtLimit"`
	SecondsWaiting int64 `json:"secondsWaiting"`
	SecondsStalled int64 `json:"secondsStalled"`
}

// Condition is what the DisruptionBlocked condition would say.
type Condition struct {
	Status  string `json:"status"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// New explains the pools of a view.
func New(view fleet.View) *Report {
	report := newReport(view, nil)
	for _, assessed := range view.Assess() {
		item := newPool(assessed, view).item(view)
		report.Items = append(report.Items, item)
		if item.Verdict != nil && len(view.Pools) > 1 {
			report.Summary = append(report.Summary, assessed.Line())
		}
	}
	slices.SortFunc(report.Summary, fleet.Compare)
	return report
}

func newReport(view fleet.View, subject *Subject, items ...*Item) *Report {
	report := &Report{At: view.At, Subject: subject, Items: append([]*Item{}, items...), Gaps: view.Gaps()}
	report.Warnings = leaseWarnings(view)
	if view.IsOfAnotherTime() {
		report.ObservedTime = view.ReadTime
	}
	return report
}

func (p *pool) item(view fleet.View) *Item {
	item := &Item{
		Name: p.Pool.Name, Origin: p.Pool.Origin, Nodes: p.Tally.Nodes, NodesBasis: p.Basis, Disruption: p.Disruption(),
		Reasons: p.reasons(), Budgets: p.budgets(), Expiry: expiry(p.Sized, p.Budgets, p.now),
		Drift: p.drift(), Consumers: p.consumers(), Uncounted: p.uncounted(), Warnings: staleWarnings(p.Sized, view.ReadTime),
	}
	item.Holds, item.OtherHolds = p.podHolds(p.Members), p.otherHolds(p.Holds)
	if condition := p.Budgets.Condition; item.Disruption != nil {
		item.Condition = &Condition{string(condition.Status), condition.Reason, condition.Message}
	}
	if p.Pool.IsGone {
		item.Reasons = []Reason{}
	}
	if p.Rollout != nil {
		item.Stuck, item.NotReady = p.stuck(), p.notReady()
		item.Events, item.Consolidation, item.TimeSpent = p.groupEvents(p.Members), p.consolidation(p.Members), p.timeSpent()
		item.Verdict = p.verdict(item)
	}
	return item
}

// timeSpent is nil unless the controller has followed the present or the last rollout.
func (p *pool) timeSpent() *TimeSpent {
	r := p.Rollout
	if r.StartTime == nil || r.State == v1.RolloutComplete && (r.Replaced == 0 || r.EndTime == nil) {
		return nil
	}
	if p.Assessment != nil {
		r = p.Assessment.Status
	}
	return &TimeSpent{SecondsAtLimit: r.SecondsAtLimit, SecondsWaiting: r.SecondsWaiting, SecondsStalled: r.SecondsStalled}
}
