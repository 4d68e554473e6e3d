package holds

import (
	"fmt"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
)

var nodeNotInitialized = &kind{
	name: v1.HoldNodeNotInitialized,
	find: func(s *search) {
		for c := range s.at(v1.StageStarting) {
			s.add(c, s.onNode(c).lastingFrom(c.Claim.Created.Add(karpenter.RegistrationTimeout), s.now))
		}
	},
	listAfter: defaultListAfter,
	reads:     reading(),
	message: func(g Group) string {
		return fmt.Sprintf("Karpenter cannot replace %s that never initialized (%s).", g.held(), g.names())
	},
	advice: func(g Group, in Situation) Advice {
		claims := g.claimNames()
		remove := in.Freeing(Advice{
			Fix:     "Delete the NodeClaim, which is outdated anyway." + theRest(claims),
			Command: onFirst("delete", "nodeclaim", claims),
		}, g.NodeNames())
		if g.Lasting || in.IsOverdue {
			return remove
		}
		advice := remove.insteadOf("See what the NodeClaim waits for, such as a startup taint.")
		advice.Command = onFirst("describe", "nodeclaim", lo.Slice(claims, 0, 1))
		return advice
	},
}
