package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/samber/lo"
	"go.yaml.in/yaml/v3"
)

// ParseJSON reads a stream of JSON objects, as jq prints them. The YAML parser would refuse all but the
// first, and the surrogate pairs that Python writes.
func ParseJSON(text []byte) (roots []*yaml.Node, isJSON bool) {
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return nil, false
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	open := []*yaml.Node{{}}
	line, counted := 1, int64(0)
	// What is nested too deep is left unread, since the limiter refuses it anyway.
	for len(open) <= MaxDepth+1 {
		token, err := decoder.Token()
		if err != nil {
			return open[0].Content, errors.Is(err, io.EOF) && len(open) == 1
		}
		if token == json.Delim('}') || token == json.Delim(']') {
			open = open[:len(open)-1]
			continue
		}
		line += bytes.Count(text[counted:decoder.InputOffset()], []byte("\n"))
		counted = decoder.InputOffset()
		node, parent := nodeOf(token), open[len(open)-1]
		node.Line = line
		parent.Content = append(parent.Content, node)
		if node.Kind != yaml.ScalarNode {
			open = append(open, node)
		}
	}
	return open[0].Content, true
}

func nodeOf(token json.Token) *yaml.Node {
	switch token {
	case json.Delim('{'):
		return &yaml.Node{Kind: yaml.MappingNode}
	case json.Delim('['):
		return &yaml.Node{Kind: yaml.SequenceNode}
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	}
	if text, ok := token.(string); ok {
		return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: text}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(token)}
}

// ToJSON encodes a value, with its aliases followed.
func ToJSON(node *yaml.Node) json.RawMessage {
	var entries [][]byte
	switch tag := node.ShortTag(); {
	case node.Kind == yaml.MappingNode:
		for _, field := range Fields(node) {
			entries = append(entries, fmt.Appendf(nil, "%s:%s", lo.Must(json.Marshal(field.Key.Value)), ToJSON(field.Value)))
		}
		return slices.Concat([]byte("{"), bytes.Join(entries, []byte(",")), []byte("}"))
	case node.Kind == yaml.SequenceNode:
		for _, item := range Items(node) {
			entries = append(entries, ToJSON(item))
		}
		return slices.Concat([]byte("["), bytes.Join(entries, []byte(",")), []byte("]"))
	case tag == "!!null":
		return json.RawMessage("null")
	case (tag == "!!bool" || tag == "!!int" || tag == "!!float") && json.Valid([]byte(strings.ToLower(node.Value))):
		return json.RawMessage(strings.ToLower(node.Value))
	}
	return lo.Must(json.Marshal(node.Value))
}
