package holds

import (
	"fmt"
	"time"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

var nodeDoNotDisrupt = &kind{
	name: v1.HoldNodeDoNotDisrupt,
	find: func(s *search) {
		for _, c := range s.candidates {
			if c.hasDoNotDisrupt() {
				s.add(c, Finding{Stage: c.stage, Since: lo.Latest(s.stageTime(c), c.Node.DoNotDisruptSince)}.lasting())
			}
		}
	},
	reads: reading(),
	message: func(g Group) string {
		return fmt.Sprintf("The do-not-disrupt annotation holds %s (%s).", g.held(), g.names())
	},
	detail: func(g Group, _ time.Time) string {
		text := "do-not-disrupt is set on " + g.someNodes() + "."
		if g.first().Member.Claim.TerminationGracePeriod != "" {
			text += " Karpenter will not pick such a node, even with a terminationGracePeriod."
		}
		return text
	},
	advice: func(g Group, in Situation) Advice {
		advice := Advice{Fix: "Remove the annotation karpenter.sh/do-not-disrupt from the nodes."}
		if in.Pool.Spec.Template.Annotations[karpv1.DoNotDisruptAnnotationKey] == "true" {
			advice.Fix += " Remove it from the pool's template too, which gives it to every new node."
		}
		nodes := g.NodeNames()
		advice.Fix += theRest(nodes)
		advice.Command = onFirst("annotate", "node", nodes, karpv1.DoNotDisruptAnnotationKey+"-")
		// The annotation is there for all the node's workloads, drifted or not.
		in.IsForeseen = false
		return in.Freeing(advice, nodes)
	},
}

func (c *candidate) hasDoNotDisrupt() bool {
	return c.isWaiting() && c.Node != nil && c.Node.DoNotDisrupt
}
