// Package evaluate turns a snapshot of a NodePool and the time into an assessment, for the controller
// and the plugin alike. It and the packages below it import no client and read no clock.
package evaluate

import (
	"slices"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/rollout"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// DefaultProgressDeadline is how long a rollout may go without progress, unless it is configured.
const DefaultProgressDeadline = 30 * time.Minute

// Options are the settings that an assessment depends on.
type Options struct {
	// BudgetedRepair adds the reason Unhealthy.
	BudgetedRepair bool
	// ProgressDeadline is zero for none.
	ProgressDeadline time.Duration
}

// Assessment is all that is said of one pool at one time. It is never modified.
type Assessment struct {
	Status v1.DisruptionStatus
	// Conditions are DisruptionBlocked and RolledOut. They lack lastTransitionTime, which depends on what is stored.
	Conditions []metav1.Condition
	// RolloutEvents are due once the status is stored.
	RolloutEvents []rollout.Event
	// Previous is the status that the pool shows or, where it cannot hold all of it, was last given. It can be nil.
	Previous *v1.DisruptionStatus

	Policy   *budget.Policy
	Tally    *budget.Tally
	Budgets  *budget.Result
	Template *drift.Template
	Sync     drift.Sync
	Outdated []drift.Outdated
	// Findings are the evidence behind Status.Holds, and what is too young to be listed there.
	Findings []holds.Finding
	// NeedsWorkloads says that pods, PodDisruptionBudgets and events can bear on the assessment.
	NeedsWorkloads bool
	// Awaited are the reasons for which some node waits to be disrupted.
	Awaited []v1.Reason
}

// RolledOut returns that condition.
func (a *Assessment) RolledOut() metav1.Condition {
	return lo.FindOrElse(a.Conditions, metav1.Condition{}, func(c metav1.Condition) bool { return c.Type == v1.ConditionTypeRolledOut })
}

// memory is what one assessment of a pool hands to the next. The zero value knows nothing.
type memory struct {
	last    Assessment
	members []snapshot.Member
	holds   holds.History
	rollout rollout.History
	// asNeighbor is set while Karpenter works on the pool's drift, and has budget for more.
	asNeighbor *holds.Neighbor
}

// surroundings is what an assessment depends on besides the snapshot and the memory.
type surroundings struct {
	Options
	previous  *v1.DisruptionStatus
	neighbors []holds.Neighbor
	isOnce    bool
}

func assess(s snapshot.Snapshot, m memory, around surroundings, now time.Time) (*Assessment, memory) {
	a := m.reuse(s, around.Options, now)
	a.Previous = around.previous
	template := a.trustedTemplate()
	verdict := a.Budgets.Verdict(v1.ReasonDrifted)

	var held holds.Result
	in := holds.Input{Snapshot: s, Outdated: a.Outdated, Drift: verdict.ReasonStatus, Sync: a.Sync, Neighbors: around.neighbors}
	in.History = m.holds.Advance(in, template, a.Previous, now)
	if len(a.Outdated) > 0 || a.Tally.Disrupting > 0 {
		held, a.NeedsWorkloads = holds.Find(in, now), !s.Pool.Deleting && holds.NeedsWorkloads(s.Members, a.Outdated, now)
	}
	replaced := lo.Filter(s.Departures, func(gone snapshot.Departure, _ int) bool {
		return gone.IsInitialized() && (gone.Claim.Drifted || template.Reason(gone.Claim) != "")
	})
	result, history := rollout.Assess(rollout.Input{
		Snapshot: s, Outdated: a.Outdated, Replaced: replaced, Holds: held,
		HoldsArePending: a.NeedsWorkloads && s.Workloads == nil && !around.isOnce,
		AwaitsKarpenter: template == nil && len(s.Members) > 0 && !a.Sync.HasHadTime(now) && !showsRolledOut(s.Pool),
		Policy:          a.Policy, Tally: a.Tally, Drift: verdict,
		Previous: a.Previous, BudgetsChanged: (len(a.Outdated) > 0 || a.Tally.Disrupting > 0) && budgetsDiffer(a.Previous, a.Budgets.Status),
		ProgressDeadline: around.ProgressDeadline, IsOnce: around.isOnce,
	}, m.rollout, now)

	a.Status = a.Budgets.Status
	a.Status.Rollout, a.Status.Holds = result.Status, result.Holds
	a.Conditions, a.RolloutEvents = []metav1.Condition{a.Budgets.Condition, result.Condition}, result.Events

	// The findings would keep pods in memory.
	m = memory{last: *a, members: s.Members, holds: in.History, rollout: history}
	a.Findings = held.Findings
	isBusy := now.Sub(lo.Latest(in.History.LastPickTime, lo.FromPtr(result.Status.LastProgressTime).Time)) < neighborActivity
	if result.Status.State == v1.RolloutProgressing && isBusy && verdict.Allowed > 0 && !held.OldestMovable.IsZero() {
		m.asNeighbor = &holds.Neighbor{Name: s.Pool.Name, OldestMovable: held.OldestMovable}
	}
	return a, m
}

// neighborActivity is how recently Karpenter must have picked or replaced a node to be busy with its pool.
const neighborActivity = 2 * time.Minute

// reuse starts an assessment from what is still true of the last, so that a steady pass parses and searches nothing.
func (m memory) reuse(s snapshot.Snapshot, options Options, now time.Time) *Assessment {
	last := m.last
	a := &Assessment{Policy: last.Policy, Template: last.Template, Tally: last.Tally, Budgets: last.Budgets, Outdated: last.Outdated, Awaited: last.Awaited}
	isEdited := a.Policy == nil || a.Policy.Generation != s.Pool.Generation
	if isEdited {
		a.Policy, a.Template, a.Budgets = budget.NewPolicy(s.Pool.Spec, s.Pool.Generation, options.BudgetedRepair), drift.NewTemplate(s.Pool), nil
	}
	a.Sync = last.Sync.Advance(s.Pool, a.Template, now)
	if isEdited || a.Sync.TrustsTemplate != last.Sync.TrustsTemplate || !isSameSlice(m.members, s.Members) {
		a.Outdated = drift.Find(s.Pool.Name, s.Members, a.trustedTemplate())
		if tally := budget.Count(s.Members); !equality.Semantic.DeepEqual(tally, a.Tally) {
			a.Tally, a.Budgets = tally, nil
		}
		a.Awaited = awaited(s.Members, a.Outdated, a.Tally)
	}
	if a.Budgets == nil || !a.Budgets.HoldsAt(now) {
		a.Budgets = a.Policy.Evaluate(a.Tally, now)
	}
	return a
}

func (a *Assessment) trustedTemplate() *drift.Template {
	if a.Sync.TrustsTemplate {
		return a.Template
	}
	return nil
}

// awaited takes every consolidation candidate to wait for both reasons, since only its pods tell them apart.
func awaited(members []snapshot.Member, outdated []drift.Outdated, tally *budget.Tally) (reasons []v1.Reason) {
	if slices.ContainsFunc(outdated, func(o drift.Outdated) bool { return !o.IsDisrupting() }) {
		reasons = append(reasons, v1.ReasonDrifted)
	}
	if slices.ContainsFunc(members, func(m snapshot.Member) bool { return m.Claim.Consolidatable && !m.IsDisrupting() }) {
		reasons = append(reasons, v1.ReasonEmpty, v1.ReasonUnderutilized)
	}
	if tally.NotReady > 0 {
		reasons = append(reasons, v1.ReasonUnhealthy)
	}
	return reasons
}

func showsRolledOut(pool *snapshot.Pool) bool {
	stored := pool.Status.Condition(v1.ConditionTypeRolledOut)
	return stored != nil && stored.Status == metav1.ConditionTrue && stored.ObservedGeneration == pool.Generation
}

func budgetsDiffer(previous *v1.DisruptionStatus, budgets v1.DisruptionStatus) bool {
	if previous == nil {
		return false
	}
	budgets.Rollout, budgets.Holds = previous.Rollout, previous.Holds
	return !equality.Semantic.DeepEqual(previous, &budgets)
}

func isSameSlice(a, b []snapshot.Member) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0])
}
