package explanation

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

// Stage is how far a node is on its way out.
type Stage string

// The stages. A node that is Picked waits for its replacement; the last two wait to be picked.
const (
	StageDraining       Stage = "Draining"
	StagePicked         Stage = "Picked"
	StageDrifted        Stage = "Drifted"
	StageConsolidatable Stage = "Consolidatable"
)

var stages = []Stage{StageDraining, StagePicked, StageDrifted, StageConsolidatable}

// HoldKind says what holds a node.
type HoldKind string

// The kinds.
const (
	HoldPDB              HoldKind = "PodDisruptionBudget"
	HoldOverlappingPDBs  HoldKind = "OverlappingPodDisruptionBudgets"
	HoldPodDoNotDisrupt  HoldKind = "PodDoNotDisrupt"
	HoldNodeDoNotDisrupt HoldKind = "NodeDoNotDisrupt"
)

// Hold is one cause that holds some nodes of a pool in the same way.
type Hold struct {
	Kind  HoldKind `json:"kind"`
	Stage Stage    `json:"stage"`
	PDBs  []string `json:"podDisruptionBudgets,omitempty"`
	Pods  []string `json:"pods,omitempty"`
	Nodes []string `json:"nodes"`
	// TerminationGracePeriod is that of the NodeClaims, where it overrides the hold.
	TerminationGracePeriod string `json:"terminationGracePeriod,omitempty"`
	// Deadline is when that period has run out for all the draining nodes.
	Deadline time.Time `json:"deadline,omitzero"`
	// LapseTime is when all the annotations, if they give a duration, have lapsed.
	LapseTime time.Time `json:"lapseTime,omitzero"`
	Message   string    `json:"message"`
}

// StageOf is empty for a node that Karpenter has no wish to remove.
func StageOf(pool sizing.Sized, member snapshot.Member) Stage {
	switch cause, _ := member.Use(); {
	case !member.Counted:
		return ""
	case !member.Claim.Deleted.IsZero():
		return StageDraining
	case cause == v1.CauseRebooting:
		return ""
	case cause != "" && cause != v1.CauseNotReady:
		return StagePicked
	case member.Claim.Drifted:
		return StageDrifted
	case member.Claim.Consolidatable && pool.Policy.Spec.DisabledBy(v1.ReasonUnderutilized) == "":
		return StageConsolidatable
	}
	return ""
}

func holds(pool sizing.Sized, pods map[string][]*StuckPod, now time.Time) []*Hold {
	all := lo.FlatMap(pool.Members, func(member snapshot.Member, _ int) []*Hold {
		return holdsOn(member, StageOf(pool, member), pods[member.NodeName()])
	})
	merged := lo.Map(lo.PartitionBy(all, func(h *Hold) string {
		return fmt.Sprint(h.Kind, "/", h.Stage, h.PDBs, h.TerminationGracePeriod, h.LapseTime.IsZero())
	}), merge)
	slices.SortStableFunc(merged, func(a, b *Hold) int {
		return cmp.Or(slices.Index(stages, a.Stage)-slices.Index(stages, b.Stage), len(b.Nodes)-len(a.Nodes))
	})
	for _, hold := range merged {
		hold.Message = hold.cause(now) + " " + hold.effect(now)
	}
	return merged
}

// holdsOn follows Karpenter's NewCandidate for a node that waits, and its terminator for the others.
// A terminationGracePeriod overrides what pods ask, for drift but never for consolidation, and never
// overrides the node's own annotation.
func holdsOn(member snapshot.Member, stage Stage, pods []*StuckPod) []*Hold {
	if stage == "" {
		return nil
	}
	base := Hold{Stage: stage, Nodes: []string{member.NodeName()}}
	isWaiting := stage == StageDrifted || stage == StageConsolidatable
	if isWaiting && member.Node.DoNotDisrupt {
		base.Kind = HoldNodeDoNotDisrupt
		return []*Hold{&base}
	}
	if grace, err := time.ParseDuration(member.Claim.TerminationGracePeriod); err == nil && stage != StageConsolidatable {
		base.TerminationGracePeriod, isWaiting = member.Claim.TerminationGracePeriod, false
		if stage == StageDraining {
			base.Deadline = member.Claim.Deleted.Add(grace)
		}
	}
	return lo.FilterMap(pods, func(pod *StuckPod, _ int) (*Hold, bool) {
		hold := base
		hold.Kind = []HoldKind{HoldPodDoNotDisrupt, HoldPDB, HoldOverlappingPDBs}[min(2, len(pod.PDBs))]
		hold.PDBs, hold.Pods, hold.LapseTime = pod.PDBs, []string{pod.Name}, pod.Until.UTC()
		return &hold, isWaiting || pod.HoldsDrain
	})
}

func merge(alike []*Hold, _ int) *Hold {
	merged := *alike[0]
	merged.Pods = lo.FlatMap(alike, func(h *Hold, _ int) []string { return h.Pods })
	merged.Nodes = lo.Uniq(lo.FlatMap(alike, func(h *Hold, _ int) []string { return h.Nodes }))
	for _, hold := range alike {
		merged.Deadline, merged.LapseTime = lo.Latest(merged.Deadline, hold.Deadline), lo.Latest(merged.LapseTime, hold.LapseTime)
	}
	return &merged
}

// StuckPod is a pod that Karpenter will not evict now.
type StuckPod struct {
	// Name and PDBs are namespace/name.
	Name, Node string
	// PDBs refuse the eviction: one that allows none, or several that overlap. If there are none, the
	// pod's do-not-disrupt annotation does.
	PDBs []string
	// Until is when an annotation that gives a duration lapses, or zero.
	Until time.Time
	// HoldsDrain is false for a pod that a drain leaves alone, which only keeps its node from being picked.
	HoldsDrain bool
}

func (h *Hold) cause(now time.Time) string {
	noun := map[Stage]string{StageDraining: "draining node", StagePicked: "picked node", StageDrifted: "drifted node", StageConsolidatable: "consolidation candidate"}[h.Stage]
	nodes := fmt.Sprintf("%s (%s)", words.Count(len(h.Nodes), noun), words.Some(h.Nodes))
	pods := lo.Ternary(len(h.Pods) == 1, "pod ", "pods ") + words.Some(h.Pods)
	switch h.Kind {
	case HoldPDB:
		return fmt.Sprintf("PodDisruptionBudget %s allows no eviction from %s.", h.PDBs[0], nodes)
	case HoldOverlappingPDBs:
		return fmt.Sprintf("PodDisruptionBudgets %s overlap, so Kubernetes refuses to evict %s from %s.", words.Some(h.PDBs), pods, nodes)
	case HoldPodDoNotDisrupt:
		return fmt.Sprintf("do-not-disrupt is set on %s, on %s%s.", pods, nodes, lo.Ternary(h.LapseTime.IsZero(), "", ", until "+words.Relative(h.LapseTime, now)))
	default:
		return fmt.Sprintf("do-not-disrupt is set on %s.", nodes)
	}
}

func (h *Hold) effect(now time.Time) string {
	grace, _ := time.ParseDuration(h.TerminationGracePeriod)
	period := "terminationGracePeriod (" + words.Span(grace) + ")"
	switch bounded := h.TerminationGracePeriod != ""; {
	case h.Kind == HoldNodeDoNotDisrupt:
		return "Karpenter will not pick such a node, even with a terminationGracePeriod."
	case h.Stage == StageConsolidatable:
		return "Consolidation passes over such a node, even with a terminationGracePeriod."
	case h.Stage == StageDraining && bounded:
		return fmt.Sprintf("The %s ends the wait: the pods are deleted by %s.", period, words.Relative(h.Deadline, now))
	case h.Stage == StageDraining:
		return "With no terminationGracePeriod on the NodeClaim, the drain waits as long as that lasts, and keeps using the budget."
	case bounded:
		return fmt.Sprintf("Because of the %s, Karpenter goes ahead anyway: the drain waits at most that long, and then the pods are deleted.", period)
	case h.Stage == StagePicked:
		return "With no terminationGracePeriod on the NodeClaim, the drain will wait as long as that lasts."
	default:
		return "With no terminationGracePeriod on the NodeClaim, Karpenter will not pick such a node."
	}
}
