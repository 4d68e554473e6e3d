package rewrite

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"

	"github.com/samber/lo"
	"go.yaml.in/yaml/v3"

	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
)

// firstIndent finds the indentation of an object that is spread over lines.
var firstIndent = regexp.MustCompile(`^\s*\{\r?\n([ \t]{0,8})`)

// rewriteJSON encodes a stream of JSON objects again, with the indentation of the original.
func rewriteJSON(original []byte, roots []*yaml.Node, layout extension.Layout) ([]byte, error) {
	var objects [][]byte
	changed, indent := false, firstIndent.FindSubmatch(original)
	for _, root := range roots {
		updated, err := extended(root, layout)
		if err != nil {
			return nil, err
		}
		changed = changed || updated != nil
		object := manifest.ToJSON(cmp.Or(updated, root))
		if indent != nil {
			object = lo.Must(json.MarshalIndent(object, "", string(indent[1])))
		}
		objects = append(objects, object)
	}
	if !changed {
		return original, nil
	}
	finalNewlines := original[len(bytes.TrimRight(original, " \t\r\n")):]
	return slices.Concat(withLineEndsOf(original, bytes.Join(objects, []byte("\n"))), finalNewlines), nil
}
