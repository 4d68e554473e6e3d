package rewrite

import (
	"bytes"
	"slices"

	"github.com/samber/lo"
	"go.yaml.in/yaml/v3"

	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
)

// splicer copies the lines of a document, and puts each added entry above the entry that follows it.
type splicer struct {
	style  listStyle
	lines  [][]byte
	copied int
	// pending holds added entries until it is known which line follows them.
	pending, out []byte
}

// splice assumes block style, so the caller must check the result.
func splice(text []byte, document *yaml.Node, style listStyle) []byte {
	s := &splicer{style: style, lines: slices.Collect(bytes.Lines(text))}
	s.visit(document)
	s.insertAbove(len(s.lines))
	return slices.Concat(s.out, slices.Concat(s.lines[s.copied:]...))
}

func (s *splicer) visit(node *yaml.Node) {
	nodesPerEntry := 1
	if node.Kind == yaml.MappingNode {
		nodesPerEntry = 2
	}
	for entry := range slices.Chunk(node.Content, nodesPerEntry) {
		if entry[0].Line != added {
			s.insertAbove(entry[0].Line - 1)
			s.visit(entry[len(entry)-1])
			continue
		}
		for line := range bytes.Lines(lo.Must(s.style.encode(&yaml.Node{Kind: node.Kind, Content: entry}))) {
			if len(line) > 1 {
				s.pending = append(s.pending, bytes.Repeat([]byte(" "), node.Column-1)...)
			}
			s.pending = append(s.pending, line...)
		}
	}
}

// insertAbove leaves comments and blank lines with the line that they lead up to.
func (s *splicer) insertAbove(line int) {
	if len(s.pending) == 0 {
		return
	}
	line = lo.Clamp(line, s.copied, len(s.lines))
	for line > s.copied && manifest.IsBlankOrComment(s.lines[line-1]) {
		line--
	}
	s.out = append(append(s.out, slices.Concat(s.lines[s.copied:line]...)...), s.pending...)
	s.copied, s.pending = line, nil
}
