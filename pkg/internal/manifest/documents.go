package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"

	"go.yaml.in/yaml/v3"
)

// Error is a problem at a line of a file.
type Error struct {
	File string
	Line int
	// Object names the object concerned, if that is known.
	Object string
	Cause  string
	// Placeholder is set if unrendered template syntax caused the problem.
	Placeholder Syntax
	IsPastLimit bool
	// Text is the document, if it could not be parsed.
	Text []byte
}

func (e *Error) Error() string {
	if e.Object == "" {
		return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
	}
	return fmt.Sprintf("%s:%d: %s: %s", e.File, e.Line, e.Object, e.Cause)
}

// Document is one that is within the limits.
type Document struct {
	Root *yaml.Node
	// ofPart gives the documents of its part as kubectl reads them, and index is its place among those.
	ofPart func() []any
	index  int
}

// Documents yields the root of each document that Parse does.
func (f File) Documents() iter.Seq2[*yaml.Node, *Error] {
	return func(yield func(*yaml.Node, *Error) bool) {
		for document, err := range f.Parse() {
			if !yield(document.Root, err) {
				return
			}
		}
	}
}

// Parse yields each YAML or JSON document, with lines counted from the start of the file. A document that does not
// parse or is past the limits yields an error, and the next follows.
func (f File) Parse() iter.Seq2[Document, *Error] {
	return func(yield func(Document, *Error) bool) {
		limits, documents := &limiter{}, 0
		for part := range f.Parts() {
			roots, err := part.parse()
			if documents += max(1, len(roots)); documents > maxDocuments {
				cause := fmt.Sprintf("more than the limit of %d documents", maxDocuments)
				yield(Document{}, &Error{File: f.Name, Line: part.linesBefore + 1, Cause: cause, IsPastLimit: true, Text: f.Text})
				return
			}
			for i := 0; err == nil && i < len(roots); i++ {
				err = limits.check(roots[i], part)
			}
			if err != nil {
				err.File, err.Object, err.Text = f.Name, part.objectName(), part.Text
				if limits.isExceeded() {
					// What follows goes unread too.
					err.Text = f.Text
				}
				if !yield(Document{}, err) || limits.isExceeded() {
					return
				}
				continue
			}
			ofPart := sync.OnceValue(func() []any { return part.decodeAsKubectl(len(roots)) })
			for i, root := range roots {
				if !yield(Document{root, ofPart, i}, nil) {
					return
				}
			}
		}
	}
}

// Part is the text from one "---" to the next. The parts of a file, joined, are the file.
type Part struct {
	// Separator is the "---" before Text. It includes the rest of its line, unless a document starts there.
	Separator, Text []byte
	linesBefore     int
}

// Parts splits the file without parsing it.
func (f File) Parts() iter.Seq[Part] {
	return func(yield func(Part) bool) {
		var part Part
		var start, end, lines int
		for line := range bytes.Lines(f.Text) {
			if rest, ok := bytes.CutPrefix(line, []byte("---")); ok && (len(rest) == 0 || rest[0] <= ' ') {
				if part.Text = f.Text[start:end]; !yield(part) {
					return
				}
				part = Part{Separator: line[:len("---")], linesBefore: lines}
				if IsBlankOrComment(rest) {
					part = Part{Separator: line, linesBefore: lines + 1}
				}
				start = end + len(part.Separator)
			}
			end, lines = end+len(line), lines+1
		}
		part.Text = f.Text[start:]
		yield(part)
	}
}

// IsBlankOrComment tells whether a line of YAML has no content.
func IsBlankOrComment(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) == 0 || line[0] == '#'
}

func (p Part) parse() ([]*yaml.Node, *Error) {
	if roots, isJSON := ParseJSON(p.Text); isJSON {
		return roots, nil
	}
	var roots []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(p.Text)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return roots, nil
		}
		if err != nil {
			return nil, p.parserError(err)
		}
		roots = append(roots, document.Content...)
	}
}
