package lint

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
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
	StaticPoolAtLimit      Code = "StaticPoolAtLimit"
	TemplateDoNotDisrupt   Code = "TemplateDoNotDisrupt"
	WindowRestarts         Code = "WindowRestarts"
	DayFieldsCombined      Code = "DayFieldsCombined"
	ExpiryDuringFreeze     Code = "ExpiryDuringFreeze"
	GraceOutlastsWindow    Code = "GraceOutlastsWindow"
	UnknownField           Code = "UnknownField"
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
	StaticPoolAtLimit:      SeverityWarning,
	TemplateDoNotDisrupt:   SeverityWarning,
	WindowRestarts:         SeverityWarning,
	DayFieldsCombined:      SeverityWarning,
	ExpiryDuringFreeze:     SeverityNote,
	GraceOutlastsWindow:    SeverityNote,
	UnknownField:           SeverityNote,
}

// Ignores tells whether the pool's annotation accepts a code.
func Ignores(pool *snapshot.Pool, code Code) bool {
	return slices.ContainsFunc(ignoreList(pool), code.isSpelt)
}

func (c Code) isSpelt(word string) bool { return strings.EqualFold(string(c), word) }

func ignoreList(pool *snapshot.Pool) []string {
	return strings.FieldsFunc(pool.Annotations[IgnoreAnnotation], func(c rune) bool { return c == ',' || unicode.IsSpace(c) })
}

// checkIgnoreList warns of each word in the annotation that is no code.
func checkIgnoreList(pool *snapshot.Pool) (warnings []string) {
	codes := slices.Sorted(maps.Keys(severities))
	for _, word := range ignoreList(pool) {
		if !slices.ContainsFunc(codes, func(code Code) bool { return code.isSpelt(word) }) {
			advice := spelling.Advise(word, codes)
			warnings = append(warnings, fmt.Sprintf("NodePool %q: %s names no code %.50q; %s", pool.Name, IgnoreAnnotation, word, advice))
		}
	}
	return warnings
}
