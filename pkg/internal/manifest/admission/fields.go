package admission

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/spelling"
)

const (
	inDisruption   = "it belongs under spec.disruption"
	inBudget       = "it belongs in an entry of spec.disruption.budgets"
	inTemplateSpec = "it belongs under spec.template.spec"
	alwaysUTC      = "schedules are always UTC; the window command converts local times"
)

// homes says where the fields belong that users put in the wrong place.
var homes = map[string]string{
	"disruption":                    "it belongs directly under spec",
	"budgets":                       inDisruption,
	"consolidateAfter":              inDisruption,
	"consolidationPolicy":           inDisruption,
	"nodes":                         inBudget,
	"reasons":                       inBudget,
	"schedule":                      inBudget,
	"duration":                      inBudget,
	"expireAfter":                   inTemplateSpec,
	"terminationGracePeriod":        inTemplateSpec,
	"nodeClassRef":                  inTemplateSpec,
	"requirements":                  inTemplateSpec,
	"kubelet":                       "it is from v1beta1, and now belongs under spec in the NodeClass",
	"ttlSecondsUntilExpired":        "write expireAfter under spec.template.spec",
	"ttlSecondsAfterEmpty":          "write consolidateAfter under spec.disruption",
	"terminationGracePeriodSeconds": "that is a pod's; write terminationGracePeriod, such as \"30m\", under spec.template.spec",
	"timezone":                      alwaysUTC,
	"timeZone":                      alwaysUTC,
}

// homeOf also knows the lifetime and consolidation fields when they are both misspelt and misplaced.
func homeOf(key string, known []string) string {
	meant := spelling.Closest(key, []string{"consolidateAfter", "consolidationPolicy", "expireAfter", "terminationGracePeriod"})
	if homes[key] != "" || meant == "" || slices.Contains(known, meant) {
		return homes[key]
	}
	return fmt.Sprintf("did you mean %q? If so, %s", meant, homes[meant])
}

// checkFields refuses a field that is repeated, misplaced or misspelt. It records any other unknown field of
// the spec, since a later Karpenter may have added it.
func (r *reader) checkFields(node *yaml.Node, path string, known ...string) {
	if !r.is(node, path, yaml.MappingNode, "a map") {
		return
	}
	isTop, prefix := path == "", ""
	if !isTop {
		prefix = path + ": "
	}
	for _, field := range manifest.Fields(node) {
		key := field.Key.Value
		home := homeOf(key, known)
		mayBeNew := !isTop && (r.acceptsUnknownFields || home == "" && spelling.Closest(key, known) == "")
		switch {
		case field.Repeats:
			r.refuse(field.Key, "%s%s is given twice, and only the last would count", prefix, quote(key))
		case slices.Contains(known, key):
		case isDirective(key):
			r.source.Fragment = true
		case manifest.PlaceholderIn(key) != "":
			r.skipPool(field.Key.Line, unrendered("a key", manifest.PlaceholderIn(key), r.file))
		case mayBeNew:
			r.source.UnknownFields = append(r.source.UnknownFields, snapshot.UnknownField{Location: r.locate(field.Key.Line), Path: path + "." + key})
		case home != "":
			r.refuse(field.Key, "%sunknown field %q; %s", prefix, key, home)
		default:
			r.refuse(field.Key, "%sunknown field %s; %s", prefix, quote(key), spelling.Advise(key, known))
		}
	}
}
