package holds

import (
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

var nounsByStage = map[v1.Stage]string{
	v1.StageDraining: "draining node", v1.StagePicked: "picked node", v1.StageDrifted: "drifted node",
	v1.StageConsolidatable: "consolidation candidate",
}

// Detail tells of one of a group's Causes.
func (g Group) Detail(now time.Time) string { return kindOf(g.Kind).detail(g, now) }

// Foresee is Detail for nodes that need not have drifted.
func (g Group) Foresee(now time.Time) string {
	g.isForeseen = g.Stage == v1.StageDrifted
	return g.Detail(now)
}

// NodeNames names the nodes that the group holds.
func (g Group) NodeNames() []string {
	return sortedSet(lo.Map(g.Findings, func(f Finding, _ int) string { return f.Member.NodeName() }))
}

// PodNames names the pods behind the group, as "namespace/name".
func (g Group) PodNames() []string {
	return sortedSet(lo.FilterMap(g.Findings, func(f Finding, _ int) (string, bool) {
		if f.Pod == nil {
			return "", false
		}
		return f.Pod.Key(), true
	}))
}

// WorkloadNames names the owners of those pods.
func (g Group) WorkloadNames() []string {
	ofPods := lo.Filter(g.Findings, func(f Finding, _ int) bool { return f.Pod != nil })
	return sortedSet(lo.Map(ofPods, func(f Finding, _ int) string { return f.Pod.Owner() }))
}

func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

// GracePeriod is the NodeClaim's terminationGracePeriod, where that overrides the hold.
func (f Finding) GracePeriod() string {
	if f.Pod == nil || f.Stage == v1.StageConsolidatable {
		return ""
	}
	return f.Member.Claim.TerminationGracePeriod
}

// someNodes gives "2 drifted nodes (a and b)".
func (g Group) someNodes() string {
	return fmt.Sprintf("%s (%s)", words.Count(g.Nodes, lo.Ternary(g.isForeseen, "node", nounsByStage[g.Stage])), words.Some(g.NodeNames()))
}

func (g Group) somePods() string {
	pods, workloads := g.PodNames(), g.WorkloadNames()
	switch {
	case len(pods) > 1:
		return fmt.Sprintf("%d pods of %s", len(pods), words.Some(workloads))
	case g.first().Pod.Workload.Value().Kind == "":
		return "pod " + pods[0]
	default:
		return fmt.Sprintf("pod %s of %s", pods[0], workloads[0])
	}
}

// effectOfPods follows a sentence about pods that must not be evicted. It is empty where they only keep the node.
func (g Group) effectOfPods(now time.Time) string {
	grace, _ := time.ParseDuration(g.first().GracePeriod())
	period, forced := "terminationGracePeriod ("+words.Span(grace)+")", g.ForcedTime()
	switch isBounded := g.first().GracePeriod() != ""; {
	case !forced.IsZero() && isBounded:
		return fmt.Sprintf(" The %s ends the wait: the pods are deleted by %s.", period, words.Relative(forced, now))
	case !forced.IsZero():
		return " Karpenter has set a deadline: the pods are deleted by " + words.Relative(forced, now) + "."
	case g.Stage == v1.StageDraining && g.first().isPastDeadline:
		missed := words.Relative(g.first().Member.Claim.DrainDeadline, now)
		return " Karpenter should have deleted the pods by " + missed + ", and has not."
	case g.Stage == v1.StageDraining:
		return " The drain keeps using the budget."
	case isBounded:
		return " Karpenter goes ahead anyway, and deletes the pods when the " + period + " is over."
	default:
		return ""
	}
}
