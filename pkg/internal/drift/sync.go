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
	// IsBehind says that Karpenter's conditions carry a generation, but not the present one.
	IsBehind bool
	// TrustsTemplate is false where only Karpenter's marks can tell which NodeClaims are outdated.
	TrustsTemplate bool
	// AgreedHash is the last hash that both we and Karpenter computed.
	AgreedHash string

	// seenTime is since when Karpenter has known the present generation.
	seenTime       time.Time
	isContradicted bool
}

// Step takes in the next version of the pool.
func (s Sync) Step(pool *snapshot.Pool, template *Template, editTime, now time.Time) Sync {
	if s.seenTime = lo.Latest(s.seenTime, editTime); s.IsBehind || s.seenTime.After(now) {
		s.seenTime = now
	}
	s.IsBehind = isBehind(pool)

	// Karpenter writes its hash and its conditions separately, so a hash that differs may only be late.
	switch theirs := pool.Annotations[karpv1.NodePoolHashAnnotationKey]; {
	case theirs == "":
	case theirs == template.Hash:
		s.AgreedHash, s.isContradicted = theirs, false
	case observedGeneration(pool) == pool.Generation && theirs != s.AgreedHash && (s.AgreedHash == "" || s.HasHadTime(now)):
		s.isContradicted = true
	}
	version := pool.Annotations[karpv1.NodePoolHashVersionAnnotationKey]
	s.TrustsTemplate = template.Err == nil && !s.isContradicted && (version == "" || version == karpv1.NodePoolHashVersion)
	return s
}

// HasHadTime reports whether Karpenter has seen the generation for long enough to have marked its drift.
func (s Sync) HasHadTime(now time.Time) bool {
	return !s.IsBehind && now.Sub(s.seenTime) >= karpenter.MarkingTime
}

func isBehind(pool *snapshot.Pool) bool {
	observed := observedGeneration(pool)
	return observed != 0 && observed < pool.Generation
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

// FindOutdated returns the outdated members, and as much of the template as can be trusted, or nil.
func (s Sync) FindOutdated(in snapshot.Snapshot, template *Template, now time.Time) ([]Outdated, *Template) {
	if !s.TrustsTemplate {
		template = nil
	}
	outdated := Find(in.Pool.Name, in.Members, template, in.NodeClass)
	if template != nil && s.refutes(in.Pool, outdated, now) {
		template = template.withoutRequirements()
		outdated = Find(in.Pool.Name, in.Members, template, in.NodeClass)
	}
	return outdated, template
}

// refutes reports whether Karpenter has seen the pool, and yet leaves a NodeClaim unmarked that we find not to meet the
// requirements. Its provider then reads some label in a way of its own.
func (s Sync) refutes(pool *snapshot.Pool, outdated []Outdated, now time.Time) bool {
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
	return isPredicted && s.IsWorking(pool) && now.Sub(lo.Latest(s.seenTime, lastMark, firstLaunch)) >= refutedAfter
}

// IsWorking reports whether Karpenter has called the pool's present generation Ready.
func (s Sync) IsWorking(pool *snapshot.Pool) bool {
	ready := lo.FromPtr(pool.Status.Condition(status.ConditionReady))
	return ready.Status == metav1.ConditionTrue && ready.ObservedGeneration == pool.Generation
}
