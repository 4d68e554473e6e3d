package holds

import (
	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
)

var nodeClaimNotLaunched = &kind{
	name: v1.HoldNodeClaimNotLaunched,
	find: func(s *search) {
		var f Finding
		for _, claim := range s.Starting {
			if claim.ProviderID == "" && s.now.Sub(claim.Created) >= usually && claim.IsManagedWith(s.Pool) {
				f.Objects, f.Since = append(f.Objects, claim.Name), budget.Earliest(f.Since, claim.Created)
			}
		}
		if len(f.Objects) > 0 {
			s.addToAll(f.lastingFrom(f.Since.Add(karpenter.LaunchTimeout), s.now), v1.StageDrifted, v1.StageConsolidatable)
		}
	},
	listAfter: usually,
	reads:     reading(),
	message: func(g Group) string {
		return g.agree("NodeClaim %s has no instance, which stops all disruption and holds %s.",
			"NodeClaims %s have no instance, which stops all disruption and holds %s.")
	},
	advice: always("Run kubectl describe nodeclaim on it to see why it does not launch, and fix that or delete it. It can belong to any NodePool."),
}
