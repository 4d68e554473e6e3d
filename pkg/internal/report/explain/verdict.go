package explain

import (
	"fmt"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/rollout"
	"github.com/disruptionstatus/disruption-status/pkg/internal/report/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

// Verdict is the one answer that an explanation opens with.
type Verdict struct {
	State v1.RolloutState `json:"state"`
	// OwnLook says why the state is the plugin's own. It is absent where the state is that of RolledOut.
	OwnLook fleet.Doubt `json:"ownLook,omitempty"`
	// Cause is that of the status command or, for a pool that is up to date, the first cause of no consolidation.
	Cause   string `json:"cause,omitempty"`
	Summary string `json:"summary"`
	Message string `json:"message,omitempty"`
	// Advice is the next step.
	Advice
	// FromStoredStatus says that the holds are the controller's, which can read more than this user.
	FromStoredStatus bool `json:"fromStoredStatus,omitempty"`
	// ConditionMessage is that of RolledOut, where the pool stores nothing else of a rollout.
	ConditionMessage string `json:"conditionMessage,omitempty"`
}

// verdict marks what it repeats of the item.
func (p *pool) verdict(item *Item) *Verdict {
	line := p.Line()
	v := &Verdict{State: line.State, OwnLook: line.OwnLook, Cause: line.Cause, FromStoredStatus: p.IsStored}
	if p.Doubt == "" && rollout.IsUnderWay(line.State) && fleet.CurrentStatus(p.Pool) == nil {
		v.ConditionMessage = p.RolledOut.Message
	}
	hold, isHeld := p.HoldOf(line.Cause)
	switch {
	case isHeld:
		v.Message, v.Advice = hold.Message+p.besides(line), p.adviceOn(hold)
		for i, other := range item.OtherHolds {
			item.OtherHolds[i].isInVerdict = hold.Is(other.Hold)
		}
	case line.NotReady:
		v.Message = "The NodePool is not Ready (" + holds.WhyNotReady(p.Pool) + "), so it can launch no node." + p.besides(line)
		v.Advice = p.adviceOn(holds.Group{Hold: v1.Hold{Kind: v1.HoldNodePoolNotReady}})
	case line.State == v1.ConditionReasonNodeClassNotReady:
		v.Message, v.Advice = p.RolledOut.Message, p.adviceOn(holds.Group{Hold: v1.Hold{Kind: v1.HoldNodePoolNotReady}})
	case line.State == v1.ConditionReasonAwaitingKarpenter:
		v.Message, v.Fix = p.RolledOut.Message, "Look again in a minute."
	case line.State == v1.RolloutWaiting || line.DriftState == v1.StateInvalidBudget || line.Cause == string(v1.StateNodesNotReady):
		v.Message, v.Fix = p.budgetCause(v1.ReasonDrifted)
	case line.State == v1.RolloutStalled:
		v.Message, v.Fix = "Nothing is known to hold the nodes now, but none has been replaced since the stall began.", holds.AskKarpenter(p.Pool)
	case line.State != v1.RolloutComplete:
		v.Message, v.Advice = p.whileProgressing(item, line)
	case line.Cause == fleet.CauseChurn || line.Cause == fleet.CauseExpiryWave:
		warning := line.Turnover(p.now)[0]
		v.Message, v.Fix = warning.Message, warning.Fix
	case p.Tally.Disrupting > 0:
		v.Message = underWay(item.Consumers)
	case item.Consolidation != nil:
		first := &item.Consolidation.Causes[0]
		v.Cause, v.Message, v.Advice = first.Cause, first.Message, first.Advice
		for _, hold := range item.Holds {
			hold.isInVerdict = first.IsToldAbove && hold.Stage == v1.StageConsolidatable && string(hold.Kind) == first.Cause
		}
		first.IsToldAbove = true
	}
	item.Churn, item.ExpiryWave = line.Churn, line.ExpiryWave
	v.Summary = summary(line, withFirstObject(v.Cause, line), isHeld)
	return v
}

// besides says what else the reader must know beside the cause.
func (p *pool) besides(line fleet.Line) (text string) {
	if line.State == v1.RolloutWaiting {
		frozen, _ := p.budgetCause(v1.ReasonDrifted)
		text += " Besides, " + frozen
	}
	if nodes, first := p.ExpiringSoon(); line.NotReady && nodes > 0 {
		text += fmt.Sprintf(" Expiry takes %s within a day all the same, from %s on.", words.Count(nodes, "node"), words.Relative(first, p.now))
	}
	empty := lo.CountBy(p.Members, func(m snapshot.Member) bool { return m.Counted && !m.IsDisrupting() && p.isEmpty(m) })
	if line.Stuck > 0 && empty > 0 && p.Budgets.Verdict(v1.ReasonEmpty).State == v1.StateBudgetExhausted {
		text += " That uses up the whole budget, which keeps " + words.Count(empty, "empty node") + "."
	}
	return text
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
	text, isComplete := string(line.State), line.State == v1.RolloutComplete
	switch {
	case !isComplete && !rollout.IsUnderWay(line.State) && cause == "":
		return text
	case !isComplete && !rollout.IsUnderWay(line.State):
		return text + " (" + cause + ")"
	case isComplete && cause == "":
		return "up to date"
	case isComplete && line.Stuck > 0:
		return "up to date, but a deletion is stuck (" + cause + ")"
	case isComplete && isHeld:
		return "up to date, but a disruption is held (" + cause + ")"
	case isComplete && line.NotReady:
		return "up to date, but it can launch no node (" + cause + ")"
	case line.Cause == fleet.CauseChurn:
		return "up to date, but its nodes are replaced all the time (" + cause + ")"
	case line.Cause == fleet.CauseExpiryWave:
		return "up to date, but many nodes will expire together (" + cause + ")"
	case isComplete && line.Cause != "":
		return "up to date, but all disruption is blocked (" + cause + ")"
	case isComplete:
		return "up to date, and nothing consolidates (" + cause + ")"
	case line.State != v1.RolloutStalled && isHeld:
		text += " and held (" + cause + ")"
	case cause != "":
		text += " (" + cause + ")"
	}
	switch {
	case line.Outdated == 0:
		return text
	case line.Replaced == nil:
		return fmt.Sprintf("%s, %s outdated", text, words.Count(line.Outdated, "node"))
	default:
		return fmt.Sprintf("%s, %d of %s replaced", text, *line.Replaced, words.Count(*line.Replaced+line.Outdated, "node"))
	}
}
