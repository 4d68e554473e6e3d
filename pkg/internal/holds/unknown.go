package holds

import (
	"fmt"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// It is found for a drain that has outlasted the progress deadline, and also stands for the cause of a stall that has none.
var unknown = &kind{
	name: v1.HoldUnknown,
	find: func(s *search) {
		for c := range s.at(v1.StageDraining) {
			if c.isHeld || c.Claim.InstanceTerminating || s.standingOf(c) != stuck {
				continue
			}
			f := s.onNode(c)
			if owners := EvidenceOf(c.Member, s.Workloads, s.now).unevicted(); len(owners) > 0 {
				f.Detail = "Karpenter has not evicted the pods of " + words.Some(owners) + ", which nothing protects"
			}
			s.add(c, f)
		}
	},
	reads:         reading(),
	byElimination: true,
	message: func(g Group) string {
		return fmt.Sprintf("No known cause holds %s (%s), which has outlasted the progress deadline.%s",
			g.held(), g.names(), asSentence(g.first().Detail))
	},
	advice: func(g Group, in Situation) Advice {
		if g.first().Detail == "" || karpenter.IsRunByCloud(in.Pool.Spec.Template.Provider) {
			return Advice{Fix: AskKarpenter(in.Pool)}
		}
		return Advice{Fix: "Read Karpenter's log for evictions that were refused, as by an admission webhook. " +
			"If it has none, restart Karpenter, which keeps its queue of evictions in memory."}
	},
}

// Unknown is the hold of a stalled rollout that has no known cause. Other holds may be listed, which are too young to be it.
func Unknown(outdated int32, hasOthers bool) v1.Hold {
	message := "No cause was found; Karpenter's events on the NodeClaims may tell."
	if hasOthers {
		message = "The other holds began too late to explain the stall; Karpenter's events on the NodeClaims may tell more."
	}
	return v1.Hold{Kind: v1.HoldUnknown, Nodes: outdated, Message: message}
}
