package rollout

import (
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

// staleCache is how long after an edit Karpenter can still make a NodeClaim from the template before.
const staleCache = 5 * time.Second

// doubt is why RolledOut is Unknown where it would be True. The zero value is none.
type doubt struct{ reason, message string }

func (r *Record) doubt() doubt {
	if len(r.Outdated) > 0 || r.IsLooping() {
		return doubt{}
	}
	awaiting := func(message string) doubt { return doubt{v1.ConditionReasonAwaitingKarpenter, message} }
	stored := lo.FromPtr(r.Pool.Status.Condition(v1.ConditionTypeRolledOut))
	switch class := lo.FromPtr(r.Pool.Status.Condition(karpv1.ConditionTypeNodeClassReady)); {
	case r.Pool.Deleting:
		return doubt{}
	case r.NodeClass != nil && r.NodeClass.NotReady != "":
		return r.notReady(r.NodeClass.NotReady)
	case class.Status == metav1.ConditionFalse:
		return r.notReady(words.Plain(class.Reason) + ": " + words.Plain(class.Message))
	case r.isEditPending(stored):
		return awaiting("The NodeClass has been edited. Its provider must resolve the edit, and Karpenter then has a minute to mark the nodes that it outdates.")
	case r.NodeClassGap == snapshot.GapFailing && r.status.NodeClassGeneration > 0 && stored.Status != metav1.ConditionTrue:
		return awaiting("The NodeClass could not be read, and may outdate nodes that Karpenter has yet to mark.")
	case len(r.Members) == 0:
		return doubt{}
	case r.Template == nil && !r.Sync.HasHadTime(r.now) && !r.Pool.ShowsRolledOut():
		return awaiting("Only Karpenter can tell whether this template outdates any node. It has marked none, but has not seen the last edit for a minute yet.")
	case r.isRecent(timeOf(r.checkpoint.UnmarkedTime)):
		return awaiting("Karpenter has taken its Drifted marks off nodes that stay, and has not had a minute to put them back.")
	case stored.Status == metav1.ConditionUnknown && r.isRecent(class.LastTransitionTime.Time):
		return awaiting("The NodeClass has become ready, and Karpenter has not had a minute to mark the nodes that it outdates.")
	case slices.ContainsFunc(r.Starting, r.mayNotFit):
		return awaiting("A NodeClaim from before the last edit is launching, and only its instance will tell whether it fits the requirements.")
	default:
		return doubt{}
	}
}

func (r *Record) notReady(why string) doubt {
	return doubt{v1.ConditionReasonNodeClassNotReady, fmt.Sprintf("Karpenter cannot tell whether any node is outdated, since the NodeClass %s is not ready (%s).",
		words.Quote(r.Pool.Spec.Template.NodeClass), why)}
}

// isEditPending reports whether the NodeClass has an edit that can still drift nodes. Creating it is no edit.
func (r *Record) isEditPending(stored metav1.Condition) bool {
	class := r.NodeClass
	if class == nil || class.Generation <= 1 || stored.Status == metav1.ConditionTrue && r.Previous.Rollout.NodeClassGeneration == class.Generation {
		return false
	}
	return class.ResolvedTime.IsZero() || r.isRecent(class.EditTime())
}

func (r *Record) isRecent(at time.Time) bool { return r.now.Sub(at) < karpenter.MarkingTime }

func (r *Record) mayNotFit(claim *snapshot.NodeClaim) bool {
	return claim.Pool == r.Pool.Name && r.Pool.Generation > 1 && claim.Created.Before(r.Sync.EditTime.Add(staleCache)) && r.Template.MayNotFit(claim)
}
