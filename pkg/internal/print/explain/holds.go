package explain

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/explanation"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

// line is an entry of a list.
type line struct {
	message, fix string
	lasting      bool
}

// holdLines puts the lasting holds first.
func holdLines(evidence explanation.Evidence) []line {
	lines := slices.Concat(
		lo.Map(evidence.OtherHolds, func(h explanation.OtherHold, _ int) line { return line{h.Message, h.Fix, h.Lasting} }),
		lo.Map(evidence.Holds, func(h *explanation.Hold, _ int) line { return line{h.Message, h.Fix, h.Lasting} }),
	)
	lasting, passing := lo.FilterReject(lines, func(l line, _ int) bool { return l.lasting })
	return append(lasting, passing...)
}

// list gives each fix once.
func (p printer) list(lines []line, saidAlready ...string) {
	for _, l := range lo.Slice(lines, 0, maxRows) {
		p.page.Prose("    - ", l.message)
		if !slices.Contains(saidAlready, l.fix) {
			p.labeled("      Fix: ", l.fix)
			saidAlready = append(saidAlready, l.fix)
		}
	}
	p.more(len(lines))
}

func (p printer) holds() {
	verdict := lo.FromPtr(p.Verdict)
	all := holdLines(p.Evidence)
	lines := slices.DeleteFunc(slices.Clone(all), func(l line) bool { return l.message == verdict.Message })
	isRollingOut := len(p.Drift) > 0 || slices.ContainsFunc(p.Consumers, func(c explanation.NodeClaim) bool { return c.Step != "" })
	if len(lines) == 0 && (!isRollingOut || len(all) > 0 && p.seesAllPods) {
		return
	}
	p.heading("Held by more than the budget")
	p.list(lines, verdict.NextStep)
	if !p.seesAllPods {
		p.page.Prose("    ", `Not fully known; see "Not shown" below.`)
	} else if len(lines) == 0 {
		p.page.Prose("    ", "No PodDisruptionBudget or do-not-disrupt holds a waiting or draining node.")
	}
}

func (p printer) events(groups []*explanation.EventGroup) {
	if len(groups) == 0 {
		return
	}
	p.heading("Karpenter's events")
	p.list(lo.Map(groups, func(g *explanation.EventGroup, _ int) line {
		on := words.Count(len(g.NodeClaims), "NodeClaim")
		if len(g.NodeClaims) == 1 {
			on = g.NodeClaims[0]
		}
		return line{message: fmt.Sprintf("%s on %s, %s ago: %s", g.Reason, on, words.Span(p.now.Sub(g.LastTime)), g.Excerpt)}
	}))
}

func (p printer) consolidation() {
	c := p.Consolidation
	// In a rollout, why the new nodes stay is beside the point.
	if c == nil || p.Verdict.State != v1.RolloutComplete {
		return
	}
	counts := words.Count(c.Nodes, "node") + ", "
	if c.Empty != nil {
		counts += fmt.Sprintf("%d empty, ", *c.Empty)
	}
	p.heading("Consolidation: " + counts + words.Count(c.Candidates, "candidate"))
	// The verdict and the holds have given some causes already.
	said := append(lo.Map(p.Holds, func(h *explanation.Hold, _ int) string { return h.Message }), p.Verdict.Message)
	p.list(lo.Map(c.Causes, func(cause explanation.Cause, _ int) line {
		if slices.Contains(said, cause.Message) {
			return line{message: fmt.Sprintf("%s: %s, as above.", cause.Cause, words.Count(cause.Nodes, "node"))}
		}
		return line{message: cause.Cause + ": " + cause.Message, fix: cause.Fix}
	}), p.Verdict.NextStep)
}
