package kustomize

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
)

// mayHaveAliases goes by the text, since kustomize expands the aliases of a resource or a patch whatever its name.
func mayHaveAliases(text string) bool {
	return strings.Contains(text, "&") && strings.Contains(text, "*")
}

// appendAliasedTexts adds the strings that could be YAML with aliases, such as inline patches.
func appendAliasedTexts(texts []string, node *yaml.Node) []string {
	if mayHaveAliases(node.Value) {
		texts = append(texts, node.Value)
	}
	for _, field := range manifest.Fields(node) {
		texts = appendAliasedTexts(texts, field.Value)
	}
	for _, item := range manifest.Items(node) {
		texts = appendAliasedTexts(texts, item)
	}
	return texts
}

// checkInline holds the strings of one file to the limits together.
func checkInline(texts []string) error {
	for _, err := range (manifest.File{Text: []byte(strings.Join(texts, "\n---\n"))}).Documents() {
		if err != nil && err.IsPastLimit {
			return errors.New(err.Cause)
		}
	}
	return nil
}
