// Package nodepool finds the NodePools in a file, and admits them as Karpenter v1.15.2's CRD would:
// with its defaults, and with its refusals in spec.disruption. It imports manifest and the model's
// input types.
package nodepool

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words/spelling"
)

const (
	apiVersion = "karpenter.sh/v1"
	kind       = "NodePool"
	maxFaults  = 20

	unrendered   = "this is an unrendered template"
	renderAdvice = "; render it first, as in `helm template CHART | kubectl karpenter-budgets lint -f -`"
)

// Read returns the NodePools of a file and passes over other kinds. The error lists the faults.
func Read(file manifest.File) ([]*snapshot.Pool, error) {
	r := &reader{file: file.Name}
	var pools []*snapshot.Pool
	for root, err := range file.Documents() {
		if err != nil {
			if err.Placeholder != "" {
				err.Cause += renderAdvice
			}
			r.faults = append(r.faults, err)
		} else {
			for _, object := range manifest.Objects(root) {
				if r.isNodePool(object) {
					pools = append(pools, r.nodePool(object))
				}
			}
		}
		if len(r.faults) >= maxFaults {
			return nil, errors.Join(append(r.faults, fmt.Errorf("%s: stopped after %d faults", file.Name, maxFaults))...)
		}
	}
	return pools, errors.Join(r.faults...)
}

// isNodePool refuses what was surely meant as one of Karpenter's NodePools, lest it pass unchecked.
// Other projects have a NodePool kind too.
func (r *reader) isNodePool(object *yaml.Node) bool {
	gotVersion, gotKind := manifest.Text(object, "apiVersion"), manifest.Text(object, "kind")
	r.object = strings.TrimSuffix(kind+" "+quote(manifest.Text(object, "metadata", "name")), ` ""`)
	ofKarpenter := strings.Contains(strings.ToLower(gotVersion), "karpenter") || spelling.Closest(gotVersion, []string{apiVersion}) != ""
	likeNodePool := spelling.Closest(gotKind, []string{kind}) != ""
	// Where the kind or the version is past recognition, the spec still tells.
	if (ofKarpenter || likeNodePool) && (manifest.Get(object, "spec", "disruption") != nil || manifest.Get(object, "spec", "template", "spec", "nodeClassRef") != nil) {
		ofKarpenter, likeNodePool = true, true
	}
	for _, field := range manifest.Fields(object) {
		if field.Repeats && field.Key.Value == "kind" {
			r.object = ""
			r.refuse(field.Key, `kind is given twice; is a "---" missing between two objects?`)
			return false
		}
	}
	switch {
	case gotVersion == apiVersion && gotKind == kind:
		return true
	case ofKarpenter && gotKind == "Provisioner":
		r.refuse(object, "a Provisioner has no budgets; convert it to a %s %s", apiVersion, kind)
	case ofKarpenter && (gotKind == "" || isTemplate(gotKind)):
		r.refuse(object, "kind is missing; write `kind: %s`", kind)
	case !likeNodePool || !ofKarpenter && strings.Contains(gotVersion, "/") && !isTemplate(gotVersion):
	case gotKind != kind:
		r.refuse(object, "unknown kind %s; did you mean %q?", quote(gotKind), kind)
	case gotVersion == "karpenter.sh/v1beta1":
		r.refuse(object, "Karpenter 1.1 and later do not serve %s, whose defaults differ; convert the pool to %s", gotVersion, apiVersion)
	default:
		r.refuse(object, "apiVersion is %s; it must be %q", quote(gotVersion), apiVersion)
	}
	return false
}

func (r *reader) nodePool(object *yaml.Node) *snapshot.Pool {
	r.checkFields(object, "", "apiVersion", "kind", "metadata", "spec", "status")
	metadata, spec := manifest.Get(object, "metadata"), manifest.Get(object, "spec")
	pool := &snapshot.Pool{
		Name:        cmp.Or(manifest.Text(metadata, "name"), manifest.Text(metadata, "generateName")),
		Origin:      fmt.Sprintf("%s:%d", r.file, object.Line),
		Labels:      stringMap(manifest.Get(metadata, "labels")),
		Annotations: stringMap(manifest.Get(metadata, "annotations")),
	}
	switch {
	case pool.Name == "":
		r.refuse(object, "metadata.name is missing")
	case isTemplate(pool.Name):
		r.refuse(object, "metadata.name: %s", unrendered+renderAdvice)
	case spec == nil:
		r.refuse(object, "spec is missing")
	}
	r.checkFields(spec, "spec", "disruption", "limits", "replicas", "template", "weight")
	pool.Spec = snapshot.Spec{
		Template:   r.template(manifest.Get(spec, "template")),
		Replicas:   r.replicas(manifest.Get(spec, "replicas")),
		Limits:     r.limits(manifest.Get(spec, "limits")),
		Disruption: r.disruption(manifest.Get(spec, "disruption")),
	}
	return pool
}

// checkTemplate catches budgets that are indented too far, which would leave the default in force.
func (r *reader) checkTemplate(node *yaml.Node, path string) {
	for _, field := range manifest.Fields(node) {
		switch key := field.Key.Value; key {
		case "disruption", "budgets":
			r.refuse(field.Key, "%s: unknown field %q; %s", path, key, homes[key])
		case "spec", "metadata", "nodeClassRef":
			r.checkTemplate(field.Value, path+"."+key)
		}
	}
}

func (r *reader) replicas(node *yaml.Node) *int64 {
	if node == nil {
		return nil
	}
	replicas, err := strconv.ParseInt(node.Value, 0, 64)
	if err != nil || replicas < 0 || node.ShortTag() != "!!int" {
		r.refuse(node, "spec.replicas: %s must be a whole number from 0 up, without quotes", quote(node.Value))
	}
	return &replicas
}

func stringMap(node *yaml.Node) map[string]string {
	entries := map[string]string{}
	for _, field := range manifest.Fields(node) {
		entries[field.Key.Value] = field.Value.Value
	}
	return entries
}
