package holds

import (
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// nodeShowsUp is how long after a NodeClaim has initialized its Node may be missing from our view.
const nodeShowsUp = 5 * time.Minute

var nodeMissing = &kind{
	name: v1.HoldNodeMissing,
	find: func(s *search) {
		for c := range s.at(v1.StageDrifted, v1.StageConsolidatable) {
			if c.Node == nil {
				f := s.onNode(c)
				f.Objects = []string{c.Claim.Name}
				s.add(c, f.lastingFrom(c.Claim.InitializedTime.Add(nodeShowsUp), s.now))
			}
		}
	},
	listAfter: defaultListAfter,
	reads:     reading(),
	message: func(g Group) string {
		return g.agree("NodeClaim %s has no Node, so Karpenter never picks it, which holds %s.",
			"NodeClaims %s have no Node, so Karpenter never picks them, which holds %s.")
	},
	advice: func(g Group, _ Situation) Advice {
		return Advice{
			Fix:     "Delete the NodeClaim, which ends its instance." + theRest(g.claimNames()),
			Command: onFirst("delete", "nodeclaim", g.claimNames()),
		}
	},
}
