package holds

import (
	"fmt"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// It is found for a drain that has outlasted the progress deadline, and also stands for the cause of a stall that has none.
var unknown = &kind{
	name: v1.HoldUnknown,
	find: func(s *search) {
		if s.Workloads == nil || s.isDrainUnread {
			return
		}
		for c := range s.at(v1.StageDraining) {
			if s.isOverdue(c) && !c.isHeld && !c.Claim.InstanceTerminating && !s.willBeForced(c) {
				s.add(c, s.onNode(c))
			}
		}
	},
	reads: reading(),
	message: func(g Group) string {
		return fmt.Sprintf("No known cause holds %s (%s), which has outlasted the progress deadline.", g.held(), g.names())
	},
	advice: func(_ Group, in Situation) Advice { return Advice{Fix: AskKarpenter(in.Pool)} },
}

// Unknown is the hold of a stalled rollout for which no cause was found.
func Unknown(outdated int32) v1.Hold {
	return v1.Hold{Kind: v1.HoldUnknown, Nodes: outdated, Message: "No cause was found; Karpenter's events on the NodeClaims may tell."}
}
