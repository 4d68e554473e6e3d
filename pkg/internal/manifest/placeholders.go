package manifest

import (
	"regexp"

	"go.yaml.in/yaml/v3"
)

// Unrendered is the cause of an error that a placeholder brings about.
const Unrendered = "this is an unrendered template"

// Syntax is the way in which a placeholder begins.
type Syntax string

// The syntaxes. A bare $NAME counts as ShellVariable.
const (
	GoTemplate         Syntax = "{{"
	JinjaStatement     Syntax = "{%"
	TerraformDirective Syntax = "%{"
	ShellVariable      Syntax = "${"
	KustomizeVariable  Syntax = "$("
)

var placeholder = regexp.MustCompile(`(\{\{|\{%|%\{|\$\()|\$[{A-Za-z_]`)

// PlaceholderIn returns the syntax of the first placeholder in a text, or nothing.
func PlaceholderIn(text string) Syntax {
	switch match := placeholder.FindStringSubmatch(text); {
	case match == nil:
		return ""
	case match[1] == "":
		return ShellVariable
	default:
		return Syntax(match[1])
	}
}

// FoldPlaceholders turns each "{{ x }}", which YAML reads as a map whose key is a map, back into text.
// It returns the first, or nil.
func FoldPlaceholders(node *yaml.Node) (first *yaml.Node) {
	if node.Kind == yaml.MappingNode && len(node.Content) == 2 && node.Style == yaml.FlowStyle {
		if inner := node.Content[0]; inner.Kind == yaml.MappingNode && len(inner.Content) > 0 {
			*node = yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: "{{ " + inner.Content[0].Value + " }}", Line: node.Line}
			return node
		}
	}
	for _, child := range node.Content {
		if found := FoldPlaceholders(child); first == nil {
			first = found
		}
	}
	return first
}
