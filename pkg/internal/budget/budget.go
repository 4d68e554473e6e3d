package budget

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/robfig/cron/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget/calendar"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// Budget is one entry of spec.disruption.budgets, parsed once. Karpenter's own type does its arithmetic.
type Budget struct {
	snapshot.Budget
	Index int32
	// Err says what does not parse. While such a budget is active, Karpenter allows nothing at all.
	Err error
	// Window is when the budget is active. If it is nil, Always gives the answer for all times.
	Window *calendar.Window
	Always bool
	// NeverFires marks a schedule without any hit, which Karpenter takes to be always active.
	NeverFires bool
	// Wraps marks a count that does not fit in 32 bits, which Karpenter cuts to its low bits.
	Wraps bool

	size, timing karpv1.Budget
}

// NewBudget parses a budget that belongs to no pool, to ask what it would do.
func NewBudget(spec snapshot.Budget) *Budget { return parseBudget(0, spec) }

func parseBudget(index int, spec snapshot.Budget) *Budget {
	b := &Budget{Budget: spec, Index: int32(index)}
	// Karpenter reads the timing at all times, but the size only while the budget is active.
	if b.Err = b.parseTiming(); b.Err != nil {
		b.Always = true
		return b
	}
	b.Err = b.parseSize()
	return b
}

func (b *Budget) parseTiming() error {
	if b.Schedule == nil && b.Duration == nil {
		b.Always = true
		return nil
	}
	duration, err := time.ParseDuration(ptr.Deref(b.Duration, "0s"))
	if err != nil {
		return fmt.Errorf("duration %s does not parse", words.Quote(*b.Duration))
	}
	text := ptr.Deref(b.Schedule, "")
	schedule, err := cron.ParseStandard("TZ=UTC " + text)
	if err != nil {
		return fmt.Errorf("schedule %s does not parse: %s", words.Quote(text), words.Plain(err.Error()))
	}
	b.timing = karpv1.Budget{Schedule: b.Schedule, Duration: &metav1.Duration{Duration: duration}}

	fields, isCron := schedule.(*cron.SpecSchedule)
	if !isCron {
		// "@every" has no fixed hits, so its answer is the same at any time.
		b.Always = b.askKarpenter(time.Unix(0, 0))
		return nil
	}
	window, fires := calendar.NewWindow(fields, duration)
	switch {
	case !fires:
		// Karpenter would search five years, at worst minute by minute, to give this answer.
		b.NeverFires, b.Always = true, true
	case duration > 0:
		b.Window = window
	}
	return nil
}

func (b *Budget) parseSize() error {
	b.size.Nodes = b.Nodes
	// Karpenter wraps the same way, but logs a stack trace each time.
	if count, err := strconv.Atoi(b.Nodes); err == nil && count != int(int32(count)) {
		b.Wraps, b.size.Nodes = true, strconv.Itoa(int(int32(count)))
	}
	if _, err := b.size.GetAllowedDisruptions(nil, 1); err != nil {
		return errors.New("nodes " + words.Quote(b.Nodes) + " is neither a count that Karpenter can read nor a percentage")
	}
	return nil
}

// Limit is how many of so many nodes the budget allows at a time while it is active.
func (b *Budget) Limit(nodes int32) int32 {
	if b.Err != nil {
		return 0
	}
	limit, _ := b.size.GetAllowedDisruptions(nil, int(nodes))
	return int32(max(0, limit))
}

// IsZero reports whether the budget allows nothing at any pool size. Percentages round up, so one
// node is enough to tell.
func (b *Budget) IsZero() bool {
	return b.Limit(1) == 0
}

// Covers reports whether the budget applies to the reason.
func (b *Budget) Covers(reason v1.Reason) bool {
	return b.Reasons == nil || slices.Contains(b.Reasons, reason)
}

// ActiveAt reports whether the budget is in force at the given time.
func (b *Budget) ActiveAt(at time.Time) bool {
	if b.Window == nil {
		return b.Always
	}
	return b.askKarpenter(at)
}

func (b *Budget) askKarpenter(at time.Time) bool {
	active, _ := b.timing.IsActive(stoppedClock{at: at})
	return active
}

type stoppedClock struct {
	clock.RealClock
	at time.Time
}

func (c stoppedClock) Now() time.Time { return c.at }
