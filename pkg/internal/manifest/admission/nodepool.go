package admission

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
	"go.yaml.in/yaml/v3"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// unnamed stands for the name of a patch that has none.
const unnamed = "(patch)"

func (r *reader) nodePool(object *yaml.Node) *snapshot.Pool {
	metadata, spec := manifest.Get(object, "metadata"), manifest.Get(object, "spec")
	template := manifest.Get(spec, "template")
	// The CRD requires both, so what lacks one can only be a patch.
	isWhole := manifest.Get(template, "spec", "nodeClassRef") != nil && manifest.Get(template, "spec", "requirements") != nil
	r.source = &snapshot.PoolFile{Location: r.locate(object.Line), Fragment: !isWhole}
	pool := &snapshot.Pool{
		Name:        cmp.Or(manifest.Text(metadata, "name"), manifest.Text(metadata, "generateName")),
		Labels:      stringMap(manifest.Get(metadata, "labels")),
		Annotations: stringMap(manifest.Get(metadata, "annotations")),
		Origin:      r.source.Origin(),
		File:        r.source,
	}
	// What a placeholder stands for is unknown, so it must not pass for a bad value.
	if manifest.PlaceholderIn(pool.Annotations[v1.AnnotationProgressDeadline]) != "" {
		delete(pool.Annotations, v1.AnnotationProgressDeadline)
	}
	r.acceptsUnknownFields = pool.Ignores(snapshot.CodeUnknownField)
	if r.is(metadata, "metadata", yaml.MappingNode, "a map"); pool.Name == "" && isWhole && !r.isLost {
		r.refuse(object, "metadata.name is missing")
	}
	pool.Name = cmp.Or(pool.Name, unnamed)
	r.checkFields(object, "", "apiVersion", "kind", "metadata", "spec", "status")
	r.checkFields(spec, "spec", "disruption", "limits", "replicas", "template", "weight")
	pool.Spec = snapshot.Spec{
		Template:   r.template(template),
		Replicas:   r.replicas(manifest.Get(spec, "replicas")),
		Limits:     r.limits(manifest.Get(spec, "limits")),
		Disruption: r.disruption(manifest.Get(spec, "disruption")),
	}
	if pool.Spec.Replicas != nil {
		r.skipIfPlaceholder(manifest.Get(spec, "limits", snapshot.ResourceNodes), "spec.limits.nodes")
	}
	return pool
}

func (r *reader) replicas(node *yaml.Node) *int64 {
	if !r.is(node, "spec.replicas", yaml.ScalarNode, "a number") {
		return nil
	}
	replicas, err := strconv.ParseInt(node.Value, 0, 64)
	if err != nil || replicas < 0 || node.ShortTag() != "!!int" {
		r.refuse(node, "spec.replicas: %s must be a whole number from 0 up, without quotes", quote(node.Value))
	}
	return &replicas
}

// isDirective recognizes a key of a strategic merge patch, such as $patch.
func isDirective(key string) bool {
	name, _, _ := strings.Cut(key, "/")
	return name == "$patch" || name == "$retainKeys" || name == "$setElementOrder" || name == "$deleteFromPrimitiveList"
}

func hasPlaceholder(node *yaml.Node) bool {
	if node == nil {
		return false
	}
	return slices.ContainsFunc(node.Content, hasPlaceholder) ||
		!isDirective(node.Value) && manifest.PlaceholderIn(node.Value) != ""
}

func stringMap(node *yaml.Node) map[string]string {
	return lo.SliceToMap(manifest.Fields(node), func(field manifest.Field) (string, string) {
		return field.Key.Value, field.Value.Value
	})
}
