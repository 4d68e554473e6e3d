package controller

import (
	"time"

	"github.com/samber/lo"
	"k8s.io/utils/clock"

	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
)

// DefaultInterval is the time between passes unless WithInterval says otherwise.
const DefaultInterval = 10 * time.Second

// DefaultProgressDeadline is the progress deadline unless WithProgressDeadline says otherwise.
const DefaultProgressDeadline = evaluate.DefaultProgressDeadline

// The defaults of WithHistory.
const (
	DefaultHistoryRetention = 7 * 24 * time.Hour
	DefaultHistoryLimit     = 5000
)

const minInterval = time.Second

// Option changes a default of New.
type Option func(*Controller)

// WithInterval sets the time between passes, which must be one second or more.
func WithInterval(interval time.Duration) Option {
	return func(c *Controller) { c.options.Interval = interval }
}

// WithExtendCRD says whether to add the field and the columns to the NodePool CRD. The default is true.
func WithExtendCRD(extend bool) Option {
	return func(c *Controller) { c.options.ExtendCRD = extend }
}

// WithCompactColumns says whether to leave all columns but ROLLOUT to -o wide. The default is false.
func WithCompactColumns(compact bool) Option {
	return func(c *Controller) { c.options.Columns = lo.Ternary(compact, extension.Compact, extension.Full) }
}

// WithBudgetedRepair says whether to report the reason Unhealthy. That is right if Karpenter is 1.15
// or later, with the NodeRepair gate and without --legacy-node-repair. The default is false.
func WithBudgetedRepair(budgeted bool) Option {
	return func(c *Controller) { c.options.BudgetedRepair = budgeted }
}

// WithProgressDeadline sets how long a rollout may go without replacing a node before it is Stalled. The default
// is 30 minutes, and 0 means no deadline. A NodePool's annotation overrides it.
func WithProgressDeadline(deadline time.Duration) Option {
	return func(c *Controller) { c.options.ProgressDeadline = deadline }
}

// WithHistory sets for how long DisruptionRecords are kept, and how many at most. A retention of 0 stops the
// recording, and deletes nothing.
func WithHistory(retention time.Duration, limit int) Option {
	return func(c *Controller) { c.options.HistoryRetention, c.options.HistoryLimit = retention, limit }
}

// WithClock sets the clock that schedules and deadlines are read against. The default is the machine's.
func WithClock(clock clock.Clock) Option {
	return func(c *Controller) { c.options.Clock = clock }
}
