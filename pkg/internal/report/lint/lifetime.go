package lint

import (
	"fmt"
	"time"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget/calendar"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// surveyDays holds one whole turn of a yearly schedule, wherever in the year it begins.
const surveyDays = 2 * 366

// checkLifetime finds the settings that take nodes during a freeze. It looks at the freezes of Drifted,
// since those are the ones by which users keep nodes from being replaced.
func (c checker) checkLifetime() (findings []Finding) {
	zeros := lo.Filter(c.covering(v1.ReasonDrifted), func(b *budget.Budget, _ int) bool { return b.IsZero() })
	if len(zeros) == 0 || lo.SomeBy(zeros, func(b *budget.Budget) bool { return b.Always }) {
		return nil
	}
	freeze, window := longestStretches(zeros, c.now)
	lifetime := c.Spec.Template.Lifetime
	lifetime.TerminationGracePeriod = c.Spec.Template.GracePeriod()
	expiryFix := "If no node may go during the freeze, set expireAfter: Never and let drift replace nodes. " +
		"A longer time only makes it rarer."
	if karpenter.IsAutoMode(c.Spec.Template.Provider) {
		expiryFix = "EKS Auto Mode lets no node live for over 21 days. Shorten the freeze, or see that the workloads " +
			"can bear the loss of a node during it."
	}
	if expiry, err := time.ParseDuration(lifetime.ExpireAfter); err == nil && expiry < freeze.length {
		findings = append(findings, Finding{
			Code: ExpiryDuringFreeze,
			Message: fmt.Sprintf("expireAfter (%s) is shorter than the freeze of %s from %s. Expiry ignores budgets, so every node "+
				"will expire during that freeze.", lifetime.ExpireAfter, words.Span(freeze.length), words.Moment(freeze.start, c.zone)),
			Fix: expiryFix,
		})
	}
	if grace, err := time.ParseDuration(lifetime.TerminationGracePeriod); err == nil && window.length > 0 && grace > window.length {
		findings = append(findings, Finding{
			Code: GraceOutlastsWindow,
			Message: fmt.Sprintf("terminationGracePeriod (%s) is longer than the longest window in which a drain can start (%s). A drain "+
				"that is held goes on after the window closes, and its pods can be deleted by force during the freeze.",
				lifetime.TerminationGracePeriod, words.Span(window.length)),
			Fix: "If no pod may go during the freeze, shorten terminationGracePeriod, and close the window that much earlier.",
		})
	}
	return findings
}

// checkMaxLifetime looks only at a whole pool from a file, since one in a cluster has been accepted.
func checkMaxLifetime(pool *snapshot.Pool) []Finding {
	template := pool.Spec.Template
	if pool.File == nil || isFragment(pool) || !karpenter.IsAutoMode(template.Provider) {
		return nil
	}
	// A placeholder counts as zero.
	expiry, _ := time.ParseDuration(template.ExpireAfter)
	grace, _ := time.ParseDuration(template.TerminationGracePeriod)
	if template.ExpireAfter != karpv1.Never && expiry <= karpenter.AutoModeMaxLifetime-grace {
		return nil
	}
	setting := "expireAfter (" + words.Plain(template.ExpireAfter) + ")"
	if grace > 0 {
		setting += " with terminationGracePeriod (" + words.Plain(template.TerminationGracePeriod) + ")"
	}
	return []Finding{{
		Code:    LifetimeTooLong,
		Message: setting + " lets a node live for over 21 days, so EKS Auto Mode will refuse this pool.",
		Fix: "Keep the sum of expireAfter and terminationGracePeriod within 504h. " +
			"If you leave them out, nodes get 336h and 24h.",
	}}
}

type stretch struct {
	start  time.Time
	length time.Duration
}

// longestStretches returns the longest coming time in which one of the budgets is active, and in which none
// is. A stretch that reaches past the survey is left out, since its length is unknown.
func longestStretches(budgets []*budget.Budget, now time.Time) (active, inactive stretch) {
	midnight := now.UTC().Truncate(calendar.Day)
	cursors := lo.Map(budgets, func(b *budget.Budget, _ int) calendar.Cursor { return b.Window.From(midnight) })
	var wasFree bool
	var start time.Time
	for day := range surveyDays {
		free := calendar.Between(0, calendar.MinutesPerDay)
		for i := range cursors {
			free.Take(new(cursors[i].Next()))
		}
		if day == 0 {
			wasFree = free.Has(0)
		}
		for minute := range calendar.MinutesPerDay {
			if free.Has(minute) == wasFree {
				continue
			}
			at := midnight.Add(time.Duration(day*calendar.MinutesPerDay+minute) * time.Minute)
			longest := &active
			if wasFree {
				longest = &inactive
			}
			if !start.IsZero() && at.After(now) && at.Sub(start) > longest.length {
				*longest = stretch{start: start, length: at.Sub(start)}
			}
			start, wasFree = at, !wasFree
		}
	}
	return active, inactive
}
