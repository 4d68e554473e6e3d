package lint

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/spelling"
)

// Code names a kind of finding.
type Code string

// The codes.
const (
	InvalidBudget           Code = "InvalidBudget"
	ScheduleNeverFires      Code = "ScheduleNeverFires"
	CountWraps              Code = "CountWraps"
	ZeroDuration            Code = "ZeroDuration"
	EmptyReasons            Code = "EmptyReasons"
	InvalidMaxFailing       Code = "InvalidMaxFailing"
	InvalidProgressDeadline Code = "InvalidProgressDeadline"
	LifetimeTooLong         Code = "LifetimeTooLong"
	UnlimitedOutsideWindow  Code = "UnlimitedOutsideWindow"
	NoBudget                Code = "NoBudget"
	AlwaysBlocked           Code = "AlwaysBlocked"
	ShadowedBudget          Code = "ShadowedBudget"
	StaticPoolAtLimit       Code = "StaticPoolAtLimit"
	TemplateDoNotDisrupt    Code = "TemplateDoNotDisrupt"
	WindowRestarts          Code = "WindowRestarts"
	DayFieldsCombined       Code = "DayFieldsCombined"
	ExpiryDuringFreeze      Code = "ExpiryDuringFreeze"
	GraceOutlastsWindow     Code = "GraceOutlastsWindow"
	UnknownField            Code = snapshot.CodeUnknownField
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
	InvalidBudget:           SeverityError,
	ScheduleNeverFires:      SeverityError,
	CountWraps:              SeverityError,
	ZeroDuration:            SeverityError,
	EmptyReasons:            SeverityError,
	InvalidMaxFailing:       SeverityError,
	InvalidProgressDeadline: SeverityError,
	LifetimeTooLong:         SeverityError,
	UnlimitedOutsideWindow:  SeverityWarning,
	NoBudget:                SeverityWarning,
	AlwaysBlocked:           SeverityWarning,
	ShadowedBudget:          SeverityWarning,
	StaticPoolAtLimit:       SeverityWarning,
	TemplateDoNotDisrupt:    SeverityWarning,
	WindowRestarts:          SeverityWarning,
	DayFieldsCombined:       SeverityWarning,
	ExpiryDuringFreeze:      SeverityNote,
	GraceOutlastsWindow:     SeverityNote,
	UnknownField:            SeverityNote,
}

// checkIgnoreList warns of each word in the annotation that is no code.
func checkIgnoreList(pool *snapshot.Pool) (warnings []string) {
	codes := slices.Sorted(maps.Keys(severities))
	for _, word := range pool.IgnoredCodes() {
		if !slices.ContainsFunc(codes, func(code Code) bool { return strings.EqualFold(string(code), word) }) {
			warnings = append(warnings, fmt.Sprintf("NodePool %q: %s names no code %.50q; %s",
				pool.Name, snapshot.AnnotationLintIgnore, word, spelling.Advise(word, codes)))
		}
	}
	return warnings
}
