package explain

import (
	"cmp"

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
