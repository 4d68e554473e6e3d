package cluster

import (
	"time"
	"unique"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	// conditionTypeRebooting is new in Karpenter v1.15, so the imported API package lacks it.
	conditionTypeRebooting = "Rebooting"
	// reasonAwaitingReconciliation is that of a condition which Karpenter has not looked at yet.
	reasonAwaitingReconciliation = "AwaitingReconciliation"
	maxCauseRunes                = 64
)

func trimNodeClaim(claim *nodeClaimObject) *snapshot.NodeClaim {
	status := lo.FromPtr(claim.Status)
	trimmed := &snapshot.NodeClaim{
		UIDHash:          snapshot.HashUID(claim.UID),
		Name:             claim.Name,
		ProviderID:       status.ProviderID,
		Pool:             claim.Labels[karpv1.NodePoolLabelKey],
		NodeName:         status.NodeName,
		Lifetime:         claim.Spec.Lifetime,
		Created:          claim.CreationTimestamp.UTC(),
		LastPodEventTime: status.LastPodEventTime.UTC(),
		Deleted:          lo.FromPtr(claim.DeletionTimestamp).UTC(),
	}
	for _, condition := range status.Conditions {
		readCondition(trimmed, condition)
	}
	trimmed.Shape = unique.Make(shapeOf(claim, trimmed.Launched))
	trimmed.Cause, trimmed.CauseTime = cause(trimmed, status.Conditions)
	trimmed.DrainDeadline = drainDeadline(trimmed, claim.Annotations)
	if !trimmed.Initialized || trimmed.Cause != "" {
		trimmed.Remarks = remarksOf(status.Conditions)
	}
	return trimmed
}

func shapeOf(claim *nodeClaimObject, isLaunched bool) snapshot.Shape {
	hashKey, versionKey := karpenter.HashAnnotations(claim.Spec.NodeClassRef.Group, claim.Spec.NodeClassRef.Kind)
	shape := snapshot.Shape{
		Labels:               snapshot.NewLabels(claim.Labels),
		Hash:                 claim.Annotations[karpv1.NodePoolHashAnnotationKey],
		HashVersion:          claim.Annotations[karpv1.NodePoolHashVersionAnnotationKey],
		Provider:             claim.Spec.NodeClassRef.Group,
		NodeClass:            claim.Spec.NodeClassRef.Name,
		NodeClassHash:        claim.Annotations[hashKey],
		NodeClassHashVersion: claim.Annotations[versionKey],
		ImageID:              lo.FromPtr(claim.Status).ImageID,
		IsAKSMachine:         claim.Annotations[karpenter.AnnotationAKSMachine] != "",
	}
	if !isLaunched {
		shape.Requirements = string(claim.Spec.Requirements)
	}
	return shape
}

func readCondition(claim *snapshot.NodeClaim, condition metav1.Condition) {
	isTrue, since := condition.Status == metav1.ConditionTrue, condition.LastTransitionTime.UTC()
	switch condition.Type {
	case karpv1.ConditionTypeLaunched:
		if isTrue {
			claim.Launched, claim.LaunchTime = true, since
		} else if condition.Reason != reasonAwaitingReconciliation {
			claim.LaunchError = lo.Substring(condition.Reason, 0, maxCauseRunes)
		}
	case karpv1.ConditionTypeRegistered:
		if isTrue {
			claim.RegistrationTime = since
		}
	case karpv1.ConditionTypeDrained:
		claim.TellsOfDrain = true
	case karpv1.ConditionTypeInitialized:
		if isTrue {
			claim.Initialized, claim.InitializedTime = true, since
		}
	case karpv1.ConditionTypeDrifted:
		if isTrue {
			claim.Drifted, claim.DriftTime, claim.DriftReason = true, since, lo.Substring(condition.Reason, 0, maxCauseRunes)
		}
	case karpv1.ConditionTypeConsolidatable:
		claim.Consolidatable = isTrue
	case karpv1.ConditionTypeVolumesDetached:
		if condition.Status == metav1.ConditionUnknown {
			claim.AwaitingVolumes, claim.TerminationStepTime = true, lo.Latest(claim.TerminationStepTime, since)
		} else {
			claim.DetachedTime = since
		}
	case karpv1.ConditionTypeInstanceTerminating:
		if isTrue {
			claim.InstanceTerminating, claim.TerminationStepTime = true, lo.Latest(claim.TerminationStepTime, since)
		}
	}
}

// drainDeadline prefers the annotation, which repair and interruptions set even without a grace period.
func drainDeadline(claim *snapshot.NodeClaim, annotations map[string]string) time.Time {
	if deadline, err := time.Parse(time.RFC3339, annotations[karpv1.NodeClaimTerminationTimestampAnnotationKey]); err == nil {
		return deadline.UTC()
	}
	if grace, err := time.ParseDuration(claim.TerminationGracePeriod); err == nil && !claim.Deleted.IsZero() {
		return claim.Deleted.Add(grace)
	}
	return time.Time{}
}

func cause(c *snapshot.NodeClaim, conditions []metav1.Condition) (v1.Cause, time.Time) {
	reboot := lo.FromPtr(meta.FindStatusCondition(conditions, conditionTypeRebooting))
	if reboot.Status == metav1.ConditionTrue {
		return v1.CauseRebooting, reboot.LastTransitionTime.UTC()
	}
	picked := lo.FromPtr(meta.FindStatusCondition(conditions, karpv1.ConditionTypeDisruptionReason))
	// A finished reboot uses no budget, though its DisruptionReason stays until Karpenter's next round.
	leftOver := reboot.Status == metav1.ConditionFalse && !reboot.LastTransitionTime.Before(&picked.LastTransitionTime)
	if picked.Status == metav1.ConditionTrue && !leftOver {
		return causeOf(picked), picked.LastTransitionTime.UTC()
	}
	if c.Deleted.IsZero() {
		return "", time.Time{}
	}
	if expiry := c.ExpiryTime(); !expiry.IsZero() && !c.Deleted.Before(expiry) {
		return v1.CauseExpired, c.Deleted
	}
	return v1.CauseDeleted, c.Deleted
}

func causeOf(picked metav1.Condition) v1.Cause {
	text := picked.Reason
	// Older releases repeat the type as the reason, and give the cause in the message alone.
	if picked.Reason == picked.Type {
		text = picked.Message
	}
	cause := v1.Cause(lo.Substring(text, 0, maxCauseRunes))
	// These two decide how a node is counted, so no reason of Karpenter's may pass for them.
	if cause == "" || cause == v1.CauseNotReady || cause == v1.CauseRebooting {
		return v1.CauseUnspecified
	}
	return cause
}
