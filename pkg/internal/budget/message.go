package budget

import (
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// Sentences puts verdicts into words, in the order given. Reasons with the same grounds share a sentence.
func Sentences(verdicts []Verdict) string {
	groups := lo.PartitionBy(verdicts, func(v Verdict) string { return v.Why })
	return strings.Join(lo.Map(groups, func(group []Verdict, _ int) string {
		reasons := lo.Map(group, func(v Verdict, _ int) string { return string(v.Reason) })
		return strings.Join(reasons, ", ") + ": " + group[0].Why + "."
	}), " ")
}

func why(status v1.ReasonStatus, budget *Budget, tally *Tally, ahead outlook) string {
	switch status.State {
	case v1.StateInvalidBudget:
		return fmt.Sprintf("0 allowed%s, since budgets[%d] is invalid: %s", until(ahead), budget.Index, budget.Err)
	case v1.StateZeroBudget:
		return "0 allowed by " + budget.nameAsZero() + endOfFreeze(ahead)
	case v1.StateUnlimited:
		if ahead.change.IsZero() {
			return "unlimited, since no active budget applies"
		}
		return "unlimited, since no active budget applies; one starts at " + words.Stamp(ahead.change)
	case v1.StateNoNodes:
		return "no nodes to disrupt"
	case v1.StateNodesNotReady, v1.StateBudgetExhausted:
		text := fmt.Sprintf("0 allowed, since budgets[%d] (%s) allows %d at a time and %s",
			budget.Index, words.Plain(budget.Nodes), *status.Limit, usage(status.Reason, tally))
		if !ahead.unblock.IsZero() {
			text += "," + until(ahead) + " if the nodes stay as they are"
		}
		return text
	default:
		return fmt.Sprintf("%d more allowed", status.Allowed)
	}
}

// nameAsZero tells what makes a budget that allows nothing do so now.
func (b *Budget) nameAsZero() string {
	var details []string
	if b.Wraps {
		details = append(details, "nodes: "+words.Quote(b.Nodes)+" overflows")
	}
	switch {
	case b.NeverFires:
		details = append(details, words.Quote(*b.Schedule)+" never fires, which Karpenter takes as always active")
	case b.Schedule != nil:
		details = append(details, words.Quote(*b.Schedule)+" for "+shortDuration(b.timing.Duration.Duration))
	case !b.Wraps:
		details = append(details, "nodes: "+words.Quote(b.Nodes))
	}
	return fmt.Sprintf("budgets[%d] (%s)", b.Index, strings.Join(details, ", "))
}

// endOfFreeze says "until" only of the time when the block ends, which can be after the window does.
func endOfFreeze(ahead outlook) string {
	switch {
	case ahead.unblock.IsZero() && ahead.change.IsZero():
		return ", with no end scheduled"
	case ahead.unblock.IsZero():
		return "; that ends at " + words.Stamp(ahead.change) + ", but the next budget allows nothing either if the nodes stay as they are"
	case ahead.handover.Equal(ahead.unblock):
		return until(ahead)
	case ahead.change.Equal(ahead.unblock):
		return ", then by other budgets," + until(ahead)
	default:
		return ", then by other budgets," + until(ahead) + " if the nodes stay as they are"
	}
}

func until(ahead outlook) string {
	if ahead.unblock.IsZero() {
		return ""
	}
	return " until " + words.Stamp(ahead.unblock)
}

func usage(reason v1.Reason, tally *Tally) string {
	notReady := tally.notReadyFor(reason)
	if tally.Disrupting == 0 {
		return fmt.Sprintf("%s %s NotReady%s", words.Count(notReady, "node"), words.Is(notReady), tally.since())
	}
	text := fmt.Sprintf("%s %s disrupting%s", words.Count(tally.Disrupting, "node"), words.Is(tally.Disrupting), tally.since())
	if notReady > 0 {
		text += fmt.Sprintf(" and %d NotReady", notReady)
	}
	return text
}

// since dates the oldest disruption or, if there is none, the oldest NotReady node.
func (t *Tally) since() string {
	if len(t.Consumers) == 0 || t.Consumers[0].StartTime == nil {
		return ""
	}
	return " (since " + words.Stamp(t.Consumers[0].StartTime.Time) + ")"
}

// shortDuration undoes the "8h0m0s" that Go clients store for "8h".
func shortDuration(d time.Duration) string {
	return strings.Replace(strings.Replace(d.String(), "m0s", "m", 1), "h0m", "h", 1)
}
