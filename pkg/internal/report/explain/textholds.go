package explain

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// Few bounds a list so that many entries of one kind hide no other kind.
func Few(entries []Entry) (few []Entry) {
	seen := map[string]int{}
	for _, entry := range entries {
		if seen[entry.Kind]++; seen[entry.Kind] <= maxOfKind && len(few) < maxEntries {
			few = append(few, entry)
		}
	}
	return few
}

// list gives each piece of advice once.
func (p printer) list(entries []Entry, saidAlready ...Advice) {
	few := Few(entries)
	for _, entry := range few {
		p.page.Prose("    - ", entry.Message)
		if !slices.Contains(saidAlready, entry.Advice) {
			entry.PrintFix(p.page, "      Fix: ")
			saidAlready = append(saidAlready, entry.Advice)
		}
	}
	p.more(len(entries) - len(few))
}

func (p printer) holds() {
	verdict := lo.FromPtr(p.Verdict)
	all := p.Entries()
	lines := slices.DeleteFunc(slices.Clone(all), func(e Entry) bool { return e.IsInVerdict })
	isRollingOut := len(p.Drift) > 0 || slices.ContainsFunc(p.Consumers, func(c NodeClaim) bool { return c.Step != "" })
	if len(lines) == 0 && (!isRollingOut || len(all) > 0 && p.seesAllPods) {
		return
	}
	p.heading("Held by more than the budget")
	p.list(lines, verdict.Advice)
	if !p.seesAllPods {
		p.page.Prose("    ", `Not fully known; see "Not shown" below.`)
	} else if len(lines) == 0 {
		p.page.Prose("    ", "No PodDisruptionBudget or do-not-disrupt holds a waiting or draining node.")
	}
}

func (p printer) events(groups []*EventGroup) {
	if len(groups) == 0 {
		return
	}
	p.heading("Karpenter's events")
	p.list(lo.Map(groups, func(g *EventGroup, _ int) Entry {
		on := words.Count(len(g.NodeClaims), "NodeClaim")
		if len(g.NodeClaims) == 1 {
			on = g.NodeClaims[0]
		}
		message := fmt.Sprintf("%s on %s, %s ago: %s", g.Reason, on, words.Span(p.now.Sub(g.LastTime)), g.Excerpt)
		return Entry{Kind: g.Reason, Message: message}
	}))
}

func (p printer) consolidation() {
	c := p.Consolidation
	// In a rollout or in churn, why the new nodes stay is beside the point.
	if c == nil || p.Verdict.State != v1.RolloutComplete || p.Churn != nil {
		return
	}
	counts := words.Count(c.Nodes, "node") + ", "
	if c.Empty != nil {
		counts += fmt.Sprintf("%d empty, ", *c.Empty)
	}
	p.heading("Consolidation: " + counts + words.Count(c.Candidates, "candidate"))
	p.list(lo.Map(c.Causes, func(cause Cause, _ int) Entry {
		if cause.IsRepeated {
			return Entry{Kind: cause.Cause, Message: fmt.Sprintf("%s: %s, as above.", cause.Cause, words.Count(cause.Nodes, "node"))}
		}
		return Entry{Kind: cause.Cause, Message: cause.Cause + ": " + cause.Message, Advice: cause.Advice}
	}), p.Verdict.Advice)
}
