// Package goal tells whether pools are frozen, allowed or rolled out, and have stayed so for long enough.
package goal

import (
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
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
	return string(g.Kind) + lo.Ternary(g.Reason == "", "", "="+string(g.Reason))
}

// obstacle says what keeps a pool from the goal, or is empty.
func (g Goal) obstacle(result *budget.Result) string {
	verdicts := lo.Filter(result.Verdicts, func(v budget.Verdict, _ int) bool {
		return v.State != v1.StateDisabled && (g.Reason == "" || g.Reason == v.Reason)
	})
	status := result.Status
	var parts []string
	switch g.Kind {
	case Allowed:
		return budget.Sentences(lo.Filter(verdicts, func(v budget.Verdict, _ int) bool { return v.Blocked }))
	case Frozen:
		if open := lo.Filter(verdicts, func(v budget.Verdict, _ int) bool { return v.State != v1.StateZeroBudget }); len(open) > 0 {
			parts = append(parts, "Not frozen. "+budget.Sentences(open))
		}
	case RolledOut:
		if status.Drifted > 0 {
			parts = append(parts, fmt.Sprintf("%d of %s %s drifted.", status.Drifted, words.Count(status.Nodes, "node"), words.Is(status.Drifted)))
			// The first verdict is Drifted's. A budget in use is what a healthy rollout looks like.
			if drift := verdicts[0]; drift.Blocked && drift.State != v1.StateBudgetExhausted {
				parts = append(parts, budget.Sentences(verdicts[:1]))
			}
		}
	}
	if status.Disrupting > 0 {
		parts = append(parts, fmt.Sprintf("%s %s disrupting.", words.Count(status.Disrupting, "node"), words.Is(status.Disrupting)))
	}
	return strings.Join(parts, " ")
}
