package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/samber/lo"
	"go.yaml.in/yaml/v3"
)

// parseJSON reads a run of JSON objects, as jq prints them. The YAML parser would refuse all but the
// first, and the surrogate pairs that Python writes.
func parseJSON(text []byte) (roots []*yaml.Node, isJSON bool) {
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return nil, false
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	open := []*yaml.Node{{}}
	line, counted := 1, int64(0)
	// What is nested too deep is left unread, since the gauge refuses it anyway.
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

// ToJSON encodes a value as the API server would store it: with aliases followed, and without null fields.
func ToJSON(node *yaml.Node) json.RawMessage {
	switch node.Kind {
	case yaml.MappingNode:
		fields := map[string]json.RawMessage{}
		for _, field := range Fields(node) {
			if field.Value.ShortTag() != "!!null" {
				fields[field.Key.Value] = ToJSON(field.Value)
			}
		}
		return lo.Must(json.Marshal(fields))
	case yaml.SequenceNode:
		return lo.Must(json.Marshal(lo.Map(Items(node), func(item *yaml.Node, _ int) json.RawMessage { return ToJSON(item) })))
	default:
		return scalarToJSON(node)
	}
}

func scalarToJSON(node *yaml.Node) json.RawMessage {
	var number float64
	switch tag := node.ShortTag(); {
	case tag == "!!null":
		return json.RawMessage("null")
	case tag == "!!bool":
		return lo.Must(json.Marshal(strings.EqualFold(node.Value, "true")))
	case (tag == "!!int" || tag == "!!float") && node.Decode(&number) == nil && !math.IsInf(number, 0) && !math.IsNaN(number):
		return lo.Must(json.Marshal(number))
	}
	return lo.Must(json.Marshal(node.Value))
}
