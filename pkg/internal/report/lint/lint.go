// Package lint finds budgets that will not do what their author most likely meant.
package lint

import (
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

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
	// Origin is where the pool begins in its file, and Location the line that is at fault.
	Origin string `json:"origin,omitempty"`
	snapshot.Location
}

// Error is something that was refused.
type Error struct {
	Origin  string `json:"origin"`
	Message string `json:"message"`
	snapshot.Location
}

// Skip is a place that holds a pool, or a part of one, and was not checked.
type Skip struct {
	Origin string `json:"origin"`
	Why    string `json:"why"`
	snapshot.Location
	// Message and Command are the two parts of Why.
	Message string           `json:"-"`
	Command snapshot.Command `json:"-"`
}

// Report is the outcome for all pools.
type Report struct {
	Findings []Finding `json:"findings"`
	Errors   []Error   `json:"errors"`
	Skipped  []Skip    `json:"skipped"`
	// NodePools and Patches count what was checked, and Ignored the findings that annotations accept.
	NodePools int `json:"nodePools"`
	Patches   int `json:"patches"`
	Ignored   int `json:"ignored"`
	// Warnings are about the annotation, and fail nothing.
	Warnings []string `json:"warnings,omitempty"`
}

// Fails tells whether the findings should fail a pipeline. Notes and skips do so only in strict mode.
func (r *Report) Fails(strict bool) bool {
	return strict && len(r.Skipped) > 0 || slices.ContainsFunc(r.Findings, func(f Finding) bool {
		// A field that the cluster has accepted is no fault of the pool, and may be a default that nobody wrote.
		isOfNewerKarpenter := f.Code == UnknownField && f.Origin == ""
		return strict && !isOfNewerKarpenter || f.Severity != SeverityNote
	})
}

// AddProblems records what kept other pools from being checked.
func (r *Report) AddProblems(refused, skipped []snapshot.Problem) {
	for _, p := range refused {
		r.Errors = append(r.Errors, Error{Origin: p.Origin(), Message: p.Message, Location: p.Location})
	}
	for _, p := range skipped {
		r.Skipped = append(r.Skipped, Skip{Origin: p.Origin(), Why: p.Text(), Location: p.Location, Message: p.Message, Command: p.Command})
	}
}

// Check looks at each pool's budgets from the given time on.
func Check(pools []sizing.Sized, now time.Time, zone *time.Location) *Report {
	report := &Report{Findings: []Finding{}, Errors: []Error{}, Skipped: []Skip{}}
	for _, sized := range pools {
		pool := sized.Pool
		if isFragment(pool) {
			report.Patches++
		} else {
			report.NodePools++
		}
		report.Warnings = append(report.Warnings, checkIgnoreList(pool)...)
		for _, finding := range findAll(sized, now, zone) {
			if pool.Ignores(string(finding.Code)) {
				report.Ignored++
				continue
			}
			finding.NodePool, finding.Origin, finding.Severity = pool.Name, pool.Origin, severities[finding.Code]
			finding.Location = locate(finding, pool.File)
			report.Findings = append(report.Findings, finding)
		}
	}
	return report
}

func findAll(sized sizing.Sized, now time.Time, zone *time.Location) []Finding {
	c := checker{Policy: sized.Policy, future: newFuture(sized.Policy.Budgets, now), now: now, zone: zone}
	findings := slices.Concat(lo.FlatMap(c.Budgets, c.checkBudget), lo.FlatMap(c.Budgets, c.checkSchedule), checkSettings(c.Spec))
	// What the budgets do together depends on settings that a patch leaves out, and does not happen
	// at all while an invalid budget blocks everything.
	if !isFragment(sized.Pool) && !slices.ContainsFunc(findings, func(f Finding) bool { return f.Code == InvalidBudget }) {
		findings = slices.Concat(findings, c.checkReasons(), c.checkShadows(), c.checkLifetime())
	}
	return slices.Concat(findings, checkProgressDeadline(sized.Pool), checkMaxFailing(sized.Pool),
		checkMaxLifetime(sized.Pool), checkUnknownFields(sized.Pool))
}

func isFragment(pool *snapshot.Pool) bool { return pool.File != nil && pool.File.Fragment }

func locate(finding Finding, file *snapshot.PoolFile) snapshot.Location {
	switch {
	case file == nil || finding.File != "":
		return finding.Location
	case finding.BudgetIndex != nil && file.Budgets != nil:
		return file.Budgets[*finding.BudgetIndex]
	default:
		return file.Location
	}
}
