package drift

import (
	"slices"
	"time"

	"github.com/awslabs/operatorpkg/status"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// MarkingTime is how long Karpenter may take to see an edit, and then to mark the NodeClaims that it drifts.
const MarkingTime = time.Minute

var karpenterConditions = []string{status.ConditionReady, karpv1.ConditionTypeValidationSucceeded, karpv1.ConditionTypeNodeClassReady}

// Sync follows how far Karpenter has caught up with a pool, and whether it agrees with our hash of the
// template. The zero value knows nothing.
type Sync struct {
	// EditTime is when the pool got its present generation.
	EditTime time.Time
	// IsBehind says that Karpenter's conditions carry a generation, but not the present one.
	IsBehind bool
	// TrustsTemplate is false where only Karpenter's marks can tell which NodeClaims are outdated.
	TrustsTemplate bool

	generation int64
	// seenTime is since when Karpenter has not been behind.
	seenTime time.Time
	// agreedHash is the last hash that both we and Karpenter computed.
	agreedHash     string
	isContradicted bool
}

// Advance takes in the next version of the pool.
func (s Sync) Advance(pool *snapshot.Pool, template *Template, now time.Time) Sync {
	changeTime := now
	if s.EditTime.IsZero() && !pool.SpecTime.IsZero() && pool.SpecTime.Before(now) {
		changeTime = pool.SpecTime
	}
	if s.EditTime.IsZero() || s.generation != pool.Generation {
		s.generation, s.EditTime, s.seenTime = pool.Generation, changeTime, time.Time{}
	}
	observed := observedGeneration(pool)
	s.IsBehind = observed != 0 && observed < pool.Generation
	if !s.IsBehind && s.seenTime.IsZero() {
		s.seenTime = changeTime
	}

	// Karpenter writes its hash and its conditions separately, so a hash that differs may only be late.
	switch theirs := pool.Annotations[karpv1.NodePoolHashAnnotationKey]; {
	case theirs == "":
	case theirs == template.Hash:
		s.agreedHash, s.isContradicted = theirs, false
	case observed == pool.Generation && theirs != s.agreedHash && (s.agreedHash == "" || s.HasHadTime(now)):
		s.isContradicted = true
	}
	version := pool.Annotations[karpv1.NodePoolHashVersionAnnotationKey]
	s.TrustsTemplate = template.Err == nil && !s.isContradicted && (version == "" || version == karpv1.NodePoolHashVersion)
	return s
}

// HasHadTime reports whether Karpenter has seen the generation for long enough to have marked its drift.
func (s Sync) HasHadTime(now time.Time) bool {
	return !s.IsBehind && now.Sub(s.seenTime) >= MarkingTime
}

func observedGeneration(pool *snapshot.Pool) (observed int64) {
	for _, condition := range pool.Status.Conditions {
		if slices.Contains(karpenterConditions, condition.Type) {
			observed = max(observed, condition.ObservedGeneration)
		}
	}
	return observed
}
