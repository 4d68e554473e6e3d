package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// budgetCause explains a reason that is blocked.
func (p *pool) budgetCause(reason v1.Reason) (message string, next Advice) {
	v := p.Budgets.Verdict(reason)
	message, field := p.describeVerdict(v), "spec.disruption."+words.Index(lo.FromPtr(v.BudgetIndex))
	switch {
	case v.State == v1.StateInvalidBudget:
		return message, p.mendBudget(v)
	case v.State == v1.StateNodesNotReady:
		message, next.Fix = p.whileNotReady(message, field)
		return message, next
	case v.State == v1.StateBudgetExhausted && p.hasOverdueDisruption():
		return message, Advice{Fix: "Find out why the nodes that use it up do not go."}
	case v.State == v1.StateBudgetExhausted && lo.FromPtr(p.Rollout).DriftChain != nil:
		return message, Advice{Fix: "A new node has drifted with nothing changed. See whether the next does too, which would be a loop."}
	case v.State == v1.StateBudgetExhausted && p.awaitsReplacement():
		return message, Advice{Fix: "See to the replacements first. A larger budget does not help."}
	case v.State == v1.StateBudgetExhausted:
		return message, Advice{Fix: "Wait. To go faster, raise " + field + ", but run blockers first, to see who would go down."}
	case v.State == v1.StateZeroBudget && v.UnblockTime.IsZero():
		return message, p.endFreeze(v)
	default:
		return message, Advice{Fix: "Wait for the window to open, or change " + field + "."}
	}
}

func (p *pool) hasOverdueDisruption() bool {
	return slices.ContainsFunc(p.Members, func(m snapshot.Member) bool { return m.Counted && p.IsOverdue(m.Claim.CauseTime) })
}

func (p *pool) awaitsReplacement() bool {
	return slices.ContainsFunc(p.Holds, func(g holds.Group) bool {
		return g.Kind == v1.HoldReplacementNotReady || g.Kind == v1.HoldInsufficientCapacity
	})
}

// whileProgressing explains a rollout for which the status lists no hold.
func (p *pool) whileProgressing(item *Item, line fleet.Line) (message string, next Advice) {
	young, isHeld := lo.Find(item.Holds, func(hold *Hold) bool { return hold.Stage == v1.StageDrifted && hold.TerminationGracePeriod == "" })
	switch {
	case p.Pool.Deleting:
		return "The pool is being deleted, and its nodes with it.", next
	case p.Tally.Disrupting > 0:
		message, next = p.whileDisrupting(item, line)
	case isHeld:
		return young.Message, young.Advice
	case !p.seesAllPods && !p.IsStored:
		message = "No node is being replaced. A hold may be hidden, since not all pods could be read."
		next.Fix = "Ask somebody who may list all pods."
	case p.Assessment != nil && lo.EveryBy(p.Assessment.Outdated, func(o drift.Outdated) bool { return o.Claim.InstanceTerminating }):
		message, next.Fix = "Every outdated node is drained, and the cloud is ending the instances.", "Wait."
	default:
		message, next = p.whileIdle()
	}
	if !line.EndTime.IsZero() {
		message += " At this pace the rollout ends " + words.Relative(line.EndTime, p.now) + "."
	}
	return message, next
}

func (p *pool) whileDisrupting(item *Item, line fleet.Line) (message string, next Advice) {
	message = underWay(item.Consumers)
	draining, isHeld := lo.Find(item.Holds, func(hold *Hold) bool { return hold.Stage == v1.StageDraining })
	switch {
	case isHeld:
		return message + " " + draining.Message, draining.Advice
	case p.hasOverdueDisruption():
		next.Fix = holds.AskKarpenter(p.Pool)
	case line.DriftState == v1.StateBudgetExhausted && line.Outdated > p.Tally.Disrupting:
		_, next = p.budgetCause(v1.ReasonDrifted)
	default:
		next.Fix = "Wait."
	}
	return message, next
}

func (p *pool) whileIdle() (message string, next Advice) {
	message, next.Fix = "Karpenter has not picked the next node yet, and no hold is known.", "Look again in two minutes, when Karpenter has recorded its reasons."
	if since := p.idleSince(); p.IsOverdue(since) {
		message = "Karpenter has had budget for " + words.Span(p.now.Sub(since)) + " and has replaced nothing, and no hold is known."
		next.Fix = holds.AskKarpenter(p.Pool)
	}
	if events := p.eventsWhileIdle(); len(events) > 0 {
		message += " Karpenter says: " + strings.TrimSuffix(events[0].Excerpt, ".") + "."
	}
	return message, next
}

// eventsWhileIdle leaves out the nodes that are drained, since those keep no other from being picked.
func (p *pool) eventsWhileIdle() []*EventGroup {
	return p.groupEvents(lo.Reject(p.Members, func(m snapshot.Member, _ int) bool { return m.Claim.InstanceTerminating }))
}

// idleSince is since when Karpenter could have replaced a node and shows no sign of it, or zero if that is not known.
func (p *pool) idleSince() (since time.Time) {
	for _, outdated := range lo.FromPtr(p.Assessment).Outdated {
		since = budget.Earliest(since, outdated.Claim.DriftTime)
	}
	if since.IsZero() {
		return since
	}
	since = lo.Latest(since, p.Pool.EditTime(), lo.FromPtr(p.Rollout.LastProgressTime).Time, p.now.Add(-budget.Horizon))
	for _, member := range p.Members {
		since = lo.Latest(since, member.Claim.Created)
	}
	for _, period := range p.Policy.Periods(v1.ReasonDrifted, p.Tally, lo.Earliest(since, p.now), p.now) {
		if period.Status.Blocked {
			since = period.End
		}
	}
	return since
}

// underWay gives "2 nodes are disrupting: web-a is draining and web-b waits for its replacement."
func underWay(consumers []NodeClaim) string {
	steps := lo.FilterMap(consumers, func(c NodeClaim, _ int) (string, bool) {
		text := c.Name + " " + cmp.Or(c.Step.Phrase(), "("+string(c.Cause)+")")
		switch {
		case c.Detail == "SpotInterrupted":
			text += " after a spot interruption"
		case c.Cause == v1.CauseInterrupted:
			text += " after an interruption"
		}
		return text, c.Cause != v1.CauseNotReady
	})
	return fmt.Sprintf("%s %s disrupting: %s.", words.Count(len(steps), "node"), words.Is(len(steps)), words.Some(steps))
}
