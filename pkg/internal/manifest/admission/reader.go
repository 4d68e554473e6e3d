package admission

import (
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// maxErrors bounds what is listed for one file.
const maxErrors = 100

// reader collects the contents of one file. Its methods take a nil node for an absent field.
type reader struct {
	Contents
	current
	file     manifest.File
	proposes bool
}

// current is about the object that is being read.
type current struct {
	// label is what messages call it.
	label  string
	source *snapshot.PoolFile
	// isLost is set once it has been refused or skipped.
	isLost               bool
	acceptsUnknownFields bool
}

func (r *reader) locate(line int) snapshot.Location {
	if r.file.Rendered {
		line = 0
	}
	return snapshot.Location{File: r.file.Name, Line: line}
}

func (r *reader) problem(line int, message string) snapshot.Problem {
	if r.label != "" {
		message = r.label + ": " + message
	}
	return snapshot.Problem{Location: r.locate(line), Message: message}
}

func (r *reader) refuse(at *yaml.Node, format string, args ...any) {
	r.refuseLine(at.Line, fmt.Sprintf(format, args...))
}

func (r *reader) refuseLine(line int, message string) {
	r.isLost = true
	if len(r.Errors) < maxErrors {
		r.Errors = append(r.Errors, r.problem(line, message))
	} else if len(r.Errors) == maxErrors {
		r.Errors = append(r.Errors, r.problem(line, fmt.Sprintf("errors past the first %d of this file are not listed", maxErrors)))
	}
}

// skip reports a part that cannot be checked.
func (r *reader) skip(line int, why advice) {
	problem := r.problem(line, why.text)
	problem.Command = why.command
	r.Skipped = append(r.Skipped, problem)
}

// skipPool gives up the whole pool, for the first cause alone.
func (r *reader) skipPool(line int, why advice) {
	if !r.isLost {
		r.skip(line, why)
	}
	r.isLost, r.Incomplete = true, !r.file.Found || r.proposes
}

// skipIfPlaceholder is for a field without which the rest of the pool can still be checked.
func (r *reader) skipIfPlaceholder(node *yaml.Node, path string) bool {
	if node == nil || manifest.PlaceholderIn(node.Value) == "" {
		return false
	}
	r.skip(node.Line, unrendered(path, manifest.PlaceholderIn(node.Value), r.file))
	return true
}

func (r *reader) is(node *yaml.Node, path string, kind yaml.Kind, name string) bool {
	switch {
	case node == nil:
	case manifest.PlaceholderIn(node.Value) != "":
		r.skipPool(node.Line, unrendered(path, manifest.PlaceholderIn(node.Value), r.file))
	case node.Kind != kind || node.ShortTag() == "!!null":
		r.refuse(node, "%s must be %s", path, name)
	default:
		return true
	}
	return false
}

// text returns a string that keeps the rule, or nil.
func (r *reader) text(node *yaml.Node, path string, check rule) *string {
	if !r.is(node, path, yaml.ScalarNode, "a string") {
		return nil
	}
	switch fix := check(node.Value); {
	case fix != "":
		r.refuse(node, "%s: the cluster would refuse %s; %s", path, quote(node.Value), fix)
	case node.ShortTag() != "!!str":
		r.refuse(node, "%s: the cluster would refuse an unquoted number; write it as a string, %s", path, quote(node.Value))
	default:
		return &node.Value
	}
	return nil
}

func (r *reader) list(node *yaml.Node, path string) []*yaml.Node {
	if !r.is(node, path, yaml.SequenceNode, `a list, with "- " before each entry`) {
		return nil
	}
	if len(node.Content) > snapshot.MaxBudgets {
		r.refuse(node, "%s has %d entries; the cluster would refuse more than %d", path, len(node.Content), snapshot.MaxBudgets)
		return nil
	}
	return manifest.Items(node)
}

func quote(text string) string {
	return fmt.Sprintf("%.253q", text)
}
