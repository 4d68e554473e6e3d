package explain

import (
	"fmt"
	"strings"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/rollout"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// Verdict is the one answer that an explanation opens with.
type Verdict struct {
	State v1.RolloutState `json:"state"`
	// Stale says why the state is the plugin's own. It is absent where the state is that of RolledOut.
	Stale fleet.StaleReason `json:"ownLook,omitempty"`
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
	// DeadlineAssumed is that of the status command.
	DeadlineAssumed bool `json:"deadlineAssumed,omitempty"`

	// isHealthy says that nobody has to act, so that the advice is only for those who ask.
	isHealthy bool
	// youngHold is the kind of a hold that Message tells, though the status does not list it yet.
	youngHold v1.HoldKind
	// conditionKnowsMore says that ConditionMessage has a cause of the stall that Message lacks.
	conditionKnowsMore bool
}

func (p *pool) verdict(item *Item) *Verdict {
	line := p.Line()
	v := &Verdict{State: line.State, Stale: line.Stale, Cause: line.Cause, FromStoredStatus: p.IsStored}
	v.DeadlineAssumed = line.DeadlineAssumed
	if p.Stale == "" && rollout.IsUnderWay(line.State) && fleet.CurrentStatus(p.Pool) == nil {
		v.ConditionMessage = p.RolledOut.Message
	}
	hold, isHeld := p.HoldOf(line.Cause)
	isTold := isHeld && hold.Lasting && strings.Contains(v.ConditionMessage, hold.Message)
	v.conditionKnowsMore = line.State == v1.RolloutStalled && !isTold
	switch {
	case line.IsCauseStep():
		v.Message, v.Advice = item.Stuck[0].Message+p.besides(line), item.Stuck[0].Advice
	case isHeld && hold.HasCauses():
		// The advice is about the first of them.
		v.Message, v.Advice = hold.Causes()[0].Detail(p.now)+p.besides(line), p.adviceOn(hold)
	case isHeld:
		v.Message, v.Advice = hold.Message+p.besides(line), p.adviceOn(hold)
	case p.Pool.IsGone:
		v.Message = "The NodePool is gone, and has left " + words.Count(len(p.Members), "NodeClaim") + " behind."
		v.Fix = "Karpenter removes those that are deleting. Delete any other once its pods may move."
	case line.NotReady:
		v.Message = holds.DescribeNotReady(p.Pool) + p.besides(line)
		v.Advice = p.adviceOn(holds.Group{Hold: v1.Hold{Kind: v1.HoldNodePoolNotReady}})
	case line.State == v1.ConditionReasonNodeClassNotReady:
		v.Message, v.Advice = p.RolledOut.Message, p.adviceOn(holds.Group{Hold: v1.Hold{Kind: v1.HoldNodePoolNotReady}})
	case line.State == v1.ConditionReasonAwaitingPods:
		v.Message, v.Advice = p.RolledOut.Message, p.whileAwaitingPods()
	case line.State == v1.ConditionReasonAwaitingKarpenter:
		v.Message, v.Fix = p.RolledOut.Message, "Look again in a minute."
	case line.State == v1.RolloutWaiting || line.DriftState == v1.StateInvalidBudget || line.Cause == string(v1.StateNodesNotReady):
		v.Message, v.Advice = p.budgetCause(v1.ReasonDrifted)
	case line.State == v1.RolloutStalled:
		v.Message, v.Fix = "Nothing is known to hold the nodes now, but none has been replaced since the stall began.", holds.AskKarpenter(p.Pool)
	case line.State != v1.RolloutComplete:
		v.Message, v.Advice = p.whileProgressing(item, line)
		if young, isTold := lo.Find(item.Holds, func(h *Hold) bool { return strings.Contains(v.Message, h.Message) }); isTold {
			v.youngHold = young.Kind
		}
	case line.Cause == fleet.CauseChurn || line.Cause == fleet.CauseExpiryWave:
		warning := line.Turnover(p.now)[0]
		v.Message, v.Advice = warning.Message, warning.Advice
	case p.Tally.Disrupting > 0:
		v.Message = underWay(item.Consumers)
	case item.Consolidation != nil:
		first := item.Consolidation.Causes[0]
		v.Cause, v.Message, v.Advice = first.Cause, first.Message, first.Advice
	}
	p.halt(v, item)
	item.Churn, item.ExpiryWave = line.Churn, line.ExpiryWave
	v.Summary, v.isHealthy = summary(line, v.Cause, isHeld), p.isHealthy(item, line, v.Cause)
	return v
}

// isHealthy reports whether the pool does what it was set up to do.
func (p *pool) isHealthy(item *Item, line fleet.Line, cause string) bool {
	switch {
	case line.IsFailing() || p.Halt != nil:
		return false
	case line.State == v1.RolloutComplete:
		return cause == "" || cause == causeDisabled || ranks[cause] > 0
	case len(item.Entries()) > 0 || p.hasOverdueDisruption() || p.Rollout.DriftChain != nil:
		return false
	case line.State == v1.RolloutWaiting:
		return !line.OpenTime.IsZero()
	case line.State != v1.RolloutProgressing:
		return false
	case p.Tally.Disrupting > 0:
		return cause != string(v1.StateNodesNotReady)
	default:
		// It is between two nodes.
		return cause == "" && (p.seesAllPods || p.IsStored) && len(p.eventsWhileIdle()) == 0 && !p.IsOverdue(p.idleSince())
	}
}

// besides says what else the reader must know beside the cause.
func (p *pool) besides(line fleet.Line) (text string) {
	if line.State == v1.RolloutWaiting {
		frozen, _ := p.budgetCause(v1.ReasonDrifted)
		text += " Besides, " + frozen
	}
	if times := p.ExpiriesSoon(); line.NotReady && len(times) > 0 {
		text += fmt.Sprintf(" Expiry takes %s within a day all the same, from %s on.",
			words.Count(len(times), "node"), words.Relative(times[0], p.now))
	}
	empty := lo.CountBy(p.Members, func(m snapshot.Member) bool { return m.Counted && !m.IsDisrupting() && p.isEmpty(m) })
	if p.isStuckUsingBudget() && empty > 0 && p.Budgets.Verdict(v1.ReasonEmpty).State == v1.StateBudgetExhausted {
		text += " That uses up the whole budget, which keeps " + words.Count(empty, "empty node") + "."
	}
	return text
}

func summary(line fleet.Line, cause string, isHeld bool) string {
	if cause != "" {
		cause = " (" + cause + ")"
	}
	switch {
	case line.State == fleet.StateDeleted && line.Stuck > 0:
		return "deleted, but " + countStuck(line) + cause
	case line.State == fleet.StateDeleted:
		return "deleted" + cause
	case line.State == v1.RolloutComplete && line.Stuck > 0:
		return countStuck(line) + cause
	case line.State == v1.RolloutComplete && line.Cause == string(v1.StateNodesNotReady):
		return "NotReady nodes block all disruption" + cause
	case line.State != v1.RolloutStalled && line.Stuck > 0:
		return string(line.State) + ", and " + countStuck(line) + cause + progress(line)
	case line.State == v1.RolloutComplete && cause == "":
		return "up to date"
	case line.State == v1.RolloutComplete:
		return "up to date, " + whileUpToDate(line, isHeld) + cause
	case !rollout.IsUnderWay(line.State):
		return string(line.State) + cause
	case line.State != v1.RolloutStalled && isHeld:
		return string(line.State) + " and held" + cause + progress(line)
	default:
		return string(line.State) + cause + progress(line)
	}
}

func countStuck(line fleet.Line) string {
	return words.Count(line.Stuck, "node") + " " + words.Is(line.Stuck) + " stuck"
}

func whileUpToDate(line fleet.Line, isHeld bool) string {
	switch {
	case line.Cause == string(v1.HoldPodsFailing):
		return "but some moved pods fail"
	case isHeld:
		return "but a disruption is held"
	case line.NotReady:
		return "but it can launch no node"
	case line.Cause == fleet.CauseChurn:
		return "but its nodes are replaced all the time"
	case line.Cause == fleet.CauseExpiryWave:
		return "but many nodes will expire together"
	case line.Cause != "":
		return "but all disruption is blocked"
	default:
		return "and nothing consolidates"
	}
}

func progress(line fleet.Line) string {
	switch {
	case line.Outdated == 0:
		return ""
	case line.Replaced == nil:
		return ", " + words.Count(line.Outdated, "node") + " outdated"
	default:
		return fmt.Sprintf(", %d of %s replaced", *line.Replaced, words.Count(*line.Replaced+line.Outdated, "node"))
	}
}
