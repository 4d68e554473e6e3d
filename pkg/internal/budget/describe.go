package budget

import (
	"fmt"
	"strings"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// Describe gives `budgets[1] (0, "0 9 * * mon-fri" for 8h)`.
func (b *Budget) Describe() string {
	if b.Schedule == nil {
		return fmt.Sprintf("%s (%.20s)", words.Index(b.Index), b.Nodes)
	}
	return fmt.Sprintf("%s (%.20s, %s)", words.Index(b.Index), b.Nodes, b.Timing())
}

// Timing gives "always" or `"0 9 * * mon-fri" for 8h`.
func (b *Budget) Timing() string {
	if b.Schedule == nil {
		return "always"
	}
	// Go clients store "8h" as "8h0m0s".
	duration := strings.Replace(strings.Replace(lo.FromPtr(b.Duration), "m0s", "m", 1), "h0m", "h", 1)
	return fmt.Sprintf("%.100q for %.20s", *b.Schedule, duration)
}

// DescribeLimit gives "frozen", "2 at a time" and so on: what the budgets permit, whoever is using it.
func DescribeLimit(status v1.ReasonStatus) string {
	switch status.State {
	case v1.StateDisabled:
		return "disabled"
	case v1.StateInvalidBudget:
		return "blocked"
	case v1.StateZeroBudget:
		return "frozen"
	case v1.StateUnlimited:
		return "unlimited"
	default:
		return fmt.Sprintf("%d at a time", *status.Limit)
	}
}
