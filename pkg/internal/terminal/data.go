package terminal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"
)

// JSON writes a report for scripts.
func (p *Page) JSON(report any) {
	p.writeData(toJSON(report))
}

// YAML writes the same fields as JSON.
func (p *Page) YAML(report any) {
	p.writeData(toYAML(report))
}

func (p *Page) writeData(text []byte, err error) {
	if err != nil {
		p.err = err
	}
	p.write(string(text))
}

func toJSON(report any) ([]byte, error) {
	var raw bytes.Buffer
	encoder := json.NewEncoder(&raw)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(report)
	return escapeQuoted(raw.String()), err
}

func toYAML(report any) ([]byte, error) {
	text, err := toJSON(report)
	if err != nil {
		return nil, err
	}
	if text, err = kubeyaml.JSONToYAML(text); err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	quoteInvisible(&document)
	var raw bytes.Buffer
	encoder := yaml.NewEncoder(&raw)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	err = encoder.Encode(&document)
	return escapeQuoted(raw.String()), err
}

// quoteInvisible gives double quotes, the only style of YAML that has escapes, to the strings that need one.
func quoteInvisible(node *yaml.Node) {
	if strings.ContainsFunc(node.Value, func(r rune) bool { return !unicode.IsPrint(r) }) {
		node.Style = yaml.DoubleQuotedStyle
	}
	for _, child := range node.Content {
		quoteInvisible(child)
	}
}

// escapeQuoted spells out what encoders let through inside double quotes, such as DEL or U+202E.
func escapeQuoted(encoded string) (text []byte) {
	for _, r := range encoded {
		// No control character needs a surrogate pair, which the YAML parser would refuse.
		if r == '\n' || unicode.IsPrint(r) || utf16.RuneLen(r) > 1 {
			text = append(text, string(r)...)
		} else {
			text = fmt.Appendf(text, `\u%04x`, r)
		}
	}
	return text
}
