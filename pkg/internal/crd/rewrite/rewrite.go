// Package rewrite makes the addition to the NodePool CRD in a file of manifests, and changes as little
// else as it can. It imports addition, manifest and patch.
package rewrite

import (
	"bytes"
	"errors"
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/disruptionstatus/disruption-status/pkg/internal/crd/extension"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
)

// Result is a file with the addition made.
type Result struct {
	Text []byte
	// Warnings name the CRDs that were left as they are, and why.
	Warnings []string
}

// Extend returns the file with the addition made. A document that needs no change keeps every byte.
func Extend(file manifest.File) (Result, error) {
	warnings, err := survey(file)
	if err != nil {
		return Result{}, err
	}
	result := Result{Warnings: warnings}
	for _, piece := range split(file.Text) {
		text := piece.text
		if bytes.Contains(text, []byte(extension.CRDName)) {
			if text, err = piece.rewrite(text); err != nil {
				return Result{}, fmt.Errorf("%s: %w", file.Name, err)
			}
		}
		result.Text = append(result.Text, text...)
	}
	return result, nil
}

// survey finds what is wrong with the file as a whole, where lines can be named.
func survey(file manifest.File) (warnings []string, err error) {
	found := false
	for root, err := range file.Documents() {
		if fault, ok := errors.AsType[*manifest.Error](err); ok && fault.Cause == manifest.Unrendered {
			fault.Cause = "this is an unrendered template; render it first, as in `helm template CHART --include-crds | disruption-status extend-crd -f -`"
		}
		if err != nil {
			return nil, err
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
		return nil, fmt.Errorf("%s has no CustomResourceDefinition named %s. Pass Karpenter's CRDs; `helm template` prints them with --include-crds", file.Name, extension.CRDName)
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
