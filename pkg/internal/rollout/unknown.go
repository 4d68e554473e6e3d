package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// staleCache is how long after an edit Karpenter can still make a NodeClaim from the template before.
const staleCache = 5 * time.Second

// unknown is why RolledOut is Unknown where it would be True. It is the zero value otherwise.
type unknown struct{ reason, message string }

func (s *step) whyUnknown() unknown {
	if !s.isDone() || s.Pool.Deleting || s.hasFailed() {
		return unknown{}
	}
	found := cmp.Or(s.awaitingPods(), s.whyMoreMayBeOutdated())
	if found.reason == "" && s.awaitsWorkloads() {
		return unknown{v1.ConditionReasonAwaitingPods, "No node is outdated, but the moved pods have not been read yet."}
	}
	return found
}

// IsOutdatedKnown reports whether all the nodes that are bound to be replaced count as outdated already.
func (v Verdict) IsOutdatedKnown() bool { return v.step.whyMoreMayBeOutdated().reason == "" }

func (s *step) whyMoreMayBeOutdated() unknown {
	class := lo.FromPtr(s.Pool.Status.Condition(karpv1.ConditionTypeNodeClassReady))
	wasTrue := s.RolledOut.Status == metav1.ConditionTrue
	wasUnknown := s.RolledOut.Status == metav1.ConditionUnknown && s.RolledOut.Reason != v1.ConditionReasonAwaitingPods
	switch {
	case s.NodeClass != nil && s.NodeClass.NotReady != "":
		return s.nodeClassNotReady(s.NodeClass.NotReady)
	case class.Status == metav1.ConditionFalse:
		return s.nodeClassNotReady(words.Plain(class.Reason) + ": " + words.Plain(class.Message))
	case s.isNodeClassEditPending(wasTrue):
		return awaitingKarpenter("No node is known to be outdated, but the NodeClass has been edited lately. " +
			"Once its provider has resolved the edit, Karpenter gets a minute to mark nodes as drifted.")
	case s.NodeClassGap == snapshot.GapFailing && s.status.NodeClassGeneration > 0 && !wasTrue:
		return awaitingKarpenter("The NodeClass could not be read, and may outdate nodes that Karpenter has yet to mark.")
	case len(s.Members) == 0:
		return unknown{}
	case s.Template == nil && !s.Sync.HasHadTime(s.now) && (!wasTrue || s.RolledOut.ObservedGeneration != s.Pool.Generation):
		return awaitingKarpenter("Only Karpenter can tell whether this template outdates any node. " +
			"It has marked none, but has not seen the last edit for a minute yet.")
	case s.isRecent(timeOf(s.checkpoint.UnmarkedTime)):
		return awaitingKarpenter("Karpenter has taken its Drifted marks off nodes that stay, " +
			"and has not had a minute to put them back.")
	case wasUnknown && s.isRecent(class.LastTransitionTime.Time):
		return awaitingKarpenter("The NodeClass has become ready, " +
			"and Karpenter has not had a minute to mark the nodes that it outdates.")
	case slices.ContainsFunc(s.Starting, s.mayNotFit):
		return awaitingKarpenter("A NodeClaim from before the last edit is launching, " +
			"and only its instance will tell whether it fits the requirements.")
	default:
		return unknown{}
	}
}

func awaitingKarpenter(message string) unknown {
	return unknown{v1.ConditionReasonAwaitingKarpenter, message}
}

func (s *step) nodeClassNotReady(why string) unknown {
	const message = "Karpenter cannot tell whether any node is outdated, since the NodeClass %s is not ready (%s)."
	return unknown{v1.ConditionReasonNodeClassNotReady, fmt.Sprintf(message, words.Quote(s.Pool.Spec.Template.NodeClass), why)}
}

// isNodeClassEditPending reports whether the NodeClass has an edit that can still drift nodes. Creating it is no edit.
func (s *step) isNodeClassEditPending(wasTrue bool) bool {
	class := s.NodeClass
	if class == nil || class.Generation <= 1 || wasTrue && s.previous.NodeClassGeneration == class.Generation {
		return false
	}
	return s.Edits.ResolvedTime.IsZero() || s.isRecent(s.Edits.NodeClassEditTime())
}

func (s *step) isRecent(at time.Time) bool { return s.now.Sub(at) < karpenter.MarkingTime }

func (s *step) mayNotFit(claim *snapshot.NodeClaim) bool {
	isFromBefore := s.Pool.Generation > 1 && claim.Created.Before(s.Edits.PoolTime.Add(staleCache))
	return claim.Pool == s.Pool.Name && isFromBefore && s.Template.MayNotFit(claim)
}
