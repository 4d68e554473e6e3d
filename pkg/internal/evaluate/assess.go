// Package evaluate turns a snapshot of a NodePool and the time into an assessment. It and the packages below it
// import no client and read no clock.
package evaluate

import (
	"cmp"
	"time"

	"github.com/samber/lo"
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
	Rollout    rollout.Result
	// Previous is the status that the pool shows or, where it cannot hold all of it, was last given. It can be nil.
	Previous *v1.DisruptionStatus

	Policy   *budget.Policy
	Tally    *budget.Tally
	Budgets  *budget.Result
	Template *drift.Template
	Sync     drift.Sync
	Outdated []drift.Outdated
	// Held is the evidence behind Status.Holds.
	Held holds.Result
	// HeldByNamespace counts the nodes of those holds that a namespace can cure.
	HeldByNamespace map[holds.Share]int
	// NeedsWorkloads says that pods, PodDisruptionBudgets and events can bear on the assessment.
	NeedsWorkloads bool
	// Awaited are the reasons for which some node waits to be disrupted.
	Awaited []v1.Reason

	// members are those that the counts are of, and hasLeaving says that one of them is on its way out.
	members    []snapshot.Member
	hasLeaving bool
	nodeClass  *snapshot.NodeClass
	// predicted is Outdated, unless Karpenter has refuted our reading of the requirements.
	predicted []drift.Outdated
	isRefuted bool
	// isPending says that the workloads are needed, and have not been read yet.
	isPending bool
}

// RolledOut returns that condition.
func (a *Assessment) RolledOut() metav1.Condition {
	return lo.FindOrElse(a.Conditions, metav1.Condition{}, func(c metav1.Condition) bool { return c.Type == v1.ConditionTypeRolledOut })
}

// With returns the assessment with another rollout status and other holds, and the condition that goes with them.
func (a *Assessment) With(status *v1.RolloutStatus, listed []v1.Hold) *Assessment {
	changed := *a
	changed.Rollout.Status, changed.Rollout.Holds = status, listed
	changed.Status = a.Budgets.Status
	changed.Status.Rollout, changed.Status.Holds = status, listed
	changed.Conditions = []metav1.Condition{a.Budgets.Condition, changed.Rollout.Condition()}
	return &changed
}

// Estimated returns the assessment with the rollout's estimated end, which is too costly for every pass.
func (a *Assessment) Estimated() *Assessment { return a.With(a.Rollout.Estimated(), a.Status.Holds) }

// Input is all that an assessment depends on, besides the time.
type Input struct {
	snapshot.Snapshot
	Options
	// Previous is the status to go on from, or nil. Without one, a stored RolledOut tells the state and no more.
	Previous  *v1.DisruptionStatus
	Neighbors []holds.Neighbor

	takeoverTime time.Time
}

// Assess says how a pool stands, by its objects and its stored status alone. A controller that had just started would say
// the same, except that it can set earlier events aside where no status is stored.
func Assess(in Input, now time.Time) *Assessment {
	a, _ := assess(in, Assessment{}, rollout.Journal{}, now)
	return a
}

func assess(in Input, last Assessment, journal rollout.Journal, now time.Time) (*Assessment, rollout.Journal) {
	a := count(in, last, now)
	a.Previous = in.Previous
	mayBeHeld := len(a.Outdated) > 0 || a.hasLeaving
	if a.NeedsWorkloads = mayBeHeld && !in.Pool.Deleting && holds.NeedsWorkloads(in.Members, a.Outdated, now); !a.NeedsWorkloads {
		in.Workloads = &snapshot.Workloads{}
	}
	a.isPending = in.Workloads == nil
	deadline, _ := rollout.ProgressDeadline(in.Pool, in.ProgressDeadline)
	record := rollout.Recall(rollout.Input{
		Snapshot: in.Snapshot, Outdated: a.Outdated, Template: a.trustedTemplate(), Sync: a.Sync,
		Policy: a.Policy, Tally: a.Tally, Drift: a.Budgets.Verdict(v1.ReasonDrifted),
		Previous: cmp.Or(in.Previous, fromCondition(in.Pool, len(a.Outdated))), Deadline: deadline,
	}, journal, now)
	if mayBeHeld || record.IsLooping() {
		search := record.HoldsInput()
		search.Neighbors, search.TakeoverTime = in.Neighbors, in.takeoverTime
		a.Held = holds.Find(search, now)
		a.HeldByNamespace = holds.CountByNamespace(a.Held.Listed, last.HeldByNamespace)
	}
	a.Rollout = record.Assess(a.Held)
	return a.With(a.Rollout.Status, a.Rollout.Holds), record.Journal
}

// fromCondition is as much of a status as RolledOut tells.
func fromCondition(pool *snapshot.Pool, outdated int) *v1.DisruptionStatus {
	stored := lo.FromPtr(pool.Status.Condition(v1.ConditionTypeRolledOut))
	status := &v1.RolloutStatus{State: v1.RolloutComplete}
	if state := v1.RolloutState(stored.Reason); rollout.IsUnderWay(state) {
		status = &v1.RolloutStatus{State: state, Outdated: int32(outdated)}
	}
	return &v1.DisruptionStatus{ObservedGeneration: stored.ObservedGeneration, Rollout: status}
}

// StoredStatus is the pool's status.disruption if it has a rollout of ours, or nil.
func StoredStatus(pool *snapshot.Pool) *v1.DisruptionStatus {
	stored := pool.Status.Disruption
	if stored == nil || stored.Rollout == nil || stored.Rollout.State == "" {
		return nil
	}
	return stored
}
