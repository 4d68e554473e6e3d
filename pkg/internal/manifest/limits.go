package manifest

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

const (
	// MaxDepth bounds nesting. The schemas of large CRDs reach about 40 levels.
	MaxDepth = 100
	// maxDocuments bounds one file. The largest charts render a few thousand.
	maxDocuments = 50_000
	// maxAliased bounds the values that a file's aliases stand for, which can double with every line.
	maxAliased = 1_000_000
	// maxAliasedBytes bounds their text, since one value can be long.
	maxAliasedBytes = MaxBytes
)

var (
	tooDeep    = fmt.Sprintf("nested deeper than the limit of %d levels", MaxDepth)
	tooAliased = fmt.Sprintf("aliases expand to more than the limit of %d values", maxAliased)
	tooLong    = fmt.Sprintf("aliases expand to more than the limit of %d MiB", maxAliasedBytes>>20)
)

// limiter enforces the limits on the documents of one file.
type limiter struct {
	aliased, aliasedBytes int
}

func (l *limiter) isExceeded() bool {
	return l.aliased > maxAliased || l.aliasedBytes > maxAliasedBytes
}

// check also moves the document's lines to where it stands in its file.
func (l *limiter) check(root *yaml.Node, part Part) *Error {
	var visit func(node *yaml.Node, depth int, aliased bool) *Error
	visit = func(node *yaml.Node, depth int, aliased bool) *Error {
		if aliased {
			l.aliased++
			l.aliasedBytes += textLength(node)
		} else {
			node.Line += part.linesBefore
		}
		switch {
		case depth > MaxDepth:
			return &Error{Line: node.Line, Cause: tooDeep, IsPastLimit: true}
		case l.aliased > maxAliased:
			return &Error{Line: node.Line, Cause: tooAliased, IsPastLimit: true}
		case l.aliasedBytes > maxAliasedBytes:
			return &Error{Line: node.Line, Cause: tooLong, IsPastLimit: true}
		case node.Kind == yaml.AliasNode:
			return visit(node.Alias, depth, true)
		}
		for _, child := range node.Content {
			if err := visit(child, depth+1, aliased); err != nil {
				return err
			}
		}
		return nil
	}
	return visit(root, 1, false)
}

// textLength includes the tag and the comments, which a copy of the node is written with.
func textLength(node *yaml.Node) int {
	return len(node.Value) + len(node.Tag) + len(node.HeadComment) + len(node.LineComment) + len(node.FootComment)
}
