// Package lint finds budgets that will not do what their author most likely meant.
package lint

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words/spelling"
)

// IgnoreAnnotation lists, on a NodePool, the codes not to report for it.
const IgnoreAnnotation = "disruption-status/lint-ignore"

// Code names a kind of finding.
type Code string

// The codes.
const (
	InvalidBudget          Code = "InvalidBudget"
	ScheduleNeverFires     Code = "ScheduleNeverFires"
	CountWraps             Code = "CountWraps"
	ZeroDuration           Code = "ZeroDuration"
	EmptyReasons           Code = "EmptyReasons"
	UnlimitedOutsideWindow Code = "UnlimitedOutsideWindow"
	NoBudget               Code = "NoBudget"
	AlwaysBlocked          Code = "AlwaysBlocked"
	ShadowedBudget         Code = "ShadowedBudget"
)

// Severity says how sure a finding is. Errors are never intentional; warnings may be; notes often are.
type Severity string

// The severities.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
	SeverityNote    Severity = "note"
)

var severities = map[Code]Severity{
	InvalidBudget:          SeverityError,
	ScheduleNeverFires:     SeverityError,
	CountWraps:             SeverityError,
	ZeroDuration:           SeverityError,
	EmptyReasons:           SeverityError,
	UnlimitedOutsideWindow: SeverityWarning,
	NoBudget:               SeverityWarning,
	AlwaysBlocked:          SeverityWarning,
	ShadowedBudget:         SeverityWarning,
}

// Finding is one thing wrong with one pool.
type Finding struct {
	NodePool string   `json:"nodePool"`
	Code     Code     `json:"code"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Fix      string   `json:"fix"`
	// BudgetIndex is null when no one budget is at fault.
	BudgetIndex *int32      `json:"budgetIndex"`
	Reasons     []v1.Reason `json:"reasons,omitempty"`
	Origin      string      `json:"origin,omitempty"`
}

// Report is the outcome for all pools.
type Report struct {
	Findings []Finding `json:"findings"`
	// NodePools counts the pools that were checked, and Ignored the findings that annotations accept.
	NodePools int `json:"nodePools"`
	Ignored   int `json:"ignored"`
	// Warnings are about the annotation, and fail nothing.
	Warnings []string `json:"warnings,omitempty"`
}

// Fails tells whether the findings should fail a pipeline. Notes do so only in strict mode.
func (r *Report) Fails(strict bool) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return strict || f.Severity != SeverityNote })
}

// Check looks at each pool's budgets from the given time on.
func Check(pools []sizing.Sized, now time.Time, zone *time.Location) *Report {
	report := &Report{Findings: []Finding{}, NodePools: len(pools)}
	for _, pool := range pools {
		ignored := report.ignoredCodes(pool)
		for _, finding := range findAll(pool, now, zone) {
			if slices.Contains(ignored, finding.Code) {
				report.Ignored++
				continue
			}
			finding.NodePool, finding.Origin = pool.Pool.Name, pool.Pool.Origin
			finding.Severity = severities[finding.Code]
			report.Findings = append(report.Findings, finding)
		}
	}
	return report
}

func findAll(pool sizing.Sized, now time.Time, zone *time.Location) []Finding {
	c := checker{Policy: pool.Policy, future: newFuture(pool.Policy.Budgets, now), zone: zone}
	findings := lo.FlatMap(c.Budgets, c.checkBudget)
	// An invalid budget blocks everything, so what the others would do together does not happen.
	if slices.ContainsFunc(findings, func(f Finding) bool { return f.Code == InvalidBudget }) {
		return findings
	}
	return slices.Concat(findings, c.checkReasons(), c.checkShadows())
}

func (r *Report) ignoredCodes(pool sizing.Sized) []Code {
	var ignored []Code
	codes := slices.Sorted(maps.Keys(severities))
	for _, word := range strings.FieldsFunc(pool.Pool.Annotations[IgnoreAnnotation], func(c rune) bool { return c == ',' || unicode.IsSpace(c) }) {
		if code, known := lo.Find(codes, func(c Code) bool { return strings.EqualFold(string(c), word) }); known {
			ignored = append(ignored, code)
		} else {
			r.Warnings = append(r.Warnings, fmt.Sprintf("NodePool %q: %s names no code %.50q; %s", pool.Pool.Name, IgnoreAnnotation, word, spelling.Advise(word, codes)))
		}
	}
	return ignored
}
