package holds

import (
	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/shell"
)

var nodeClaimNotLaunched = &kind{
	name: v1.HoldNodeClaimNotLaunched,
	find: func(s *search) {
		var f Finding
		for _, claim := range s.Starting {
			if claim.ProviderID == "" && s.now.Sub(claim.Created) >= defaultListAfter && claim.IsManagedWith(s.Pool) {
				f.Objects, f.Since = append(f.Objects, claim.Name), budget.Earliest(f.Since, claim.Created)
			}
		}
		if len(f.Objects) > 0 {
			s.addToAll(f.lastingFrom(f.Since.Add(karpenter.LaunchTimeout), s.now), v1.StageDrifted, v1.StageConsolidatable)
		}
	},
	listAfter: defaultListAfter,
	reads:     reading(),
	message: func(g Group) string {
		return g.agree("NodeClaim %s has no instance, which stops all disruption and holds %s.",
			"NodeClaims %s have no instance, which stops all disruption and holds %s.")
	},
	advice: warning(func(g Group, _ Situation) Advice {
		advice := Advice{
			Fix:     "See why the NodeClaim, which can belong to any NodePool, does not launch, and fix that.",
			Command: onFirst("describe", "nodeclaim", lo.Slice(g.Objects, 0, 1)),
		}
		if g.Lasting {
			advice.Fix += " The command then deletes it, since it has no instance and no pod."
			advice.Command = shell.Then(advice.Command, onFirst("delete", "nodeclaim", g.Objects))
		}
		return advice
	}),
}
