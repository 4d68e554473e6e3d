package rewrite

import (
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
	"go.yaml.in/yaml/v3"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube/patch"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
)

// added is the line of a node that the file does not have.
const added = 0

// extended returns a copy of a document with the CRD extension, or nil if it needs no change.
func extended(root *yaml.Node, layout extension.Layout) (*yaml.Node, error) {
	if len(nodePoolCRDs(root)) == 0 {
		return nil, nil
	}
	root, changed := expanded(root), false
	for _, object := range nodePoolCRDs(root) {
		crd, err := decode(object)
		if err != nil {
			return nil, err
		}
		for _, op := range layout.Add(crd) {
			apply(object, op)
			changed = true
		}
	}
	if !changed {
		return nil, nil
	}
	return root, nil
}

func nodePoolCRDs(root *yaml.Node) []*yaml.Node {
	return lo.Filter(manifest.Objects(root), func(object *yaml.Node, _ int) bool {
		// The items of a list from the API server have no kind.
		kind := manifest.Text(object, "kind")
		return manifest.Text(object, "metadata", "name") == extension.CRDName &&
			(kind == "CustomResourceDefinition" || kind == "" && manifest.Text(root, "kind") == "CustomResourceDefinitionList")
	})
}

// decode reads a CRD as kubectl and the API server would.
func decode(object *yaml.Node) (*extension.CRD, error) {
	text, err := yaml.Marshal(expanded(object))
	if err != nil {
		return nil, err
	}
	if text, err = kubeyaml.YAMLToJSON(text); err != nil {
		return nil, err
	}
	crd := &extension.CRD{}
	return crd, kubejson.Unmarshal(text, crd)
}

// expanded copies a tree with its aliases spelt out, so that an edit changes one place alone.
func expanded(node *yaml.Node) *yaml.Node {
	clone := *node
	clone.Anchor, clone.Content = "", nil
	// The encoder can add line breaks to a folded text.
	if clone.Style&yaml.FoldedStyle != 0 {
		clone.Style = yaml.LiteralStyle
	}
	for _, field := range manifest.Fields(node) {
		clone.Content = append(clone.Content, expanded(field.Key), expanded(field.Value))
	}
	for _, item := range manifest.Items(node) {
		clone.Content = append(clone.Content, expanded(item))
	}
	return &clone
}

// apply applies one JSON patch operation, whose path is known to exist.
func apply(node *yaml.Node, op patch.Op) {
	path := strings.Split(op.Path, "/")[1:]
	for _, step := range path[:len(path)-1] {
		if index, err := strconv.Atoi(step); err == nil {
			node = node.Content[index]
		} else {
			node = manifest.Get(node, step)
		}
	}
	var value []*yaml.Node
	if op.Value != nil {
		var document yaml.Node
		lo.Must0(yaml.Unmarshal(lo.Must(kubeyaml.JSONToYAML(op.Value)), &document))
		value = document.Content
		value[0].Line = added
	}
	switch last := path[len(path)-1]; {
	case node.Kind == yaml.MappingNode:
		setKey(node, last, value)
	case last == "-":
		node.Content = append(node.Content, value...)
	default:
		index := lo.Must(strconv.Atoi(last))
		node.Content = slices.Replace(node.Content, index, index+1-len(value), value...)
	}
}

// setKey removes a key if there is no value. A new key goes where a sorted map would have it.
func setKey(node *yaml.Node, key string, value []*yaml.Node) {
	if len(value) > 0 {
		value = []*yaml.Node{{Kind: yaml.ScalarNode, Value: key}, value[0]}
	}
	keys := lo.Map(manifest.Fields(node), func(field manifest.Field, _ int) string { return field.Key.Value })
	if i := slices.Index(keys, key); i >= 0 {
		node.Content = slices.Replace(node.Content, 2*i, 2*i+2, value...)
		return
	}
	i := slices.IndexFunc(append(keys, key), func(other string) bool { return other >= key })
	node.Content = slices.Insert(node.Content, 2*i, value...)
}
