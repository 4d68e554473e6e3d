package admission

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
)

// These only tell that text holds a pool, so that the user can be told. Nothing is ever checked by them.
var (
	poolKind        = uncommented(`\bkind\\?["']?\s*[:=]\s*\\?["']?NodePool\b`)
	versionKey      = uncommented(`\bapiVersion\\?["']?\s*[:=]`)
	specKey         = uncommented(`\bspec\\?["']?\s*[:=]`)
	disruptionKey   = uncommented(`\bdisruption\\?["']?\s*[:=]`)
	disruptionField = uncommented(`\b(budgets|consolidateAfter|consolidationPolicy)\\?["']?\s*[:=]`)
	patchOperation  = uncommented(`\bpath\\?["']?\s*[:=]\s*\\?["']?/spec/disruption\b`)
	fieldPath       = regexp.MustCompile(`^/?spec[/.](disruption|template[/.]spec[/.](expireAfter|terminationGracePeriod))([/.]\S*)?$`)
)

func uncommented(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`(?im)^[^#\n]*?(` + pattern + `)`)
}

// mayConcernPools spares most files of a tree the parser.
func mayConcernPools(text []byte) bool {
	text = bytes.ToLower(text)
	return slices.ContainsFunc([]string{"nodepool", "nodeclass", "karpenter", "disruption", "budgets", "expireafter", "terminationgraceperiod"},
		func(word string) bool { return bytes.Contains(text, []byte(word)) })
}

// findPool returns the offset at which text of any language holds a NodePool or a patch of one, or -1.
func findPool(text []byte) int {
	// Karpenter's CRD has all the same words.
	if !mayConcernPools(text) || bytes.Contains(text, []byte("openAPIV3Schema")) {
		return -1
	}
	// A list of CRDs or a query names the kind too, but has neither key.
	isObject := versionKey.Match(text) || specKey.Match(text)
	if at := poolKind.FindIndex(text); at != nil && isObject && bytes.Contains(bytes.ToLower(text), []byte("karpenter")) {
		return at[0]
	}
	return findPatch(text)
}

func findPatch(text []byte) int {
	if at := disruptionKey.FindIndex(text); at != nil && disruptionField.Match(text) {
		return at[0]
	}
	if at := patchOperation.FindIndex(text); at != nil {
		return at[0]
	}
	return -1
}

// unparsed deals with a document that is neither YAML nor JSON.
func (r *reader) unparsed(err *manifest.Error) {
	r.current = current{label: err.Object}
	switch {
	case r.refuseNodeClass(err):
	case r.file.Found && findPool(err.Text) < 0:
	case err.Placeholder == "":
		r.refuseLine(err.Line, err.Cause)
	default:
		r.skipPool(err.Line, unrendered("this", err.Placeholder, r.file))
	}
}

// findEmbedded returns the first place where another object holds a pool or a part of one.
func findEmbedded(node *yaml.Node, seen map[*yaml.Node]bool) *yaml.Node {
	switch {
	case seen[node] || manifest.Text(node, "kind") == "CustomResourceDefinition":
		return nil
	case isPoolOrPart(node):
		return node
	}
	children := manifest.Items(node)
	for _, field := range manifest.Fields(node) {
		if items := manifest.Items(field.Value); len(items) > 0 && manifest.Get(items[0], "nodes") != nil &&
			strings.HasSuffix(strings.ToLower(field.Key.Value), "budgets") {
			return field.Key
		}
		// A chart's entry in that catalog can have examples, which nothing applies.
		if !strings.HasPrefix(field.Key.Value, "artifacthub.io/") {
			children = append(children, field.Value)
		}
	}
	for _, child := range children {
		if found := findEmbedded(child, seen); found != nil {
			return found
		}
	}
	return nil
}

// isPoolOrPart passes over mere references to a pool, such as an owner's or a policy's.
func isPoolOrPart(node *yaml.Node) bool {
	if node.Kind == yaml.ScalarNode {
		return fieldPath.MatchString(node.Value) || holdsPool(node.Value)
	}
	isPool := manifest.Text(node, "kind") == kind && manifest.Get(node, "spec") != nil &&
		strings.Contains(manifest.Text(node, "apiVersion"), "karpenter")
	isPatch := manifest.Text(node, "target", "kind") == kind && manifest.Get(node, "patch") != nil
	return isPool || isPatch || slices.ContainsFunc(manifest.Fields(manifest.Get(node, "disruption")), func(field manifest.Field) bool {
		return homes[field.Key.Value] == inDisruption
	})
}

// holdsPool takes a string that names the kind for a reference, unless it has a spec or could be given one.
func holdsPool(value string) bool {
	text := []byte(value)
	return findPool(text) >= 0 && (specKey.Match(text) || findPatch(text) >= 0 || manifest.PlaceholderIn(value) != "")
}
