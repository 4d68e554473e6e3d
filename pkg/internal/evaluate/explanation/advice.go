package explanation

import (
	"fmt"
	"strings"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

var fixes = map[v1.HoldKind]string{
	v1.HoldKarpenterInactive: "Check that Karpenter's pods are running and hold their Lease, and read their log.",
	v1.HoldNodeClaimNotLaunched: "Run kubectl describe nodeclaim on it to see why it does not launch, and fix that or delete it. " +
		"It can belong to any NodePool.",
	v1.HoldNodePoolLimits: "Raise spec.limits to status.resources plus at least one node, since a replacement starts before the old node goes.",
	v1.HoldReplacementNotReady: "Run kubectl describe nodeclaim on a new NodeClaim. Fix the image, the NodeClass, a startup taint or the lack " +
		"of capacity, or undo the edit. A larger budget does not help.",
	v1.HoldPodsUnschedulable: "Make the pods' node selectors, affinities and tolerations fit the pool's present template, or change the template.",
	v1.HoldPodDisruptionBudget: "If its pods are healthy, raise its maxUnavailable, lower its minAvailable or add replicas. " +
		"If not, find out why they are not Ready.",
	v1.HoldOverlappingPodDisruptionBudgets: "Delete all but one of them, or narrow their selectors so that each pod has one.",
	v1.HoldPodDoNotDisrupt:                 "Remove karpenter.sh/do-not-disrupt from the pods and their pod template, or move them yourself when safe.",
	v1.HoldNodeDoNotDisrupt:                "Remove the annotation karpenter.sh/do-not-disrupt from the nodes.",
	v1.HoldNodeNotInitialized:              "Run kubectl describe nodeclaim to see what it waits for, or delete the NodeClaim.",
	v1.HoldPodTerminating:                  "Wait. For quicker drains, lower the pods' terminationGracePeriodSeconds and check their finalizers.",
	v1.HoldVolumeAttached:                  "Find the node's volumes with kubectl get volumeattachments, and check their CSI driver.",
	v1.HoldInstanceTerminating:             "Check the instance at the cloud provider. It no longer uses budget.",
	v1.HoldNodeNominated:                   "Find out why the pending pods that Karpenter expects there are not scheduled.",
	v1.HoldOtherNodePool:                   "Wait. Karpenter takes the oldest drift first, across all pools.",
	v1.HoldUnknown:                         "Read Karpenter's log, and its events on the NodeClaims.",
}

// Advice says what to change. Command, if there is one, does it or begins it.
type Advice struct {
	Fix     string `json:"fix,omitempty"`
	Command string `json:"command,omitempty"`
}

// maxNodesInCommand keeps a command short enough to read before running it.
const maxNodesInCommand = 3

// adviceOn needs nothing but the hold and its pool.
func adviceOn(hold v1.Hold, pool *snapshot.Pool) Advice {
	switch {
	case hold.Kind == v1.HoldNodePoolLimits && pool.Spec.Replicas != nil:
		return Advice{Fix: "Raise spec.limits.nodes above spec.replicas, since a replacement starts before the old node goes."}
	case hold.Kind == v1.HoldNodePoolNotReady:
		return Advice{Fix: fmt.Sprintf("Check that the NodeClass %q in spec.template.spec.nodeClassRef exists and is Ready.", pool.Spec.Template.NodeClass)}
	case hold.Kind == v1.HoldPodDisruptionBudget && hold.Stage == "":
		return Advice{Fix: "Correct its spec.selector, or delete it."}
	default:
		return Advice{Fix: fixes[hold.Kind]}
	}
}

func (h *Hold) advice(pdbs []*snapshot.PDB, pool *snapshot.Pool) Advice {
	switch isPDB := h.Kind == v1.HoldPodDisruptionBudget; {
	case isPDB && pdbs[0].NeverAllows:
		return Advice{
			Fix:     "Give " + h.PDBs[0] + " a maxUnavailable of 1 or more, or a minAvailable below the number of replicas.",
			Command: "kubectl edit pdb -n " + pdbs[0].Namespace + " " + pdbs[0].Name,
		}
	case isPDB:
		workloads := words.Some(h.Workloads)
		return Advice{Fix: "This is usual while a moved pod starts. If it lasts, find out why pods of " + workloads + " are not Ready."}
	case h.Kind == v1.HoldPodDoNotDisrupt && !h.LapseTime.IsZero():
		return Advice{Fix: "Wait for the annotation to lapse, or remove it."}
	case h.Kind == v1.HoldNodeDoNotDisrupt:
		return h.adviceOnNodes(pool)
	default:
		return Advice{Fix: fixes[h.Kind]}
	}
}

func (h *Hold) adviceOnNodes(pool *snapshot.Pool) Advice {
	advice := Advice{Fix: fixes[h.Kind]}
	if pool.Spec.Template.Annotations[karpv1.DoNotDisruptAnnotationKey] == "true" {
		advice.Fix += " Remove it from the pool's template too, which gives it to every new node."
	}
	if len(h.Nodes) <= maxNodesInCommand {
		advice.Command = "kubectl annotate node " + strings.Join(h.Nodes, " ") + " " + karpv1.DoNotDisruptAnnotationKey + "-"
	}
	return advice
}
