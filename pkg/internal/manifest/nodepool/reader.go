package nodepool

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
	"go.yaml.in/yaml/v3"

	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words/spelling"
)

// homes says where the fields belong that users put in the wrong place.
var homes = map[string]string{
	"disruption":             "it belongs directly under spec",
	"budgets":                "it belongs under spec.disruption",
	"consolidateAfter":       "it belongs under spec.disruption",
	"consolidationPolicy":    "it belongs under spec.disruption",
	"expireAfter":            "it belongs under spec.template.spec",
	"terminationGracePeriod": "it belongs under spec.template.spec",
	"timezone":               "schedules are always UTC; the window command converts local times",
	"timeZone":               "schedules are always UTC; the window command converts local times",
}

// reader collects the faults of one file. Its methods take a nil node for an absent field.
type reader struct {
	file, object string
	faults       []error
}

func (r *reader) refuse(at *yaml.Node, format string, args ...any) {
	if len(r.faults) < maxFaults {
		r.faults = append(r.faults, &manifest.Error{File: r.file, Line: at.Line, Object: r.object, Cause: fmt.Sprintf(format, args...)})
	}
}

// checkFields refuses anything but a map of the known fields.
func (r *reader) checkFields(node *yaml.Node, path string, known ...string) {
	if !r.is(node, path, yaml.MappingNode, "a map") {
		return
	}
	prefix := lo.Ternary(path == "", "", path+": ")
	for _, field := range manifest.Fields(node) {
		switch key := field.Key.Value; {
		case field.Repeats:
			r.refuse(field.Key, "%s%s is given twice, and only the last would count", prefix, quote(key))
		case slices.Contains(known, key):
		case homes[key] != "":
			r.refuse(field.Key, "%sunknown field %q; %s", prefix, key, homes[key])
		default:
			r.refuse(field.Key, "%sunknown field %s; %s", prefix, quote(key), spelling.Advise(key, known))
		}
	}
}

func (r *reader) is(node *yaml.Node, path string, kind yaml.Kind, name string) bool {
	switch {
	case node == nil:
	case isTemplate(node.Value):
		r.refuse(node, "%s: %s", path, unrendered+renderAdvice)
	case node.Kind != kind || node.ShortTag() == "!!null":
		r.refuse(node, "%s must be %s", path, name)
	default:
		return true
	}
	return false
}

// text returns a string that keeps the rule, or nil.
func (r *reader) text(node *yaml.Node, path string, check rule) *string {
	if !r.is(node, path, yaml.ScalarNode, "a string") {
		return nil
	}
	switch advice := check(node.Value); {
	case advice != "":
		r.refuse(node, "%s: the cluster would refuse %s; %s", path, quote(node.Value), advice)
	case node.ShortTag() != "!!str":
		r.refuse(node, "%s: the cluster would refuse an unquoted number; write it as a string, %s", path, quote(node.Value))
	default:
		return &node.Value
	}
	return nil
}

func (r *reader) list(node *yaml.Node, path string) []*yaml.Node {
	if !r.is(node, path, yaml.SequenceNode, `a list, with "- " before each entry`) {
		return nil
	}
	if len(node.Content) > maxItems {
		r.refuse(node, "%s has %d entries; the cluster would refuse more than %d", path, len(node.Content), maxItems)
		return nil
	}
	return manifest.Items(node)
}

func isTemplate(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "${")
}

func quote(text string) string {
	return fmt.Sprintf("%.253q", text)
}
