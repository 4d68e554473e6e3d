package holds

import (
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// initializationTimeout is when Karpenter gives up on a node that has not registered.
const initializationTimeout = 15 * time.Minute

// OfMember finds what the node itself and its pods do to hold a member at the given stage, which can
// also be StageConsolidatable. The workloads can be nil.
func OfMember(member snapshot.Member, stage v1.Stage, workloads *snapshot.Workloads, now time.Time) []Finding {
	claim := member.Claim
	base := Finding{Stage: stage, Member: member, Since: claim.DriftTime}
	switch stage {
	case v1.StageStarting:
		base.Kind, base.Since, base.Lasting = v1.HoldNodeNotInitialized, claim.Created, now.Sub(claim.Created) >= initializationTimeout
		return []Finding{base}
	case v1.StageDraining:
		return ofDrain(base, workloads, now)
	case v1.StagePicked:
		base.Latent, base.Since = true, claim.CauseTime
		return ofPods(base, workloads, now)
	case v1.StageDrifted, v1.StageConsolidatable:
		if member.Node != nil && member.Node.DoNotDisrupt {
			base.Kind, base.Lasting = v1.HoldNodeDoNotDisrupt, true
			return []Finding{base}
		}
		if base.Since.IsZero() {
			base.Since = now
		}
		// A terminationGracePeriod overrides what pods ask, for drift but never for consolidation.
		base.Latent = stage == v1.StageDrifted && claim.TerminationGracePeriod != ""
		return ofPods(base, workloads, now)
	default:
		return nil
	}
}

// ofDrain follows the steps of Karpenter's termination: evict the pods, detach the volumes, end the instance.
func ofDrain(base Finding, workloads *snapshot.Workloads, now time.Time) []Finding {
	claim := base.Member.Claim
	base.Since = lo.Latest(claim.Deleted, claim.TerminationStepTime)
	if claim.InstanceTerminating {
		base.Kind = v1.HoldInstanceTerminating
		return []Finding{base}
	}
	base.Until = claim.DrainDeadline
	if claim.AwaitingVolumes {
		base.Kind = v1.HoldVolumeAttached
		return []Finding{base}
	}
	return ofPods(base, workloads, now)
}
