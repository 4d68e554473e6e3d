package manifest

import (
	"github.com/samber/lo"
	"go.yaml.in/yaml/v3"
)

// Field is one entry of a map.
type Field struct {
	Key, Value *yaml.Node
	// Repeats marks a key that its map has spelt out before.
	Repeats bool
}

// Fields lists a map's entries, with aliases followed and "<<" merged in. Anything else has none.
func Fields(node *yaml.Node) []Field {
	if node == nil || node.Kind != yaml.MappingNode {
		return nil
	}
	var fields []Field
	var merged []*yaml.Node
	seen := map[string]bool{}
	for i := 0; i+1 < len(node.Content); i += 2 {
		switch key, value := resolve(node.Content[i]), resolve(node.Content[i+1]); {
		case key.ShortTag() != "!!merge":
			fields = append(fields, Field{Key: key, Value: value, Repeats: seen[key.Value]})
			seen[key.Value] = true
		case value.Kind == yaml.SequenceNode:
			merged = append(merged, Items(value)...)
		default:
			merged = append(merged, value)
		}
	}
	for _, source := range merged {
		for _, field := range Fields(source) {
			if !seen[field.Key.Value] {
				fields, seen[field.Key.Value] = append(fields, field), true
			}
		}
	}
	return fields
}

// Get follows keys through maps. It returns nil for what is absent or null, which Kubernetes treats alike.
func Get(node *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		fields := Fields(node)
		node = nil
		for _, field := range fields {
			if field.Key.Value == key && field.Value.ShortTag() != "!!null" {
				node = field.Value
			}
		}
	}
	return node
}

// Text is the scalar that Get finds, or empty.
func Text(node *yaml.Node, keys ...string) string {
	if found := Get(node, keys...); found != nil {
		return found.Value
	}
	return ""
}

// Items lists a sequence's entries, with aliases followed. Anything else has none.
func Items(node *yaml.Node) []*yaml.Node {
	if node == nil || node.Kind != yaml.SequenceNode {
		return nil
	}
	return lo.Map(node.Content, func(item *yaml.Node, _ int) *yaml.Node { return resolve(item) })
}

// Objects lists the objects of a document: the items of a List or a bare sequence, or else itself.
func Objects(root *yaml.Node) []*yaml.Node {
	list := root
	if root.Kind != yaml.SequenceNode {
		if list = Get(root, "items"); list == nil {
			return []*yaml.Node{root}
		}
	}
	return lo.FlatMap(Items(list), func(item *yaml.Node, _ int) []*yaml.Node { return Objects(item) })
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
