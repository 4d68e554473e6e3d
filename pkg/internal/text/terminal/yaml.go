package terminal

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"unicode"

	"github.com/samber/lo"
	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"
)

// pieceBytes is how much JSON is turned into YAML at once. The libraries take a hundred times as much memory.
const pieceBytes = 32 << 10

// YAML writes the same fields as JSON.
func (p *Page) YAML(report any) {
	text, err := json.Marshal(report)
	if err == nil {
		err = (&yamlWriter{page: p, pieceBytes: pieceBytes}).value(text)
	}
	p.err = cmp.Or(p.err, err)
}

// yamlWriter writes a long value in pieces, which together are what toYAML makes of the whole.
type yamlWriter struct {
	page       *Page
	pieceBytes int
	// lead begins the next line, and indent those after it. They differ by the dashes of items that begin there.
	lead, indent string
}

func (w *yamlWriter) isLong(value json.RawMessage) bool {
	return len(value) > max(w.pieceBytes, len("{}")) && (value[0] == '{' || value[0] == '[')
}

func (w *yamlWriter) value(value json.RawMessage) error {
	switch {
	case !w.isLong(value):
		return w.piece(value)
	case value[0] == '[':
		return w.list(value)
	default:
		return w.object(value)
	}
}

func (w *yamlWriter) list(list json.RawMessage) (err error) {
	var items []json.RawMessage
	err = json.Unmarshal(list, &items)
	for err == nil && len(items) > 0 {
		count := 1
		if w.isLong(items[0]) {
			err = w.nested("- ", items[0])
		} else {
			for size := len(items[0]); count < len(items) && size+len(items[count]) <= w.pieceBytes; count++ {
				size += len(items[count])
			}
			err = w.piece(items[:count])
		}
		items = items[count:]
	}
	return err
}

func (w *yamlWriter) object(object json.RawMessage) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(object, &fields); err != nil {
		return err
	}
	keys, err := inYAMLOrder(lo.Keys(fields))
	for i := 0; err == nil && i < len(keys); i++ {
		err = w.field(keys[i], fields[keys[i]])
	}
	return err
}

func (w *yamlWriter) field(key string, value json.RawMessage) error {
	heading, err := toYAML(map[string]int{key: 0})
	if err != nil {
		return err
	}
	// A key that is long or has a line break gets a line of its own, and another layout.
	if !w.isLong(value) || bytes.HasPrefix(heading, []byte("? ")) {
		return w.piece(map[string]json.RawMessage{key: value})
	}
	w.write(strings.TrimSuffix(string(heading), " 0\n") + "\n")
	if value[0] == '[' {
		return w.list(value)
	}
	return w.nested("  ", value)
}

func (w *yamlWriter) nested(lead string, value json.RawMessage) error {
	outer := w.indent
	w.lead, w.indent = w.lead+lead, outer+"  "
	err := w.value(value)
	w.lead, w.indent = outer, outer
	return err
}

func (w *yamlWriter) piece(value any) error {
	text, err := toYAML(value)
	w.write(string(text))
	return cmp.Or(err, w.page.err)
}

// write can indent every line, since no string spans two.
func (w *yamlWriter) write(text string) {
	var indented strings.Builder
	for line := range strings.Lines(text) {
		indented.WriteString(w.lead + line)
		w.lead = w.indent
	}
	w.page.write(indented.String())
}

// inYAMLOrder asks the library, which sorts the digits in a key by their value.
func inYAMLOrder(keys []string) ([]string, error) {
	places := make(map[string]int, len(keys))
	for i, key := range keys {
		places[key] = i
	}
	text, err := toYAML(places)
	if err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	return lo.Map(lo.Chunk(document.Content[0].Content, 2), func(field []*yaml.Node, _ int) string {
		return keys[lo.Must(strconv.Atoi(field[1].Value))]
	}), nil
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
