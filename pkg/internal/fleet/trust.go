package fleet

import (
	"slices"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/rollout"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// StaleReason says why a verdict is the plugin's own, and not the NodePool's RolledOut. It is empty for none.
type StaleReason string

// The reasons.
const (
	StaleNoCondition    StaleReason = "NoCondition"
	StaleOtherWriter    StaleReason = "OtherWriter"
	StaleOldGeneration  StaleReason = "OldGeneration"
	StaleLeaseExpired   StaleReason = "LeaseExpired"
	StaleContradicted   StaleReason = "Contradicted"
	StaleCured          StaleReason = "Cured"
	StaleDeadlinePassed StaleReason = "DeadlinePassed"
	StaleOtherWindow    StaleReason = "OtherWindow"
)

var staleClauses = map[StaleReason]string{
	StaleNoCondition:    "no controller has set RolledOut",
	StaleOtherWriter:    "another program writes RolledOut",
	StaleOldGeneration:  "RolledOut is from before the last edit",
	StaleLeaseExpired:   "the controller's Lease has expired",
	StaleContradicted:   "RolledOut does not match the nodes and pods as they are now",
	StaleCured:          "the cause of the stall is gone, and RolledOut has yet to follow",
	StaleDeadlinePassed: "RolledOut has not changed at its deadline",
	StaleOtherWindow:    "RolledOut is from another window of the budgets",
}

// Clause follows "since".
func (r StaleReason) Clause() string { return staleClauses[r] }

// lateness is how long a running controller may take to write what time alone has changed.
const lateness = time.Minute

// staleReason holds a pool's RolledOut against the live assessment, which is nil if the nodes could not be read.
func (v View) staleReason(s snapshot.Snapshot, live *evaluate.Assessment) StaleReason {
	pool, covered := s.Pool, lo.FromPtr(lo.FromPtr(CurrentStatus(s.Pool)).Rollout).NodeClassGeneration
	stored := pool.Status.Condition(v1.ConditionTypeRolledOut)
	_, isExpired := v.ExpiredLease()
	switch {
	case slices.Contains(pool.Status.Foreign, v1.ConditionTypeRolledOut):
		return StaleOtherWriter
	case stored == nil:
		return StaleNoCondition
	case stored.ObservedGeneration != pool.Generation, s.NodeClass != nil && covered != 0 && covered < s.NodeClass.Generation:
		return StaleOldGeneration
	case isExpired:
		return StaleLeaseExpired
	case live != nil && v.contradicts(live, s):
		return StaleContradicted
	case live != nil && !v.IsOfAnotherTime() && isCured(CurrentStatus(pool), live):
		return StaleCured
	case v.isPastDeadline(CurrentStatus(pool)) && (live == nil || live.Status.State != v1.RolloutProgressing):
		return StaleDeadlinePassed
	case live != nil && v.isInOtherWindow(pool) && isInOtherState(live, stored):
		return StaleOtherWindow
	default:
		return ""
	}
}

// contradicts takes it that a running controller is right where it knows more.
func (v View) contradicts(live *evaluate.Assessment, s snapshot.Snapshot) bool {
	stored := s.Pool.Status.Condition(v1.ConditionTypeRolledOut)
	switch status := live.Condition().Status; {
	case live.Status.Outdated == 0 && stored.Reason == v1.ConditionReasonAwaitingPods && v.hasLiveLease():
		// One look cannot tell for how long a pod has failed to be pulled.
		return false
	case status == metav1.ConditionFalse:
		return stored.Status != metav1.ConditionFalse
	case rollout.MayRestOnPods(*stored) && lo.FromPtr(live.Status.Workloads).Unchecked && !HasStoredWorkloads(s.Pool):
		// Only the controller has seen the pods move.
		return false
	case stored.Status == metav1.ConditionFalse:
		return !controllerKnowsMore(s, stored) || !v.hasLiveLease()
	case stored.Status == metav1.ConditionUnknown && status == metav1.ConditionTrue:
		return !v.hasLiveLease() && v.At.Sub(stored.LastTransitionTime.Time) > karpenter.MarkingTime+lateness
	default:
		return false
	}
}

// HasStoredWorkloads reports whether the pool stores how its moved workloads fare.
func HasStoredWorkloads(pool *snapshot.Pool) bool {
	stored := evaluate.StoredStatus(pool)
	return stored != nil && stored.Rollout.Workloads != nil
}

// controllerKnowsMore is true if it reads a NodeClass that this user may not, which shows outdated nodes before they are
// marked. It may also remember a drift loop that the pool cannot store.
func controllerKnowsMore(s snapshot.Snapshot, stored *metav1.Condition) bool {
	status := lo.FromPtr(lo.FromPtr(CurrentStatus(s.Pool)).Rollout)
	mayBeLoop := stored.Reason == string(v1.RolloutStalled) && status.Checkpoint == nil
	return mayBeLoop || s.NodeClass == nil && status.NodeClassGeneration != 0
}

// isCured reports whether nothing is left of the lasting hold on which the stored rollout is stalled. Without the
// checkpoint, the controller could know of one that the objects do not show.
func isCured(stored *v1.DisruptionStatus, live *evaluate.Assessment) bool {
	if stored == nil || stored.Rollout.State != v1.RolloutStalled || stored.Rollout.Checkpoint == nil {
		return false
	}
	isCause := func(hold v1.Hold) bool { return hold.Lasting && string(hold.Kind) == stored.Rollout.LastStallCause }
	return live.Status.State == v1.RolloutProgressing && slices.ContainsFunc(stored.Holds, isCause) && !slices.ContainsFunc(live.Holds, isCause)
}

func isInOtherState(live *evaluate.Assessment, stored *metav1.Condition) bool {
	state := live.Status.State
	return rollout.IsUnderWay(state) && (state == v1.RolloutWaiting) != (stored.Reason == string(v1.RolloutWaiting))
}

func (v View) isPastDeadline(stored *v1.DisruptionStatus) bool {
	if stored == nil || stored.Rollout.State != v1.RolloutProgressing || stored.Rollout.ProgressDeadlineTime == nil {
		return false
	}
	return !v.IsOfAnotherTime() && v.At.Sub(stored.Rollout.ProgressDeadlineTime.Time) >= lateness
}

func (v View) isInOtherWindow(pool *snapshot.Pool) bool {
	change := lo.FromPtr(CurrentStatus(pool)).NextChangeTime
	return v.IsOfAnotherTime() || change != nil && v.At.Sub(change.Time) >= lateness
}
