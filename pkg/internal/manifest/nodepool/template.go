package nodepool

import (
	"cmp"
	"encoding/json"

	"github.com/samber/lo"
	"go.yaml.in/yaml/v3"

	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// DefaultExpireAfter is the lifetime that the CRD gives to nodes.
const DefaultExpireAfter = "720h"

func (r *reader) template(node *yaml.Node) snapshot.Template {
	r.checkTemplate(node, "spec.template")
	template := snapshot.Template{
		Annotations: stringMap(manifest.Get(node, "metadata", "annotations")),
		Lifetime: snapshot.Lifetime{
			ExpireAfter:            cmp.Or(manifest.Text(node, "spec", "expireAfter"), DefaultExpireAfter),
			TerminationGracePeriod: manifest.Text(node, "spec", "terminationGracePeriod"),
		},
	}
	if node != nil {
		template.Raw = withExpireAfter(manifest.ToJSON(node), template.ExpireAfter)
	}
	return template
}

// withExpireAfter applies the only default that the CRD has inside the template.
func withExpireAfter(raw json.RawMessage, expireAfter string) json.RawMessage {
	var template, spec map[string]json.RawMessage
	if json.Unmarshal(raw, &template) != nil || json.Unmarshal(template["spec"], &spec) != nil {
		return raw
	}
	spec["expireAfter"] = lo.Must(json.Marshal(expireAfter))
	template["spec"] = lo.Must(json.Marshal(spec))
	return lo.Must(json.Marshal(template))
}

func (r *reader) limits(node *yaml.Node) (limits snapshot.Resources) {
	if node != nil && node.Kind == yaml.MappingNode {
		lo.Must0(json.Unmarshal(manifest.ToJSON(node), &limits))
	}
	return limits
}
