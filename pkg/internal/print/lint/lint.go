// Package lint finds budgets that will not do what their author most likely meant. It imports the
// budget model and the shared packages of print.
package lint

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest/spelling"
	"github.com/disruptionstatus/disruption-status/pkg/internal/print/terminal"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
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

// Nobody can mean the first, and somebody may mean the second.
var (
	errorCodes   = []Code{InvalidBudget, ScheduleNeverFires, CountWraps, ZeroDuration, EmptyReasons}
	warningCodes = []Code{UnlimitedOutsideWindow, NoBudget, AlwaysBlocked, ShadowedBudget}
	codes        = slices.Concat(errorCodes, warningCodes)
)

// Finding is one thing wrong with one pool.
type Finding struct {
	NodePool string `json:"nodePool"`
	Code     Code   `json:"code"`
	Severity string `json:"severity"`
	Message  string `json:"message"`
	Fix      string `json:"fix"`
	// BudgetIndex is null when no one budget is at fault.
	BudgetIndex *int32      `json:"budgetIndex"`
	Reasons     []v1.Reason `json:"reasons,omitempty"`
	Origin      string      `json:"origin,omitempty"`
}

// Report is the outcome for all pools.
type Report struct {
	Findings []Finding `json:"findings"`
	// Warnings are about the annotation, and fail nothing.
	Warnings []string `json:"-"`

	pools, ignored int
}

// Check looks at each pool's budgets from the given time on.
func Check(pools []sizing.Sized, now time.Time, zone *time.Location) *Report {
	report := &Report{Findings: []Finding{}, pools: len(pools)}
	for _, pool := range pools {
		ignored := report.ignoredCodes(pool)
		for _, finding := range findAll(pool, now, zone) {
			if slices.Contains(ignored, finding.Code) {
				report.ignored++
				continue
			}
			finding.NodePool, finding.Origin = pool.Pool.Name, pool.Pool.Origin
			finding.Severity = lo.Ternary(slices.Contains(errorCodes, finding.Code), "error", "warning")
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
	for _, word := range strings.FieldsFunc(pool.Pool.Annotations[IgnoreAnnotation], func(c rune) bool { return c == ',' || unicode.IsSpace(c) }) {
		if code, known := lo.Find(codes, func(c Code) bool { return strings.EqualFold(string(c), word) }); known {
			ignored = append(ignored, code)
		} else {
			r.Warnings = append(r.Warnings, fmt.Sprintf("NodePool %q: %s names no code %.50q; %s", pool.Pool.Name, IgnoreAnnotation, word, spelling.Advise(word, codes)))
		}
	}
	return ignored
}

// Print writes the findings for people.
func (r *Report) Print(page *terminal.Page) {
	for _, f := range r.Findings {
		page.Spans(
			terminal.Span{Color: terminal.Bold, Text: lo.Ternary(f.Origin == "", "", f.Origin+": ") + f.NodePool + ": "},
			terminal.Span{Color: lo.Ternary(f.Severity == "error", terminal.Red, terminal.Yellow), Text: f.Severity + ": " + string(f.Code)},
		)
		page.Prose("  ", f.Message)
		page.Prose("  Fix: ", f.Fix)
		page.Blank()
	}
	found := lo.Ternary(len(r.Findings) == 0, "No findings", words.Count(len(r.Findings), "finding"))
	page.Line(terminal.Plain, found+" in "+words.Count(r.pools, "NodePool")+lo.Ternary(r.ignored == 0, ".", fmt.Sprintf("; %d ignored by annotation.", r.ignored)))
}
