// Package fleet gives the verdict on each pool that a command has read, and ranks them by urgency.
package fleet

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/past"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/rollout"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// StateUnknown is the state of a pool whose nodes could not be read, and that has no RolledOut to trust.
const StateUnknown v1.RolloutState = "Unknown"

// StateDeleted is the state of a pool that is gone, and has left NodeClaims behind.
const StateDeleted v1.RolloutState = "Deleted"

// Pool is how one pool stands.
type Pool struct {
	sizing.Sized
	// Budgets is what the budgets allow.
	Budgets *budget.Result
	// Assessment is the live assessment, and the evidence. It is nil unless the pool's nodes were counted.
	Assessment *evaluate.Assessment

	// RolledOut is the verdict: the NodePool's condition or, if that is Stale, the live one. It can be the zero value.
	RolledOut metav1.Condition
	Stale     StaleReason
	// Rollout and Holds go with that verdict. Rollout is nil if it is not known.
	Rollout *v1.RolloutStatus
	Holds   []holds.Group
	// IsStored says that the holds are the controller's, which can read more than this user.
	IsStored bool
	// Deadline is the length of the progress deadline, as far as it is known here.
	Deadline time.Duration
	// Records tell of the nodes that have gone, if the view has those.
	Records    []v1.Record
	pastSource past.Source
	nominated  map[string][]*snapshot.Pod
	// Roster is shared by the pools of a view. It is nil if no pods were read.
	Roster *holds.Roster
	// Halt is nil unless workloads fail on the new nodes of its NodeClass.
	Halt *holds.Halt
	// Frozen are the pools of its NodeClass that the advice to stop has frozen.
	Frozen []holds.Frozen

	stuck  []snapshot.Member
	at     time.Time
	atOnce func() int32
}

func (v View) newPool(sized sizing.Sized, live *evaluate.Assessment) Pool {
	pool := Pool{Sized: sized, Budgets: sized.Policy.Evaluate(sized.Tally, v.At), at: v.At, nominated: v.Nominated}
	pool.atOnce = sync.OnceValue(func() int32 { return sized.AtOnce(v.At) })
	pool.Workloads, pool.Records, pool.pastSource = v.Workloads, v.Past.OfPool(sized.Pool.Name), v.Past.Source
	pool.Deadline, _ = rollout.ProgressDeadline(sized.Pool, deadlineOf(sized.Pool))
	if sized.Basis == sizing.BasisCluster {
		pool.Assessment, pool.RolledOut, pool.Rollout = live, live.Condition(), live.Status
		pool.Holds, pool.stuck = withEvidence(live.Holds, live), live.Held.StuckMembers
	}
	// None of these has a stored verdict that could apply.
	if sized.Pool.Origin != "" || sized.Basis == sizing.BasisGiven || sized.Pool.IsGone {
		return pool
	}
	if pool.Stale = v.staleReason(sized.Snapshot, pool.Assessment); pool.Stale == "" {
		seesAll := pool.Assessment != nil && (!live.NeedsWorkloads || v.SeesAllPods() && v.Workloads.HasAll(snapshot.SourceEvents))
		if pool.takeStoredVerdict(seesAll); pool.Assessment != nil {
			v.recountStuck(&pool)
		}
	}
	return pool
}

// takeStoredVerdict keeps the counts and the holds of the live assessment, which are fresher, unless they tell less.
func (p *Pool) takeStoredVerdict(seesAll bool) {
	p.RolledOut = *p.Pool.Status.Condition(v1.ConditionTypeRolledOut)
	status := lo.FromPtr(p.Rollout)
	status.State = v1.RolloutState(p.RolledOut.Reason)
	if p.RolledOut.Status != metav1.ConditionFalse {
		status.State = v1.RolloutComplete
	}
	stored := CurrentStatus(p.Pool)
	if stored == nil {
		p.takeStoredState(status)
		return
	}
	// Scripts see just what the NodePool shows, unless it is behind with the counts or the estimate.
	isBehind := status.Outdated != stored.Rollout.Outdated || status.Replaced != stored.Rollout.Replaced ||
		status.EstimatedEndTime != nil && stored.Rollout.EstimatedEndTime == nil
	if seesAll && isBehind && (status.State == v1.RolloutProgressing || status.State == v1.RolloutWaiting) {
		status.LastStallCause, status.Summary = stored.Rollout.LastStallCause, rollout.Summary(&status, p.RolledOut)
	} else {
		status = *stored.Rollout
	}
	isCause := func(g holds.Group) bool { return string(g.Kind) == status.LastStallCause }
	wasStalled := p.Rollout != nil && p.Rollout.State == v1.RolloutStalled
	if isStalled := status.State == v1.RolloutStalled; !seesAll || isStalled != wasStalled && !slices.ContainsFunc(p.Holds, isCause) {
		p.Holds, p.IsStored = withEvidence(stored.Holds, p.Assessment), !seesAll
	}
	if end := status.EstimatedEndTime; end != nil && holds.RuleOut(end.Time, p.Holds, p.at) {
		status.EstimatedEndTime = nil
	}
	p.Rollout = &status
}

// takeStoredState is for a pool that stores only conditions. The cause of a stall is then the live assessment's, if that has one.
func (p *Pool) takeStoredState(status v1.RolloutStatus) {
	switch {
	case status.State != v1.RolloutStalled:
		status.LastStallCause = ""
	case status.LastStallCause == "":
		status.LastStallCause = string(lo.FirstOrEmpty(p.Holds).Kind)
	}
	if status.State == v1.RolloutStalled {
		status.EstimatedEndTime = nil
	}
	status.Summary = rollout.Summary(&status, p.RolledOut)
	p.Rollout = &status
}

// withEvidence gives each hold the findings that the live assessment, which can be nil, has for it.
func withEvidence(listed []v1.Hold, live *evaluate.Assessment) []holds.Group {
	return lo.Map(listed, func(hold v1.Hold, _ int) holds.Group {
		group, _ := lo.Find(lo.FromPtr(live).Held.Listed, func(g holds.Group) bool { return g.Is(hold) && slices.Equal(g.Objects, hold.Objects) })
		group.Hold = hold
		return group
	})
}

// State is that of the rollout, the reason why RolledOut is Unknown, StateDeleted or StateUnknown.
func (p Pool) State() v1.RolloutState {
	if p.Pool.IsGone {
		return StateDeleted
	}
	return cmp.Or(v1.RolloutState(p.RolledOut.Reason), StateUnknown)
}

// NeedsWorkloads reports whether pods, PodDisruptionBudgets and events can bear on the pool's holds.
func (p Pool) NeedsWorkloads() bool { return p.Assessment != nil && p.Assessment.NeedsWorkloads }

// DriftReasons has the reason of each outdated NodeClaim.
func (p Pool) DriftReasons() map[*snapshot.NodeClaim]string {
	return lo.SliceToMap(lo.FromPtr(p.Assessment).Outdated, func(o drift.Outdated) (*snapshot.NodeClaim, string) {
		return o.Claim, o.Reason
	})
}

// IsOverdue reports whether something that began at the given time has stood past the progress deadline.
func (p Pool) IsOverdue(since time.Time) bool {
	return !since.IsZero() && p.at.Sub(since) >= cmp.Or(p.Deadline, evaluate.DefaultProgressDeadline)
}

// Situation is what advice on the pool depends on.
func (p Pool) Situation(isOverdue bool) holds.Situation {
	in := holds.Situation{Pool: p.Pool, Roster: p.Roster, Nodes: p.Tally.Nodes, Now: p.at, IsOverdue: isOverdue, Halt: p.Halt}
	in.AtOnce = min(p.atOnce(), max(1, in.Nodes))
	return in
}

// Disruption is what status.disruption would be, or nil for a cluster's pool that is gone or whose size is not known.
func (p Pool) Disruption() *v1.DisruptionStatus {
	if p.Pool.IsGone || p.Pool.Origin == "" && (p.Basis == sizing.BasisAssumed || p.Basis == sizing.BasisReplicas) {
		return nil
	}
	status := p.Budgets.Status
	status.Rollout, status.Holds = p.Rollout, holds.Result{Listed: p.Holds}.Holds()
	return &status
}

// CurrentStatus is the stored status if it has a rollout and is of the pool's present generation, or else nil.
func CurrentStatus(pool *snapshot.Pool) *v1.DisruptionStatus {
	stored := sizing.StoredStatus(pool)
	if stored == nil || stored.Rollout == nil || stored.ObservedGeneration != pool.Generation {
		return nil
	}
	return stored
}
