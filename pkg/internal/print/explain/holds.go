package explain

import (
	"fmt"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/explanation"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/sizing"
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
		p.page.Prose("    ", fmt.Sprintf("It will take %s before the freeze ends, from %s on.", words.Count(len(e.Due), "node"), words.Relative(e.NextTime, p.at)))
	}
	if len(e.Expiring)+len(e.Due) == 0 {
		p.page.Prose("    ", fmt.Sprintf("Each node is still drained when it is %.20s old (expireAfter).", e.ExpireAfter))
	}
}

func (p printer) holds(sawPods bool) {
	isRollingOut := p.NodesBasis == sizing.BasisCluster && p.Disruption.Drifted+p.Disruption.Disrupting > 0
	if len(p.Holds) == 0 && !isRollingOut {
		return
	}
	p.heading("Held by more than the budget")
	for _, hold := range lo.Slice(p.Holds, 0, maxRows) {
		p.page.Prose("    - ", hold.Message)
	}
	p.more(len(p.Holds))
	if !sawPods {
		p.page.Prose("    ", `Not fully known; see "Not shown" below.`)
	} else if len(p.Holds) == 0 {
		p.page.Prose("    ", "No PodDisruptionBudget or do-not-disrupt holds a waiting or draining node.")
	}
}

func (p printer) events() {
	if len(p.Events) == 0 {
		return
	}
	p.heading("Karpenter's events on the NodeClaims")
	byReason := lo.PartitionBy(p.Events, func(group *explanation.EventGroup) string { return group.Reason })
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
