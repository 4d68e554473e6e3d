package holds

import (
	"fmt"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/shell"
)

var nodeNominated = &kind{
	name: v1.HoldNodeNominated,
	find: func(s *search) {
		for c, event := range s.events(karpenter.CauseNominated) {
			s.add(c, Finding{Stage: c.stage, Since: event.First})
		}
	},
	listAfter: defaultListAfter,
	reads:     reading(snapshot.SourceEvents),
	message: func(g Group) string {
		return fmt.Sprintf("Karpenter keeps %s for pending pods (%s).", g.held(), g.names())
	},
	advice: warning(func(Group, Situation) Advice {
		return Advice{
			Fix:     "Find out why the pending pods that Karpenter expects there are not scheduled.",
			Command: shell.Kubectl("get", "pods", "-A", "--field-selector=status.phase=Pending"),
		}
	}),
}
