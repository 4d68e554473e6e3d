package lint

import (
	"fmt"
	"strings"
	"time"

	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// checker holds what the checks of one pool share.
type checker struct {
	*budget.Policy
	future future
	now    time.Time
	zone   *time.Location
}

// checkBudget finds what is wrong with a budget whatever the others say.
func (c checker) checkBudget(b *budget.Budget, _ int) []Finding {
	var findings []Finding
	add := func(code Code, message, fix string) {
		findings = append(findings, Finding{Code: code, Message: words.Index(b.Index) + message, Fix: fix, BudgetIndex: &b.Index})
	}
	if b.Err != nil {
		add(InvalidBudget, fmt.Sprintf(" is invalid: %s. The cluster accepts it, but Karpenter then disrupts nothing in this pool, "+
			"for any reason, %s.", b.Err, c.during(b)), mend(b))
		return findings
	}
	if b.NeverFires {
		add(ScheduleNeverFires, fmt.Sprintf(" has the schedule %.100q, which never fires. "+
			"Karpenter takes such a budget to be active at all times.", *b.Schedule),
			"Name a date that exists, or remove schedule and duration if the budget should always apply.")
	}
	if b.Wraps {
		add(CountWraps, fmt.Sprintf(" has nodes: %q, which overflows 32 bits. "+
			"Karpenter will allow %d at a time %s, and log an error at each check.", b.Nodes, b.Limit(1), c.during(b)),
			`For no limit, write nodes: "100%".`)
	}
	if !canBeActive(b) {
		add(ZeroDuration, " has a duration of zero, so it is never active and limits nothing.",
			`Set duration to the length of the window, such as "8h".`)
	}
	if b.Reasons != nil && len(b.Reasons) == 0 {
		add(EmptyReasons, " has an empty list of reasons, so it covers no reason and never limits anything.",
			"Remove the reasons field to cover every reason, or list some.")
	}
	return findings
}

func canBeActive(b *budget.Budget) bool {
	return b.Always || b.Window != nil
}

func (c checker) during(b *budget.Budget) string {
	if b.Always {
		return "at all times"
	}
	if at, found := c.future.first(b, nil); found {
		return "whenever the budget is active (next: " + words.Moment(at, c.zone) + ")"
	}
	return "if the budget is ever active"
}

// mend knows the usual ways in which a schedule that other crons accept fails in Karpenter's.
func mend(b *budget.Budget) string {
	switch {
	case budget.NewBudget(snapshot.Budget{Nodes: b.Nodes}).Err != nil:
		return `Use a smaller count; for no limit, write nodes: "100%".`
	case b.Schedule == nil || budget.IsValidSchedule(*b.Schedule):
		return "Use a shorter duration, or remove schedule and duration if the budget should always apply."
	case strings.Contains(*b.Schedule, "TZ="):
		return "Schedules are always UTC. Remove the time zone and convert the hours, which the window command can do."
	}
	const weekdays = "Weekdays run from sun (0) to sat (6), and a range cannot wrap around"
	if mended := b.MendedSchedule(); mended != "" {
		return fmt.Sprintf("%s. Write %.100q.", weekdays, mended)
	}
	return "Use five fields: minute (0-59), hour (0-23), day (1-31), month (1-12) and weekday. " + weekdays + "."
}
