package rewrite

import (
	"bytes"
	"errors"
	"io"
	"regexp"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
)

// compactList finds the CRD's versions written as kubectl does, with the dash right below the key.
var compactList = regexp.MustCompile(`(?m)^( *)versions: *\n( *)- `)

// rewriteYAML inserts the new lines and changes no other. Where that would give another meaning, as in
// flow style or when something must go, it writes the document anew, with its comments and order.
func rewriteYAML(original []byte, layout extension.Layout) ([]byte, error) {
	// With CRLF the parser would see a blank line after each comment.
	text := bytes.ReplaceAll(original, []byte("\r\n"), []byte("\n"))
	documents, changed, err := extendedDocuments(text, layout)
	if err != nil || !changed {
		return original, err
	}
	list := compactList.FindSubmatch(text)
	style := listStyle{compact: list != nil && len(list[1]) == len(list[2])}
	result, err := style.encode(documents...)
	if err == nil && len(documents) == 1 {
		if spliced := splice(text, documents[0], style); sameMeaning(spliced, result) {
			result = spliced
		}
	}
	return withLineEndsOf(original, result), err
}

func extendedDocuments(text []byte, layout extension.Layout) (documents []*yaml.Node, changed bool, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		document := &yaml.Node{}
		if err := decoder.Decode(document); errors.Is(err, io.EOF) {
			return documents, changed, nil
		} else if err != nil {
			return nil, false, err
		}
		root, err := extended(document.Content[0], layout)
		if err != nil {
			return nil, false, err
		}
		if root != nil {
			document.Content[0], changed = root, true
		}
		documents = append(documents, document)
	}
}

type listStyle struct{ compact bool }

func (s listStyle) encode(documents ...*yaml.Node) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if s.compact {
		encoder.CompactSeqIndent()
	}
	for _, document := range documents {
		if err := encoder.Encode(document); err != nil {
			return nil, err
		}
	}
	err := encoder.Close()
	return out.Bytes(), err
}

func sameMeaning(a, b []byte) bool {
	first, firstErr := kubeyaml.YAMLToJSONStrict(a)
	second, secondErr := kubeyaml.YAMLToJSONStrict(b)
	return firstErr == nil && secondErr == nil && bytes.Equal(first, second)
}
