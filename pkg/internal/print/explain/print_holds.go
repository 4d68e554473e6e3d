package explain

import (
	"fmt"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

const maxMessagesPerReason = 2

func (p printer) expiry() {
	e := p.Expiry
	if e == nil {
		return
	}
	p.heading("Expiry ignores the freeze")
	if len(e.Expiring) > 0 {
		p.page.Prose("    ", fmt.Sprintf("It is taking %s now: %s.", words.Count(len(e.Expiring), "node"), words.Some(e.Expiring)))
	}
	if len(e.Due) > 0 {
		p.page.Prose("    ", fmt.Sprintf("It will take %s before the freeze ends, from %s on.", words.Count(len(e.Due), "node"), p.moment(e.NextTime)))
	}
	if len(e.Expiring)+len(e.Due) == 0 {
		p.page.Prose("    ", fmt.Sprintf("Each node is still drained when it is %.20s old (expireAfter).", e.ExpireAfter))
	}
}

func (p printer) holds(sawPods bool) {
	isRollingOut := lo.SomeBy(p.pool.Members, func(m snapshot.Member) bool {
		return !lo.Contains([]Stage{"", StageConsolidatable}, stageOf(p.pool, m))
	})
	if len(p.Holds) == 0 && !isRollingOut {
		return
	}
	p.heading("Held by more than the budget")
	for _, hold := range lo.Slice(p.Holds, 0, maxRows) {
		p.page.Prose("    - ", p.cause(hold)+" "+p.effect(hold))
	}
	p.more(len(p.Holds))
	if !sawPods {
		p.page.Prose("    ", `Not fully known; see "Not shown" below.`)
	} else if len(p.Holds) == 0 {
		p.page.Prose("    ", "No PodDisruptionBudget or do-not-disrupt holds a waiting or draining node.")
	}
}

func (p printer) cause(h *Hold) string {
	noun := map[Stage]string{StageDraining: "draining node", StagePicked: "picked node", StageDrifted: "drifted node", StageConsolidatable: "consolidation candidate"}[h.Stage]
	nodes := fmt.Sprintf("%s (%s)", words.Count(len(h.Nodes), noun), words.Some(h.Nodes))
	pods := lo.Ternary(len(h.Pods) == 1, "pod ", "pods ") + words.Some(h.Pods)
	switch h.Kind {
	case HoldPDB:
		return fmt.Sprintf("PodDisruptionBudget %s allows no eviction from %s.", h.PDBs[0], nodes)
	case HoldOverlappingPDBs:
		return fmt.Sprintf("PodDisruptionBudgets %s overlap, so Kubernetes refuses to evict %s from %s.", words.Some(h.PDBs), pods, nodes)
	case HoldPodDoNotDisrupt:
		return fmt.Sprintf("do-not-disrupt is set on %s, on %s%s.", pods, nodes, lo.Ternary(h.LapseTime.IsZero(), "", ", until "+p.moment(h.LapseTime)))
	default:
		return fmt.Sprintf("do-not-disrupt is set on %s.", nodes)
	}
}

func (p printer) effect(h *Hold) string {
	grace, _ := time.ParseDuration(h.TerminationGracePeriod)
	period := "terminationGracePeriod (" + words.Span(grace) + ")"
	switch bounded := h.TerminationGracePeriod != ""; {
	case h.Kind == HoldNodeDoNotDisrupt:
		return "Karpenter will not pick such a node, even with a terminationGracePeriod."
	case h.Stage == StageConsolidatable:
		return "Consolidation passes over such a node, even with a terminationGracePeriod."
	case h.Stage == StageDraining && bounded:
		return fmt.Sprintf("The %s ends the wait: the pods are deleted by %s.", period, p.moment(h.Deadline))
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

func (p printer) events() {
	if len(p.Events) == 0 {
		return
	}
	p.heading("Karpenter's events on the NodeClaims")
	byReason := lo.PartitionBy(p.Events, func(group *EventGroup) string { return group.Reason })
	for _, groups := range lo.Slice(byReason, 0, maxRows) {
		for _, g := range lo.Slice(groups, 0, maxMessagesPerReason) {
			p.page.Prose("    - ", fmt.Sprintf("%s on %s, %s ago: %.300s", g.Reason, lo.Ternary(len(g.NodeClaims) == 1, g.NodeClaims[0], words.Count(len(g.NodeClaims), "NodeClaim")), words.Span(p.at.Sub(g.LastTime)), g.Message))
		}
		if more := len(groups) - maxMessagesPerReason; more > 0 {
			p.page.Prose("      ", fmt.Sprintf("(and %s)", words.Count(more, "older "+groups[0].Reason+" message")))
		}
	}
	p.more(len(byReason))
}
