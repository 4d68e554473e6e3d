package explanation

import (
	"fmt"
	"strings"
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

var fixes = map[v1.HoldKind]string{
	v1.HoldKarpenterInactive: "Check that Karpenter's pods are running and hold their Lease, and read their log.",
	v1.HoldNodeClaimNotLaunched: "Run kubectl describe nodeclaim on it to see why it does not launch, and fix that or delete it. " +
		"It can belong to any NodePool.",
	v1.HoldNodePoolNotReady: "Check that the NodeClass in spec.template.spec.nodeClassRef exists and is Ready. kubectl describe nodepool shows the conditions.",
	v1.HoldNodePoolLimits:   "Raise spec.limits by at least one node's worth, since a replacement starts before the old node goes.",
	v1.HoldReplacementNotReady: "Run kubectl describe nodeclaim on a new NodeClaim. Fix the image, the NodeClass, a startup taint or the lack " +
		"of capacity, or undo the edit. A larger budget does not help.",
	v1.HoldPodsUnschedulable: "Make the pods' node selectors, affinities and tolerations fit the pool's present template, or change the template.",
	v1.HoldPodDisruptionBudget: "If its pods are healthy, raise its maxUnavailable, lower its minAvailable or add replicas. " +
		"If not, find out why they are not Ready.",
	v1.HoldOverlappingPodDisruptionBudgets: "Delete all but one of them, or narrow their selectors so that each pod has one.",
	v1.HoldPodDoNotDisrupt:                 "Remove the annotation karpenter.sh/do-not-disrupt from the pods, or move them yourself at a safe time.",
	v1.HoldNodeDoNotDisrupt:                "Remove the annotation: kubectl annotate node NAME karpenter.sh/do-not-disrupt-",
	v1.HoldNodeNotInitialized:              "Run kubectl describe nodeclaim to see what it waits for, such as a startup taint, or delete the NodeClaim.",
	v1.HoldPodTerminating:                  "Wait. For quicker drains, lower the pods' terminationGracePeriodSeconds and check their finalizers.",
	v1.HoldVolumeAttached:                  "Find the node's volumes with kubectl get volumeattachments, and check their CSI driver.",
	v1.HoldInstanceTerminating:             "Check the instance at the cloud provider. It no longer uses budget.",
	v1.HoldNodeNominated:                   "Find out why the pending pods that Karpenter expects there are not scheduled.",
	v1.HoldOtherNodePool:                   "Wait. Karpenter takes the oldest drift first, across all pools.",
	v1.HoldUnknown:                         "Read Karpenter's log, and its events on the NodeClaims.",
}

// Fix says what to change to end a hold of a pool.
func Fix(hold v1.Hold, pool *snapshot.Pool) string {
	switch {
	case hold.Kind == v1.HoldNodePoolLimits && pool.Spec.Replicas != nil:
		return "Raise spec.limits.nodes above spec.replicas, since a replacement starts before the old node goes."
	case hold.Kind == v1.HoldPodDisruptionBudget && hold.Stage == "":
		return "Correct its spec.selector, or delete it."
	default:
		return fixes[hold.Kind]
	}
}

var nounsByStage = map[v1.Stage]string{
	v1.StageDraining: "draining node", v1.StagePicked: "picked node", v1.StageDrifted: "drifted node", v1.StageConsolidatable: "consolidation candidate",
}

func (h *Hold) cause(pdbs []*snapshot.PDB, now time.Time) string {
	nodes := fmt.Sprintf("%s (%s)", words.Count(len(h.Nodes), nounsByStage[h.Stage]), words.Some(h.Nodes))
	switch h.Kind {
	case v1.HoldPodDisruptionBudget:
		return fmt.Sprintf("PodDisruptionBudget %s allows no eviction from %s. It protects %s, %s.", h.PDBs[0], nodes, words.Some(h.Workloads), health(pdbs[0]))
	case v1.HoldOverlappingPodDisruptionBudgets:
		return fmt.Sprintf("PodDisruptionBudgets %s overlap, so Kubernetes refuses to evict %s from %s.", words.Some(h.PDBs), h.namePods(), nodes)
	case v1.HoldPodDoNotDisrupt:
		text := fmt.Sprintf("do-not-disrupt is set on %s, on %s", h.namePods(), nodes)
		if !h.LapseTime.IsZero() {
			text += ", until " + words.Relative(h.LapseTime, now)
		}
		return text + "."
	default:
		return fmt.Sprintf("do-not-disrupt is set on %s.", nodes)
	}
}

func (h *Hold) namePods() string {
	if len(h.Pods) > 1 {
		return fmt.Sprintf("%d pods of %s", len(h.Pods), words.Some(h.Workloads))
	}
	if h.Workloads[0] == "Pod "+h.Pods[0] {
		return "pod " + h.Pods[0]
	}
	return fmt.Sprintf("pod %s of %s", h.Pods[0], h.Workloads[0])
}

func health(pdb *snapshot.PDB) string {
	switch {
	case pdb.NeverAllows:
		return "and can never allow one: it needs all its pods healthy"
	case pdb.CurrentHealthy < pdb.ExpectedPods:
		return fmt.Sprintf("with only %d of %s healthy; an eviction takes %d", pdb.CurrentHealthy, words.Count(pdb.ExpectedPods, "pod"), pdb.DesiredHealthy+1)
	default:
		return "and its status allows none at present"
	}
}

func (h *Hold) effect(now time.Time) string {
	grace, _ := time.ParseDuration(h.TerminationGracePeriod)
	period := "terminationGracePeriod (" + words.Span(grace) + ")"
	switch isBounded := h.TerminationGracePeriod != ""; {
	case h.Kind == v1.HoldNodeDoNotDisrupt:
		return "Karpenter will not pick such a node, even with a terminationGracePeriod."
	case h.Stage == v1.StageConsolidatable:
		return "Consolidation passes over such a node, even with a terminationGracePeriod."
	case !h.Deadline.IsZero() && isBounded:
		return fmt.Sprintf("The %s ends the wait: the pods are deleted by %s.", period, words.Relative(h.Deadline, now))
	case !h.Deadline.IsZero():
		return "Karpenter has set a deadline, as it does for repair: the pods are deleted by " + words.Relative(h.Deadline, now) + "."
	case h.Stage == v1.StageDraining:
		return "With no terminationGracePeriod on the NodeClaim, the drain waits as long as that lasts, and keeps using the budget."
	case isBounded:
		return fmt.Sprintf("Because of the %s, Karpenter goes ahead anyway: the drain waits at most that long, and then the pods are deleted.", period)
	case h.Stage == v1.StagePicked:
		return "With no terminationGracePeriod on the NodeClaim, the drain will wait as long as that lasts."
	default:
		return "With no terminationGracePeriod on the NodeClaim, Karpenter will not pick such a node."
	}
}

func (h *Hold) fix(pdbs []*snapshot.PDB) string {
	switch isPDB := h.Kind == v1.HoldPodDisruptionBudget; {
	case isPDB && pdbs[0].NeverAllows:
		return fmt.Sprintf("Give %s a maxUnavailable of 1 or more, or a minAvailable below the number of replicas: kubectl edit pdb -n %s %s",
			h.PDBs[0], pdbs[0].Namespace, pdbs[0].Name)
	case isPDB:
		return fmt.Sprintf("This is usual while a moved pod starts. If it lasts, find out why pods of %s are not Ready.", words.Some(h.Workloads))
	case h.Kind == v1.HoldPodDoNotDisrupt && !h.LapseTime.IsZero():
		return "Wait for the annotation to lapse, or remove it."
	case h.Kind == v1.HoldNodeDoNotDisrupt && len(h.Nodes) <= maxNodesInCommand:
		return "Remove the annotation: kubectl annotate node " + strings.Join(h.Nodes, " ") + " karpenter.sh/do-not-disrupt-"
	default:
		return fixes[h.Kind]
	}
}

const maxNodesInCommand = 3
