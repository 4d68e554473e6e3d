// Package goal tells whether pools are frozen, allowed or rolled out, and have stayed so for long enough.
package goal

import (
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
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
}

func (g Goal) String() string {
	if g.Reason == "" {
		return string(g.Kind)
	}
	return string(g.Kind) + "=" + string(g.Reason)
}

// obstacle says what keeps a pool from the goal, or is empty.
func (g Goal) obstacle(a *evaluate.Assessment) string {
	verdicts := lo.Filter(a.Budgets.Verdicts, func(v budget.Verdict, _ int) bool {
		return v.State != v1.StateDisabled && (g.Reason == "" || g.Reason == v.Reason)
	})
	var parts []string
	switch g.Kind {
	case Allowed:
		return budget.Sentences(lo.Filter(verdicts, func(v budget.Verdict, _ int) bool { return v.Blocked }))
	case Frozen:
		if open := lo.Filter(verdicts, func(v budget.Verdict, _ int) bool { return v.State != v1.StateZeroBudget }); len(open) > 0 {
			parts = append(parts, "Not frozen. "+budget.Sentences(open))
		}
	case RolledOut:
		parts = unfinished(a)
	}
	if n := a.Tally.Disrupting; n > 0 {
		parts = append(parts, fmt.Sprintf("%s %s disrupting.", words.Count(n, "node"), words.Is(n)))
	}
	return strings.Join(parts, " ")
}

// unfinished says what is left of a rollout. It does not wait for Karpenter to mark the nodes that an edit outdates.
func unfinished(a *evaluate.Assessment) (sentences []string) {
	if condition := a.RolledOut(); condition.Reason == v1.ConditionReasonAwaitingKarpenter {
		return []string{condition.Message}
	}
	if n := a.Tally.Drifted; n > 0 {
		sentences = append(sentences, fmt.Sprintf("%d of %s %s drifted.", n, words.Count(a.Tally.Nodes, "node"), words.Is(n)))
	}
	if n := lo.CountBy(a.Outdated, func(o drift.Outdated) bool { return o.Counted && !o.Claim.Drifted }); n > 0 {
		sentences = append(sentences, fmt.Sprintf("%s %s not marked Drifted yet.", words.Count(n, "outdated node"), words.Is(n)))
	}
	if n := lo.CountBy(a.Outdated, func(o drift.Outdated) bool { return !o.Counted }); n > 0 {
		sentences = append(sentences, fmt.Sprintf("%s %s starting or terminating.", words.Count(n, "outdated node"), words.Is(n)))
	}
	// A budget in use is what a healthy rollout looks like.
	if verdict := a.Budgets.Verdict(v1.ReasonDrifted); len(sentences) > 0 && verdict.Blocked && verdict.State != v1.StateBudgetExhausted {
		sentences = append(sentences, budget.Sentences([]budget.Verdict{verdict}))
	}
	return sentences
}

// NeedsWorkloads reports whether pods, PodDisruptionBudgets or events can tell why a pool is short of the goal.
func (g Goal) NeedsWorkloads(a *evaluate.Assessment) bool {
	return a.NeedsWorkloads && (g.Kind == RolledOut || a.Tally.Disrupting > 0) && g.obstacle(a) != ""
}

// hold names the first hold that keeps a pool from the goal, or is empty. Only a rollout waits for nodes that are not picked.
func (g Goal) hold(pool fleet.Pool) string {
	label := "Held"
	if line := pool.Line(); g.Kind == RolledOut && line.State == v1.RolloutStalled {
		if label = "Stalled"; len(pool.Holds) == 0 || line.Cause != string(pool.Holds[0].Kind) {
			return " Stalled (" + line.Cause + ")."
		}
	}
	for _, hold := range pool.Holds {
		if g.Kind == RolledOut || hold.Stage == v1.StageDraining {
			return fmt.Sprintf(" %s (%s): %s", label, hold.Kind, hold.Message)
		}
	}
	return ""
}
