package explanation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

// Verdict is the one answer that an explanation opens with.
type Verdict struct {
	State v1.RolloutState `json:"state"`
	// Cause is that of the status command or, for a pool that is up to date, the first cause of no consolidation.
	Cause   string `json:"cause,omitempty"`
	Summary string `json:"summary"`
	Message string `json:"message,omitempty"`
	// Advice is the next step.
	Advice
	// FromStoredStatus says that it is the controller's, which can read more than this user.
	FromStoredStatus bool `json:"fromStoredStatus,omitempty"`
}

func (p *pool) verdict(item *Item) *Verdict {
	line := p.Line()
	v := &Verdict{State: line.State, Cause: line.Cause, FromStoredStatus: p.IsStored}
	isHeld := len(p.Holds) > 0 && line.Cause == string(p.Holds[0].Kind)
	switch {
	case line.State == v1.ConditionReasonAwaitingKarpenter:
		v.Message, v.Fix = p.Assessment.RolledOut().Message, "Look again in a minute."
	case isHeld:
		v.Message, v.Advice = p.Holds[0].Message, p.bestAdvice(p.Holds[0], item.Holds)
		if line.State == v1.RolloutWaiting {
			frozen, _ := p.budgetCause(v1.ReasonDrifted)
			v.Message += " Besides, " + frozen
		}
	case line.State == v1.RolloutWaiting || holds.BudgetIsAtFault(line.DriftState):
		v.Message, v.Fix = p.budgetCause(v1.ReasonDrifted)
	case line.State != v1.RolloutComplete:
		v.Message, v.Advice = p.whileProgressing(item, line)
	case p.Tally.Disrupting > 0:
		v.Message = underWay(item.Consumers)
	case item.Consolidation != nil:
		first := item.Consolidation.Causes[0]
		v.Cause, v.Message, v.Advice = first.Cause, first.Message, first.Advice
	}
	v.Summary = summary(line, withFirstObject(v.Cause, line), isHeld)
	return v
}

// withFirstObject gives "PodDisruptionBudget: shop/checkout", so that the first line says what to look at.
func withFirstObject(cause string, line fleet.Line) string {
	switch {
	case len(line.Objects) == 0 || line.Objects[0] == line.Name:
		return cause
	case len(line.Objects) == 1:
		return cause + ": " + line.Objects[0]
	default:
		return cause + ": " + line.Objects[0] + ", ..."
	}
}

func summary(line fleet.Line, cause string, isHeld bool) string {
	text := string(line.State)
	switch {
	case line.State == v1.ConditionReasonAwaitingKarpenter:
		return text
	case line.State == v1.RolloutComplete && cause == "":
		return "up to date"
	case line.State == v1.RolloutComplete && isHeld:
		return "up to date, but a disruption is held (" + cause + ")"
	case line.State == v1.RolloutComplete && line.Cause != "":
		return "up to date, but all disruption is blocked (" + cause + ")"
	case line.State == v1.RolloutComplete:
		return "up to date, and nothing consolidates (" + cause + ")"
	case line.State != v1.RolloutStalled && isHeld:
		text += " and held (" + cause + ")"
	case cause != "":
		text += " (" + cause + ")"
	}
	if line.Replaced == nil {
		return fmt.Sprintf("%s, %s outdated", text, words.Count(line.Outdated, "node"))
	}
	return fmt.Sprintf("%s, %d of %s replaced", text, *line.Replaced, words.Count(*line.Replaced+line.Outdated, "node"))
}

// bestAdvice prefers the advice that comes from the pods behind a hold.
func (p *pool) bestAdvice(hold v1.Hold, details []*Hold) Advice {
	for _, detail := range details {
		if detail.Kind == hold.Kind && detail.Stage == hold.Stage && detail.Lasting == hold.Lasting {
			return detail.Advice
		}
	}
	return adviceOn(hold, p.Pool)
}

// budgetCause explains a reason that is blocked.
func (p *pool) budgetCause(reason v1.Reason) (message, fix string) {
	v := p.Budgets.Verdict(reason)
	message, field := grounds(p.Sized, v)+outlook(p.Sized, v, p.now), "spec.disruption."+words.Index(lo.FromPtr(v.BudgetIndex))
	switch {
	case v.State == v1.StateInvalidBudget:
		return message, "Correct " + field + ". The lint command shows how."
	case v.State == v1.StateNodesNotReady:
		return message, "Repair or delete the NotReady nodes, or raise " + field + "."
	case v.State == v1.StateBudgetExhausted:
		return message, "Wait. To go faster, raise " + field + "."
	case v.UnblockTime.IsZero():
		return message, "When the freeze should end, raise or remove " + field + "."
	default:
		return message, "Wait for the window to open, or change " + field + "."
	}
}

// whileProgressing explains a rollout for which the status lists no hold.
func (p *pool) whileProgressing(item *Item, line fleet.Line) (message string, next Advice) {
	young, isHeld := lo.Find(item.Holds, func(hold *Hold) bool { return hold.Stage == v1.StageDrifted && hold.TerminationGracePeriod == "" })
	switch {
	case p.Pool.Deleting:
		return "The pool is being deleted, and its nodes with it.", next
	case p.Tally.Disrupting > 0:
		message, next.Fix = underWay(item.Consumers), "Wait."
		if i := slices.IndexFunc(item.Holds, func(hold *Hold) bool { return hold.Stage == v1.StageDraining }); i >= 0 {
			message, next = message+" "+item.Holds[i].Message, item.Holds[i].Advice
		} else if line.DriftState == v1.StateBudgetExhausted && line.Outdated > p.Tally.Disrupting {
			_, next.Fix = p.budgetCause(v1.ReasonDrifted)
		}
	case isHeld:
		return young.Message, young.Advice
	case !p.seesAllPods && !p.IsStored:
		message = "No node is being replaced. A hold may be hidden, since not all pods could be read."
		next.Fix = "Ask somebody who may list all pods."
	default:
		message = "No node is being replaced at this moment, and no hold is known."
		next.Fix = "Look again in two minutes, when Karpenter has recorded its reasons."
		if len(item.Events) > 0 {
			message += " Karpenter says: " + item.Events[0].Excerpt
		}
	}
	if !line.EndTime.IsZero() {
		message += " At this pace the rollout ends " + words.Relative(line.EndTime, p.now) + "."
	}
	return message, next
}

// underWay gives "2 nodes are disrupting: web-a drains and web-b waits for its replacement."
func underWay(consumers []NodeClaim) string {
	steps := lo.FilterMap(consumers, func(c NodeClaim, _ int) (string, bool) {
		return strings.TrimSpace(c.Name + " " + cmp.Or(c.Step.Phrase(), "("+string(c.Cause)+")")), c.Cause != v1.CauseNotReady
	})
	return fmt.Sprintf("%s %s disrupting: %s.", words.Count(len(steps), "node"), words.Is(len(steps)), words.Some(steps))
}
