package explanation

import (
	"fmt"
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

var nounsByStage = map[v1.Stage]string{
	v1.StageDraining: "draining node", v1.StagePicked: "picked node", v1.StageDrifted: "drifted node",
	v1.StageConsolidatable: "consolidation candidate",
}

func (h *Hold) cause(pdbs []*snapshot.PDB, now time.Time) string {
	nodes := fmt.Sprintf("%s (%s)", words.Count(len(h.Nodes), nounsByStage[h.Stage]), words.Some(h.Nodes))
	switch h.Kind {
	case v1.HoldPodDisruptionBudget:
		return fmt.Sprintf("PodDisruptionBudget %s allows no eviction from %s. It protects %s, %s.",
			h.PDBs[0], nodes, words.Some(h.Workloads), health(pdbs[0]))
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
		return fmt.Sprintf("with only %d of %s healthy; an eviction takes %d",
			pdb.CurrentHealthy, words.Count(pdb.ExpectedPods, "pod"), pdb.DesiredHealthy+1)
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
		return "Because of the " + period + ", Karpenter goes ahead anyway: " +
			"the drain waits at most that long, and then the pods are deleted."
	case h.Stage == v1.StagePicked:
		return "With no terminationGracePeriod on the NodeClaim, the drain will wait as long as that lasts."
	default:
		return "With no terminationGracePeriod on the NodeClaim, Karpenter will not pick such a node."
	}
}
