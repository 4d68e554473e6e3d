// Package wait tells whether pools are frozen, allowed or rolled out, and have stayed so for long enough.
package wait

import (
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/survival"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// Kind is a form of waiting.
type Kind string

// The kinds.
const (
	Frozen    Kind = "frozen"
	Allowed   Kind = "allowed"
	RolledOut Kind = "rolled-out"
)

// Kinds lists them all.
var Kinds = []Kind{Frozen, Allowed, RolledOut}

// Goal is what every pool has to reach.
type Goal struct {
	Kind Kind
	// Reason is empty for every enabled reason.
	Reason v1.Reason
	// Settle is how long the goal has to hold, through no edit of the pool.
	Settle time.Duration
	// MaxHeld is how many outdated nodes a rollout may leave to PodDisruptionBudgets and do-not-disrupt.
	MaxHeld words.Share
}

func (g Goal) String() string {
	if g.Reason == "" {
		return string(g.Kind)
	}
	return string(g.Kind) + "=" + string(g.Reason)
}

// isMet takes the verdict only together with the live objects, since a True can be a moment behind them.
func (g Goal) isMet(pool fleet.Pool) bool {
	switch g.Kind {
	case Allowed:
		return len(g.shortfalls(pool)) == 0
	case Frozen:
		return len(g.shortfalls(pool)) == 0 && pool.Tally.Disrupting == 0
	default:
		return pool.RolledOut.Status == metav1.ConditionTrue && pool.Assessment.Condition().Status == metav1.ConditionTrue && pool.Tally.Disrupting == 0
	}
}

// shortfalls are the reasons that are blocked where they should be allowed, or open where they should be frozen.
func (g Goal) shortfalls(pool fleet.Pool) []budget.Verdict {
	return lo.Filter(pool.Budgets.Verdicts, func(v budget.Verdict, _ int) bool {
		isAsked := v.State != v1.StateDisabled && (g.Reason == "" || g.Reason == v.Reason)
		return isAsked && (g.Kind == Allowed && v.Blocked || g.Kind == Frozen && v.State != v1.StateZeroBudget)
	})
}

// obstacle says what keeps a pool from the goal, in words that change only with the progress or the cause.
func (g Goal) obstacle(pool fleet.Pool, total int) string {
	var parts []string
	switch short := g.shortfalls(pool); {
	case g.Kind == Allowed:
		return budget.Sentences(short) + g.hold(pool)
	case g.Kind == RolledOut:
		parts = unfinished(pool, total)
	case len(short) > 0:
		parts = append(parts, "Not frozen. "+budget.Sentences(short))
	}
	if n := pool.Tally.Disrupting; n > 0 && len(parts) == 0 {
		parts = append(parts, fmt.Sprintf("%s %s disrupting.", words.Count(n, "node"), words.Is(n)))
	}
	if warning := survival.EarlyWarning(pool.Rollout.Workloads); warning != "" && g.Kind == RolledOut {
		parts = append(parts, warning)
	}
	return strings.TrimSpace(strings.Join(parts, " ") + g.hold(pool))
}

// unfinished says what is left of a rollout. It does not wait for Karpenter to mark the nodes that an edit outdates.
func unfinished(pool fleet.Pool, total int) (sentences []string) {
	a := pool.Assessment
	for _, condition := range []metav1.Condition{pool.RolledOut, a.Condition()} {
		if condition.Status == metav1.ConditionUnknown {
			return []string{condition.Message}
		}
	}
	left := len(a.Outdated)
	if left == 0 {
		return nil
	}
	sentences = append(sentences, fmt.Sprintf("%d of %s left to replace.", left, words.Count(total, "node")))
	switch them := lo.Ternary(left == 1, "It is", "They are"); {
	case lo.EveryBy(a.Outdated, func(o drift.Outdated) bool { return o.Claim.InstanceTerminating }):
		sentences = append(sentences, them+" shutting down.")
	case lo.EveryBy(a.Outdated, func(o drift.Outdated) bool { return !o.Counted }):
		sentences = append(sentences, them+" still starting, or already shutting down.")
	case lo.EveryBy(a.Outdated, func(o drift.Outdated) bool { return !o.Claim.Drifted }):
		sentences = append(sentences, them+" not marked Drifted yet.")
	}
	// A budget in use is what a healthy rollout looks like.
	if verdict := a.Budgets.Verdict(v1.ReasonDrifted); verdict.Blocked && verdict.State != v1.StateBudgetExhausted {
		sentences = append(sentences, budget.Sentences([]budget.Verdict{verdict}))
	}
	return sentences
}

// NeedsWorkloads reports whether pods, PodDisruptionBudgets or events can tell why a pool is short of the goal.
func (g Goal) NeedsWorkloads(pool fleet.Pool) bool {
	isOwnVerdict := g.Kind == RolledOut && pool.Stale != ""
	return pool.Assessment.NeedsWorkloads && (g.Kind == RolledOut || pool.Tally.Disrupting > 0) && (isOwnVerdict || !g.isMet(pool))
}

// hold names the first hold that keeps a pool from the goal, or is empty. Only a rollout waits for nodes that are not picked.
func (g Goal) hold(pool fleet.Pool) string {
	if g.Kind == RolledOut && pool.State() == v1.RolloutStalled {
		return stall(pool)
	}
	for _, hold := range pool.Holds {
		if g.Kind == RolledOut || hold.Stage == v1.StageDraining {
			return fmt.Sprintf(" Held (%s): %s", hold.Kind, hold.Message)
		}
	}
	return ""
}

func stall(pool fleet.Pool) string {
	cause := pool.Rollout.LastStallCause
	text := " Stalled (" + cause + ")."
	if hold, isHeld := pool.HoldOf(cause); isHeld {
		text = " Stalled (" + cause + "): " + hold.Message
	} else if cause == "" {
		text = " Stalled: " + pool.RolledOut.Message
	}
	if pool.Stale != "" && pool.Stale != fleet.StaleNoCondition {
		text += " That is worked out from the live objects, since " + pool.Stale.Clause() + "."
	}
	return text
}
