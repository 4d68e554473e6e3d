package holds

import (
	"fmt"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

// Unknown is the hold of a stalled rollout for which no cause was found.
func Unknown(outdated int32) v1.Hold {
	return v1.Hold{Kind: v1.HoldUnknown, Nodes: outdated, Message: "No cause was found; Karpenter's log and its events on the NodeClaims may tell."}
}

func (g *aggregate) message(objects []string, nodes int32) string {
	held := words.Count(nodes, "node")
	if g.stage == v1.StageDraining {
		held = "the drain of " + held
	}
	if g.hasEnd {
		held += " until " + words.Stamp(g.until) + " at the latest"
	}
	names := words.Some(objects)
	// agree picks the wording that fits the number of objects.
	agree := func(one, several string) string {
		if len(objects) == 1 {
			return fmt.Sprintf(one, names, held)
		}
		return fmt.Sprintf(several, names, held)
	}
	switch g.kind {
	case v1.HoldKarpenterInactive:
		return fmt.Sprintf("Karpenter %s, which holds %s; check that it is running.", g.detail, held)
	case v1.HoldNodeClaimNotLaunched:
		return agree("NodeClaim %s has no instance, which stops all disruption and holds %s.",
			"NodeClaims %s have no instance, which stops all disruption and holds %s.")
	case v1.HoldNodePoolNotReady:
		return fmt.Sprintf("The NodePool is not Ready (%s), which holds %s.", g.detail, held)
	case v1.HoldNodePoolLimits:
		return fmt.Sprintf("The NodePool's limits leave no room for a replacement%s, which holds %s.", inParentheses(g.detail), held)
	case v1.HoldReplacementNotReady:
		return fmt.Sprintf("%s%s, which holds %s.", g.detail, inParentheses(names), held)
	case v1.HoldPodsUnschedulable:
		return fmt.Sprintf("Pods would fit on no other node (%s), which holds %s.", names, held)
	case v1.HoldPodDisruptionBudget:
		return agree(g.pdbWording())
	case v1.HoldOverlappingPodDisruptionBudgets:
		return fmt.Sprintf("PodDisruptionBudgets %s select the same pods, which Kubernetes refuses to evict, and hold %s.", names, held)
	case v1.HoldPodDoNotDisrupt:
		return fmt.Sprintf("The do-not-disrupt annotation on pods (%s) holds %s.", names, held)
	case v1.HoldNodeDoNotDisrupt:
		return fmt.Sprintf("The do-not-disrupt annotation holds %s (%s).", held, names)
	case v1.HoldNodeNotInitialized:
		return fmt.Sprintf("Karpenter cannot replace %s that never initialized (%s).", held, names)
	case v1.HoldPodTerminating:
		return fmt.Sprintf("Terminating pods (%s) hold %s.", names, held)
	case v1.HoldVolumeAttached:
		return fmt.Sprintf("Volumes that are still attached hold %s (%s).", held, names)
	case v1.HoldInstanceTerminating:
		return fmt.Sprintf("The cloud provider is still terminating %s (%s).", words.Count(nodes, "instance"), names)
	case v1.HoldNodeNominated:
		return fmt.Sprintf("Karpenter keeps %s for pending pods (%s).", held, names)
	default:
		return agree("Karpenter is busy with older drift in NodePool %s, which holds %s.", "Karpenter is busy with older drift in NodePools %s, which holds %s.")
	}
}

func (g *aggregate) pdbWording() (one, several string) {
	switch {
	case g.stage == "":
		return "PodDisruptionBudget %s has an invalid selector, which stops all disruption and holds %s.",
			"PodDisruptionBudgets %s have invalid selectors, which stops all disruption and holds %s."
	case g.lasting:
		return "PodDisruptionBudget %s allows no eviction even with all its pods healthy, and holds %s.",
			"PodDisruptionBudgets %s allow no eviction even with all their pods healthy, and hold %s."
	default:
		return "PodDisruptionBudget %s allows no eviction now, and holds %s.", "PodDisruptionBudgets %s allow no eviction now, and hold %s."
	}
}

func inParentheses(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}
