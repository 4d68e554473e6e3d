package snapshot

import (
	"slices"
	"strings"
)

const (
	// AnnotationLintIgnore lists, on a NodePool, the codes that lint is not to report for it.
	AnnotationLintIgnore = "disruption-status/lint-ignore"
	// CodeUnknownField is the one code that also bears on how a file is read.
	CodeUnknownField = "UnknownField"
)

// IgnoredCodes are the words of that annotation.
func (p *Pool) IgnoredCodes() []string {
	return strings.Fields(strings.ReplaceAll(p.Annotations[AnnotationLintIgnore], ",", " "))
}

// Ignores tells whether the annotation has a code, in any letter case.
func (p *Pool) Ignores(code string) bool {
	return slices.ContainsFunc(p.IgnoredCodes(), func(word string) bool { return strings.EqualFold(word, code) })
}
