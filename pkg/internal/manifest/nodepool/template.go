package nodepool

import (
	"cmp"
	"encoding/json"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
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
		template.Raw = withDefaults(manifest.ToJSON(node), template.ExpireAfter)
	}
	return template
}

// withDefaults drops null fields, as the API server does, and sets the only default that the CRD has in the template.
func withDefaults(raw json.RawMessage, expireAfter string) json.RawMessage {
	pruned, err := jsonpatch.MergePatch([]byte("{}"), raw)
	if err != nil {
		return raw
	}
	defaulted, err := jsonpatch.MergePatch(pruned, fmt.Appendf(nil, `{"spec":{"expireAfter":%s}}`, lo.Must(json.Marshal(expireAfter))))
	if err != nil {
		return raw
	}
	return defaulted
}

func (r *reader) limits(node *yaml.Node) (limits snapshot.Resources) {
	if node != nil && node.Kind == yaml.MappingNode {
		lo.Must0(json.Unmarshal(manifest.ToJSON(node), &limits))
	}
	return limits
}
