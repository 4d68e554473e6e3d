package explain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/rollout"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/survival"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

var colors = map[v1.RolloutState]terminal.Color{
	v1.RolloutStalled: terminal.Red, v1.RolloutWaiting: terminal.Yellow, v1.RolloutProgressing: terminal.Green,
}

func (p *printer) pool() {
	v := p.Verdict
	if v == nil {
		// Without its nodes, the budgets are all that there is to tell of a pool.
		p.headline(p.Name, terminal.Plain, p.counts())
		p.allBudgets()
		p.list("Hold", p.Entries())
		p.warnings()
		return
	}
	p.headline(p.Name, colors[v.State], v.Summary)
	p.cause()
	p.field("Warning", survival.EarlyWarning(lo.FromPtr(lo.FromPtr(p.Disruption).Rollout).Workloads))
	p.stuck(p.Stuck, true)
	if v.FromStoredStatus {
		// The stored hold names no pod, so only one that this user can see comes with a command.
		p.list("Also", lo.Slice(Evidence{Holds: p.Holds}.Entries(), 0, 1))
	}
	others := slices.Concat(p.explained(), p.turnover())
	if p.Verbose {
		p.list("Also", others)
		p.evidence()
	} else {
		p.also(others)
		p.lastChange()
		p.budget()
	}
	p.more(lo.CoalesceOrEmpty(string(v.youngHold), v.Cause), len(p.Stuck) > 0)
}

func (p *printer) cause() {
	v := p.Verdict
	p.field(lo.Ternary(v.isHealthy && (v.State == v1.RolloutProgressing || v.Cause == ""), "Now", "Cause"), v.Message)
	p.whyUnschedulable(v.Cause, p.Events)
	if p.Verbose || v.Cause == string(v1.StateNodesNotReady) || v.State == v1.RolloutComplete && len(p.Stuck) == 0 {
		p.list("NotReady", lo.Map(p.NotReady, func(n NotReadyNode, _ int) Entry {
			return Entry{Message: fmt.Sprintf("%s, of NodeClaim %s: %s.", n.NodeName, n.NodeClaim, n.readiness)}
		}))
	}
	if v.ConditionMessage != "" && (p.Verbose || v.conditionKnowsMore) {
		p.field("Status", "The NodePool says: "+v.ConditionMessage)
	}
	if p.Verbose || !v.isHealthy {
		p.fix(v.Advice)
	}
}

// whyUnschedulable quotes Karpenter on the one hold whose reason only an event tells.
func (p *printer) whyUnschedulable(cause string, events []*EventGroup) {
	event, isTold := lo.Find(events, func(g *EventGroup) bool { return g.cause == karpenter.CauseUnschedulable })
	if isTold && cause == string(v1.HoldPodsUnschedulable) && !p.Verbose && p.isNew(event.Excerpt) {
		p.field("Event", shorten(event.Excerpt))
	}
}

// stuck gives the evidence on the node that has been stuck longest, and names the others.
func (p *printer) stuck(nodes []*Stuck, withFix bool) {
	shown := lo.Slice(nodes, 0, lo.Ternary(p.Verbose, len(nodes), 1))
	p.list("Stuck", lo.Map(shown, func(s *Stuck, _ int) Entry {
		return Entry{Kind: string(s.Step), Message: s.Message, Advice: lo.Ternary(withFix, s.Advice, Advice{})}
	}))
	if rest := lo.Map(nodes[len(shown):], func(s *Stuck, _ int) string { return s.NodeClaim }); len(rest) > 0 {
		p.field("Stuck", "So "+words.Is(len(rest))+" "+words.Some(rest)+"; add --verbose.")
	}
}

// explained leaves out the hold that says less than the evidence on the stuck nodes does.
func (e Evidence) explained() []Entry {
	return lo.Reject(e.Entries(), func(entry Entry, _ int) bool {
		return entry.Kind == string(v1.HoldUnknown) && len(e.Stuck) > 0
	})
}

func (p *printer) turnover() []Entry {
	warnings := fleet.Line{Churn: p.Churn, ExpiryWave: p.ExpiryWave}.Turnover(p.now)
	return lo.Map(warnings, func(w fleet.Warning, _ int) Entry {
		return Entry{Kind: w.Cause, Message: w.Message, Advice: w.Advice}
	})
}

func (p *printer) lastChange() {
	changes := lo.FromPtr(lo.FromPtr(p.Disruption).Rollout).Changes
	switch last, isKnown := lo.Last(changes); {
	case len(p.Drift) == 0 && p.Verdict.State == v1.RolloutComplete:
	case !isKnown && len(p.Drift) > 0:
		p.field("Outdated", p.Drift[0].Reason+": "+p.Drift[0].Message+".")
	case !isKnown || !p.isNew(rollout.DescribeChange(last)):
	case len(changes) > 1:
		p.field("Changed", p.change(last)+" --verbose has "+words.Count(len(changes)-1, "earlier change")+".")
	default:
		p.field("Changed", p.change(last))
	}
}

func (p *printer) change(c v1.Change) string {
	if c.Time == nil {
		return rollout.DescribeChange(c)
	}
	return strings.TrimSuffix(rollout.DescribeChange(c), ".") + ", " + words.Span(p.now.Sub(c.Time.Time)) + " ago."
}

// evidence is what only --verbose tells of a pool.
func (p *printer) evidence() {
	p.events(p.Events)
	if p.Verdict.State == fleet.StateDeleted {
		p.nodeClaims("Left", slices.Concat(p.Consumers, p.Uncounted))
		return
	}
	p.changes()
	p.rollout()
	p.consolidation()
	p.field("Nodes", p.counts())
	p.allBudgets()
	p.warnings()
	if p.Verdict.FromStoredStatus {
		p.field("Note", "This verdict is from the stored status, since the controller can read more.")
	}
}

func (p *printer) warnings() {
	for _, warning := range p.Warnings {
		p.field("Warning", warning)
	}
}

func (p *printer) events(groups []*EventGroup) {
	p.list("Event", lo.Map(groups, func(g *EventGroup, _ int) Entry {
		on := lo.Ternary(len(g.NodeClaims) == 1, g.NodeClaims[0], words.Count(len(g.NodeClaims), "NodeClaim"))
		message := fmt.Sprintf("%s on %s, %s ago: %s", g.Reason, on, words.Span(p.now.Sub(g.LastTime)), g.Excerpt)
		return Entry{Kind: g.Reason, Message: message}
	}))
}

func (p *printer) changes() {
	r := p.Disruption.Rollout
	for _, change := range r.Changes {
		p.field("Changed", p.change(change))
	}
	isOfPool := func(c v1.Change) bool { return c.Object == "NodePool/"+p.Name }
	if n := len(r.Changes); n > 0 && n < snapshot.MaxChanges && !slices.ContainsFunc(r.Changes, isOfPool) {
		p.page.Prose(margin, "The pool's template was not edited.")
	}
	for _, d := range p.Drift {
		text := fmt.Sprintf("%s, %s: %s.", d.Reason, words.Count(d.Nodes, "node"), d.Message)
		if !d.Since.IsZero() {
			text += " Drifted since " + words.Relative(d.Since, p.now) + "."
		}
		if d.Unmarked > 0 {
			text += fmt.Sprintf(" Karpenter has not marked %d of them.", d.Unmarked)
		}
		p.field("Outdated", text)
	}
}

// rollout says where the time of the present or the last rollout went, which only the controller can know.
func (p *printer) rollout() {
	r, spent := p.Disruption.Rollout, p.TimeSpent
	if spent == nil {
		return
	}
	span := func(seconds int64) string { return words.Span(time.Duration(seconds) * time.Second) }
	text := "It started " + words.Relative(r.StartTime.Time, p.now) + "."
	if r.State == v1.RolloutComplete {
		text += fmt.Sprintf(" It replaced %s in %s.",
			words.Count(r.Replaced, "node"), words.Span(r.EndTime.Sub(r.StartTime.Time)))
	} else if r.LastProgressTime != nil {
		text += " A node was last replaced " + words.Span(p.now.Sub(r.LastProgressTime.Time)) + " ago."
	}
	if r.ProgressDeadlineTime != nil {
		text += " Its progress deadline is " + words.Relative(r.ProgressDeadlineTime.Time, p.now) + "."
	}
	if r.SecondsPerNode > 0 {
		text += " The time per node is " + span(r.SecondsPerNode) + "."
	}
	p.field("Rollout", text+fmt.Sprintf(" It spent %s at the budget's limit, %s waiting for a window and %s stalled.",
		span(spent.SecondsAtLimit), span(spent.SecondsWaiting), span(spent.SecondsStalled)))
}

func (p *printer) consolidation() {
	// In a rollout or in churn, why the new nodes stay is beside the point.
	if p.Consolidation != nil && p.Verdict.State == v1.RolloutComplete && p.Churn == nil {
		p.list("Kept", lo.Map(p.Consolidation.Causes, func(c Cause, _ int) Entry {
			return Entry{Kind: c.Cause, Message: c.Message, Advice: c.Advice}
		}))
	}
}
