package holds

import (
	"fmt"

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
	listAfter: usually,
	reads:     reading(),
	message: func(g Group) string {
		return fmt.Sprintf("Karpenter cannot replace %s that never initialized (%s).", g.held(), g.names())
	},
	advice: always("Run kubectl describe nodeclaim to see what it waits for, or delete the NodeClaim."),
}
