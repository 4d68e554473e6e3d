package admission

import (
	"encoding/json"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

var nodeClassKind = regexp.MustCompile(`^\w{0,54}NodeClass$`)

// nodeClass notes a NodeClass of any provider. Its spec can hold secrets, so no message is made from it.
func (r *reader) nodeClass(object *yaml.Node) {
	group, _, hasGroup := strings.Cut(manifest.Text(object, "apiVersion"), "/")
	ref := snapshot.NodeClassRef{Group: group, Kind: manifest.Text(object, "kind"), Name: manifest.Text(object, "metadata", "name")}
	if !hasGroup || !nodeClassKind.MatchString(ref.Kind) {
		return
	}
	class := snapshot.NodeClassFile{NodeClassRef: ref, Location: r.locate(object.Line), Spec: json.RawMessage("{}")}
	if spec := manifest.Get(object, "spec"); spec != nil {
		class.Spec = manifest.ToJSON(spec)
	}
	if manifest.PlaceholderIn(ref.Name) != "" {
		class.Spec = nil
	}
	r.NodeClasses = append(r.NodeClasses, class)
}

// unparsedNodeClass notes a document that is a NodeClass by its text.
func (r *reader) unparsedNodeClass(err *manifest.Error) {
	if match := nodeClassLine.FindSubmatch(err.Text); match != nil {
		r.NodeClasses = append(r.NodeClasses, snapshot.NodeClassFile{NodeClassRef: snapshot.NodeClassRef{Kind: string(match[1])}, Location: r.locate(err.Line)})
	}
}

var nodeClassLine = regexp.MustCompile(`(?m)^kind: *["']?(\w{0,54}NodeClass)\b`)
