package fleet

import (
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Doubt says why a verdict is the plugin's own, and not the NodePool's RolledOut. It is empty for none.
type Doubt string

// The doubts.
const (
	DoubtNoCondition    Doubt = "NoCondition"
	DoubtOldGeneration  Doubt = "OldGeneration"
	DoubtLeaseExpired   Doubt = "LeaseExpired"
	DoubtContradicted   Doubt = "Contradicted"
	DoubtDeadlinePassed Doubt = "DeadlinePassed"
	DoubtOtherWindow    Doubt = "OtherWindow"
)

var doubtClauses = map[Doubt]string{
	DoubtNoCondition:    "no controller has set RolledOut",
	DoubtOldGeneration:  "RolledOut is from before the last edit",
	DoubtLeaseExpired:   "the controller's Lease has expired",
	DoubtContradicted:   "the NodeClaims contradict RolledOut",
	DoubtDeadlinePassed: "RolledOut has not changed at its deadline",
	DoubtOtherWindow:    "RolledOut is from another window of the budgets",
}

// Clause follows "since".
func (d Doubt) Clause() string { return doubtClauses[d] }

// lateness is how long a running controller may take to write what time alone has changed.
const lateness = time.Minute

// doubt holds a pool's RolledOut against the plugin's own look, which is nil if the nodes could not be read.
func (v View) doubt(s snapshot.Snapshot, own *evaluate.Assessment) Doubt {
	pool, covered := s.Pool, lo.FromPtr(lo.FromPtr(CurrentStatus(s.Pool)).Rollout).NodeClassGeneration
	stored := pool.Status.Condition(v1.ConditionTypeRolledOut)
	_, isExpired := v.ExpiredLease()
	switch {
	case stored == nil:
		return DoubtNoCondition
	case stored.ObservedGeneration != pool.Generation, s.NodeClass != nil && covered != 0 && covered < s.NodeClass.Generation:
		return DoubtOldGeneration
	case isExpired:
		return DoubtLeaseExpired
	case own != nil && s.NodeClass == nil && covered != 0 && stored.Status == metav1.ConditionFalse && v.hasLiveLease() && !v.isPastDeadline(CurrentStatus(pool)) && len(own.Outdated) == 0:
		// The controller reads the NodeClass, which shows outdated nodes before they are marked.
		return ""
	case own != nil && v.contradicts(own, stored):
		return DoubtContradicted
	case v.isPastDeadline(CurrentStatus(pool)):
		return DoubtDeadlinePassed
	case own != nil && v.isInOtherWindow(pool) && (own.Status.Rollout.State == v1.RolloutWaiting) != (stored.Reason == string(v1.RolloutWaiting)):
		return DoubtOtherWindow
	default:
		return ""
	}
}

func (v View) contradicts(own *evaluate.Assessment, stored *metav1.Condition) bool {
	if stored.Status == metav1.ConditionUnknown && own.RolledOut().Status == metav1.ConditionTrue && !v.hasLiveLease() {
		return v.At.Sub(stored.LastTransitionTime.Time) > karpenter.MarkingTime+lateness
	}
	return (own.RolledOut().Status == metav1.ConditionFalse) != (stored.Status == metav1.ConditionFalse)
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
