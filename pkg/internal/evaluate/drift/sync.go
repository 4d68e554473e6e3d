package drift

import (
	"slices"
	"time"

	"github.com/awslabs/operatorpkg/status"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

var karpenterConditions = []string{status.ConditionReady, karpv1.ConditionTypeValidationSucceeded, karpv1.ConditionTypeNodeClassReady}

// Sync says how far Karpenter has caught up with a pool, and whether it agrees with our hash of the
// template. The zero value knows nothing.
type Sync struct {
	// EditTime is when the pool got its present generation, or zero if that is not known.
	EditTime time.Time
	// IsBehind says that Karpenter's conditions carry a generation, but not the present one.
	IsBehind bool
	// TrustsTemplate is false where only Karpenter's marks can tell which NodeClaims are outdated.
	TrustsTemplate bool
	// AgreedHash is the last hash that both we and Karpenter computed.
	AgreedHash string

	// behindTime is when Karpenter was last seen to be behind.
	behindTime     time.Time
	isContradicted bool
}

// Advance takes in the next version of the pool.
func (s Sync) Advance(pool *snapshot.Pool, template *Template, now time.Time) Sync {
	observed := observedGeneration(pool)
	if s.IsBehind {
		s.behindTime = now
	}
	s.EditTime, s.IsBehind = lo.Earliest(pool.SpecTime, now), observed != 0 && observed < pool.Generation

	// Karpenter writes its hash and its conditions separately, so a hash that differs may only be late.
	switch theirs := pool.Annotations[karpv1.NodePoolHashAnnotationKey]; {
	case theirs == "":
	case theirs == template.Hash:
		s.AgreedHash, s.isContradicted = theirs, false
	case observed == pool.Generation && theirs != s.AgreedHash && (s.AgreedHash == "" || s.HasHadTime(now)):
		s.isContradicted = true
	}
	version := pool.Annotations[karpv1.NodePoolHashVersionAnnotationKey]
	s.TrustsTemplate = template.Err == nil && !s.isContradicted && (version == "" || version == karpv1.NodePoolHashVersion)
	return s
}

// HasHadTime reports whether Karpenter has seen the generation for long enough to have marked its drift.
func (s Sync) HasHadTime(now time.Time) bool {
	return !s.IsBehind && now.Sub(lo.Latest(s.EditTime, s.behindTime)) >= karpenter.MarkingTime
}

func observedGeneration(pool *snapshot.Pool) (observed int64) {
	for _, condition := range pool.Status.Conditions {
		if slices.Contains(karpenterConditions, condition.Type) {
			observed = max(observed, condition.ObservedGeneration)
		}
	}
	return observed
}

// refutedAfter is how long a working Karpenter may leave a NodeClaim unmarked that does not meet the requirements.
const refutedAfter = 3 * time.Minute

// Refutes reports whether Karpenter has seen the pool, and yet leaves a NodeClaim unmarked that we find not to meet the
// requirements. Its provider then reads some label in a way of its own.
func (s Sync) Refutes(pool *snapshot.Pool, outdated []Outdated, now time.Time) bool {
	var lastMark, firstLaunch time.Time
	isPredicted := false
	for _, o := range outdated {
		switch {
		case o.Reason != ReasonRequirements:
		case o.Claim.Drifted:
			lastMark = lo.Latest(lastMark, o.Claim.DriftTime)
		case o.Claim.Launched && !o.IsDeleting() && (!isPredicted || o.Claim.LaunchTime.Before(firstLaunch)):
			isPredicted, firstLaunch = true, o.Claim.LaunchTime
		}
	}
	return isPredicted && s.IsWorking(pool) && now.Sub(lo.Latest(s.EditTime, s.behindTime, lastMark, firstLaunch)) >= refutedAfter
}

// IsWorking reports whether Karpenter has called the pool's present generation Ready.
func (s Sync) IsWorking(pool *snapshot.Pool) bool {
	ready := lo.FromPtr(pool.Status.Condition(status.ConditionReady))
	return ready.Status == metav1.ConditionTrue && ready.ObservedGeneration == pool.Generation
}
