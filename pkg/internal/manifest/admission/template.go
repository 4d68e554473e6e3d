package admission

import (
	"cmp"
	"encoding/json"

	"github.com/samber/lo"
	"go.yaml.in/yaml/v3"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// defaultExpireAfter is the lifetime that the CRD gives to nodes.
const defaultExpireAfter = "720h"

func (r *reader) template(node *yaml.Node) snapshot.Template {
	const path = "spec.template"
	metadata, spec := manifest.Get(node, "metadata"), manifest.Get(node, "spec")
	r.checkFields(node, path, "metadata", "spec")
	r.checkFields(spec, path+".spec", "expireAfter", "nodeClassRef", "requirements", "startupTaints", "taints", "terminationGracePeriod")
	// These two are often filled in by a template, which is no obstacle.
	if metadata != nil && metadata.Kind == yaml.MappingNode {
		r.checkFields(metadata, path+".metadata", "annotations", "labels")
	}
	if class := manifest.Get(spec, "nodeClassRef"); class != nil && class.Kind == yaml.MappingNode {
		r.checkFields(class, path+".spec.nodeClassRef", "group", "kind", "name")
	}
	r.skipIfPlaceholder(manifest.Get(metadata, "annotations", karpv1.DoNotDisruptAnnotationKey), karpv1.DoNotDisruptAnnotationKey)
	provider := manifest.Text(spec, "nodeClassRef", "group")
	expireAfter := lo.Ternary(karpenter.IsAutoMode(provider), karpenter.AutoModeExpireAfter, defaultExpireAfter)
	template := snapshot.Template{
		Annotations:   stringMap(manifest.Get(metadata, "annotations")),
		NodeClass:     manifest.Text(spec, "nodeClassRef", "name"),
		NodeClassKind: manifest.Text(spec, "nodeClassRef", "kind"),
		Provider:      provider,
		Lifetime: snapshot.Lifetime{
			ExpireAfter:            cmp.Or(r.lifetime(spec, "expireAfter", expireAfterRule), expireAfter),
			TerminationGracePeriod: r.lifetime(spec, "terminationGracePeriod", gracePeriodRule),
		},
	}
	if node != nil {
		template.Raw = manifest.ToJSON(node)
	}
	return template
}

func (r *reader) lifetime(spec *yaml.Node, key string, check rule) string {
	node, path := manifest.Get(spec, key), "spec.template.spec."+key
	if r.skipIfPlaceholder(node, path) {
		return node.Value
	}
	return ptr.Deref(r.text(node, path, check), "")
}

func (r *reader) limits(node *yaml.Node) (limits snapshot.Resources) {
	if node != nil && node.Kind == yaml.MappingNode {
		lo.Must0(json.Unmarshal(manifest.ToJSON(node), &limits))
	}
	return limits
}
