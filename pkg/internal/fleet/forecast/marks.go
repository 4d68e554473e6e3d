package forecast

import (
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Marks maps the names of outdated NodeClaims to the reasons.
type Marks map[string]string

// ApplyTo returns the members as Karpenter would have marked them.
func (m Marks) ApplyTo(members []snapshot.Member, now time.Time) []snapshot.Member {
	return WithClaims(members, func(claim *snapshot.NodeClaim) {
		claim.DriftReason, claim.Drifted = m[claim.Name]
		if claim.Drifted && claim.DriftTime.IsZero() {
			claim.DriftTime = now
		}
	})
}

// WithClaims returns the members with changed copies of their NodeClaims.
func WithClaims(members []snapshot.Member, change func(*snapshot.NodeClaim)) []snapshot.Member {
	return lo.Map(members, func(member snapshot.Member, _ int) snapshot.Member {
		member.Claim = new(*member.Claim)
		change(member.Claim)
		return member
	})
}

// ByMarksAlone is the pool under a spec, with no rollout yet. It has no template to compare with, so an assessment goes by the marks.
func ByMarksAlone(live *snapshot.Pool, spec snapshot.Spec) *snapshot.Pool {
	pool := *live
	pool.Spec, pool.Status.Disruption = spec, nil
	pool.Spec.Template.Raw = nil
	return &pool
}
