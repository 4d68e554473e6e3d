package explain

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/blockers"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// newForPodAlone explains a pod by its namespace alone. The view's only pool has the nodes that blockers assumes.
func newForPodAlone(view fleet.View, pod *snapshot.Pod) *Report {
	pool := view.Assess()[0]
	member, _ := lo.Find(pool.Members, func(m snapshot.Member) bool { return m.NodeName() == pod.Node })
	s := &Subject{Pod: pod.Key(), Node: pod.Node, IfDrifted: blockers.OfNode(pool, member, view.At)}
	s.When = "It runs on node " + pod.Node + ". Whether that has drifted, and when it will be replaced, could not be read."
	s.Summary = "would not hold its node if that drifted"
	if view.Workloads.Lacks(snapshot.SourcePDBs) {
		s.Summary += ", unless a PodDisruptionBudget protects it"
	}
	s.Summary = cmp.Or(s.wouldHold(), s.Summary)
	return newReport(view, s)
}

// wouldHold is empty unless the pod is among what would hold its node.
func (s *Subject) wouldHold() string {
	own, exists := lo.Find(s.IfDrifted, func(item blockers.Item) bool { return item.IsOf(s.Pod) })
	switch {
	case !exists:
		return ""
	case lo.FromPtr(own.Forced):
		return "would hold the drain, until it is killed, if the node drifted (" + string(own.Kind) + ")"
	default:
		return "would hold the node if it drifted (" + string(own.Kind) + ")"
	}
}

func (p printer) ifDrifted(s *Subject) {
	told := Few(s.Entries())
	untold := lo.Reject(s.IfDrifted, func(item blockers.Item, _ int) bool {
		return slices.ContainsFunc(told, func(entry Entry) bool { return entry.Message == item.Message })
	})
	if s.IfDrifted == nil || len(untold) == 0 && len(s.IfDrifted) > 0 {
		return
	}
	p.heading("What would hold the node if it drifted")
	if len(s.IfDrifted) == 0 {
		p.page.Prose("    ", lo.Ternary(p.seesAllPods, "Nothing.", `Nothing that could be read; see "Not shown" below.`))
	}
	// The list is cut, and must not lose the pod that was asked about.
	own, others := lo.FilterReject(untold, func(item blockers.Item, _ int) bool { return item.IsOf(s.Pod) })
	p.list(lo.Map(append(own, others...), func(item blockers.Item, _ int) Entry {
		return Entry{Kind: string(item.Kind), Message: item.Message, Advice: item.Advice}
	}), lo.Map(told, func(entry Entry, _ int) Advice { return entry.Advice })...)
}
