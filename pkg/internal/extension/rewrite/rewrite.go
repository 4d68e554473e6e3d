// Package rewrite adds the CRD extension to the NodePool CRD in a file of manifests, and changes as little else as it can.
package rewrite

import (
	"bytes"
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/disruptionstatus/disruption-status/pkg/internal/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
)

const renderAdvice = "; render it first, as in `helm template CHART --include-crds | disruption-status extend-crd -f -`"

// Result is a file with the CRD extension.
type Result struct {
	Text []byte
	// Warnings name the CRDs that were left as they are, and why.
	Warnings []string
}

// Extend returns the file with the CRD extension. A document that needs no change keeps every byte.
func Extend(file manifest.File, layout extension.Layout) (Result, error) {
	warnings, err := validate(file)
	if err != nil {
		return Result{}, err
	}
	result := Result{Warnings: warnings}
	for part := range file.Parts() {
		text, err := rewrite(part.Text, layout)
		if err != nil {
			return Result{}, fmt.Errorf("%s: %w", file.Name, err)
		}
		result.Text = append(append(result.Text, part.Separator...), text...)
	}
	return result, nil
}

func rewrite(text []byte, layout extension.Layout) ([]byte, error) {
	if !bytes.Contains(text, []byte(extension.CRDName)) {
		return text, nil
	}
	if roots, isJSON := manifest.ParseJSON(text); isJSON {
		return rewriteJSON(text, roots, layout)
	}
	return rewriteYAML(text, layout)
}

// withLineEndsOf gives text, whose lines end in LF, the line ends of the original.
func withLineEndsOf(original, text []byte) []byte {
	if bytes.Contains(original, []byte("\r\n")) {
		return bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	return text
}

// validate checks the file as a whole, so that its errors can name lines.
func validate(file manifest.File) (warnings []string, err error) {
	found := false
	for root, err := range file.Documents() {
		if err != nil {
			if err.Placeholder != "" {
				err.Cause += renderAdvice
			}
			return nil, err
		}
		if node := manifest.FoldPlaceholders(root); node != nil {
			return nil, &manifest.Error{File: file.Name, Line: node.Line, Cause: manifest.Unrendered + renderAdvice}
		}
		for _, object := range nodePoolCRDs(root) {
			found = true
			at := func(node *yaml.Node, cause string) *manifest.Error {
				return &manifest.Error{File: file.Name, Line: node.Line, Object: "the CRD " + extension.CRDName, Cause: cause}
			}
			if key := repeatedKey(object); key != nil {
				return nil, at(key, fmt.Sprintf("the key %q is there twice", key.Value))
			}
			switch crd, err := decode(object); {
			case err != nil:
				return nil, at(object, err.Error())
			case extension.Inspect(crd) == extension.Unsuitable:
				return nil, at(object, "has no version v1 with a status schema to add to; use the whole CRD of Karpenter 1.x")
			case extension.Inspect(crd) == extension.Foreign:
				warnings = append(warnings, at(object, "left as it is, since it has a status.disruption that is not ours").Error())
			}
		}
	}
	if !found {
		return nil, fmt.Errorf("%s has no CustomResourceDefinition named %s. Pass Karpenter's CRDs; `helm template` prints them with --include-crds",
			file.Name, extension.CRDName)
	}
	return warnings, nil
}

func repeatedKey(node *yaml.Node) *yaml.Node {
	children := manifest.Items(node)
	for _, field := range manifest.Fields(node) {
		if field.Repeats {
			return field.Key
		}
		children = append(children, field.Value)
	}
	for _, child := range children {
		if key := repeatedKey(child); key != nil {
			return key
		}
	}
	return nil
}
