// Package admission finds the NodePools in files, and admits them as Karpenter v1.15.2's CRD would: with
// its defaults, and with its refusals of the fields that bear on disruption. Where there is a cluster to ask, it leaves
// them and the NodeClasses to that cluster's schema.
package admission

import (
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"
	"go.yaml.in/yaml/v3"

	"github.com/disruptionstatus/disruption-status/pkg/internal/manifest"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/spelling"
)

const (
	apiVersion = "karpenter.sh/v1"
	kind       = "NodePool"
)

// Contents is what some files hold.
type Contents struct {
	// Pools leaves out those that were refused.
	Pools []*snapshot.Pool
	// Proposed takes the place of Pools if Files.Proposes is set, and has the NodeClasses too.
	Proposed []*Proposed
	Errors   []snapshot.Problem
	// Skipped are the places that hold a pool, or a part of one, in a form that cannot be checked.
	Skipped []snapshot.Problem
	// Incomplete tells that a pool of a file which the user named is among the skipped. With Files.Proposes, so does
	// one that was found in a directory, since a plan without it would pass for one that replaces none of its nodes.
	Incomplete bool
	// Dumps are the files that the user named, and that have Nodes in them.
	Dumps []string
}

func (c *Contents) add(other Contents) {
	c.Pools = append(c.Pools, other.Pools...)
	c.Proposed = append(c.Proposed, other.Proposed...)
	c.Errors = append(c.Errors, other.Errors...)
	c.Skipped = append(c.Skipped, other.Skipped...)
	c.Dumps = append(c.Dumps, other.Dumps...)
	c.Incomplete = c.Incomplete || other.Incomplete
}

// ReadFile returns the NodePools of a file, and passes over other kinds.
func (f Files) ReadFile(file manifest.File) Contents {
	r := &reader{file: file, proposes: f.Proposes}
	switch {
	case file.Found && !mayConcernPools(file.Text):
	case languages[extension(file.Name)] != "":
		r.readSource(file)
	default:
		for document, err := range file.Parse() {
			if err != nil {
				r.unparsed(err)
			} else {
				r.document(document)
			}
		}
	}
	return r.Contents
}

func (r *reader) document(document manifest.Document) {
	root := document.Root
	manifest.FoldPlaceholders(root)
	seen, contents := map[*yaml.Node]bool{}, sync.OnceValue(document.AsKubectlReads)
	for i, object := range manifest.Objects(root) {
		r.current = current{label: strings.TrimSuffix(kind+" "+quote(manifest.Text(object, "metadata", "name")), ` ""`)}
		if !r.file.Found && manifest.Text(object, "kind") == "Node" && manifest.Text(object, "apiVersion") == "v1" {
			r.Dumps = []string{r.file.Name}
		}
		isPool := r.isNodePool(object)
		if r.proposes && (isPool || isNodeClass(object) && !r.isLost) {
			r.propose(object, lo.NthOrEmpty(contents(), i))
		} else if isPool {
			if pool := r.nodePool(object); !r.isLost {
				r.Pools = append(r.Pools, pool)
			}
		}
		seen[object] = isPool || r.isLost
	}
	r.current = current{}
	if node := findEmbedded(root, seen); node != nil {
		r.skip(node.Line, embeddedAdvice(root, r.file))
	}
}

// isNodePool refuses what was surely meant as one of Karpenter's NodePools, lest it pass unchecked.
// Other projects have a NodePool kind too.
func (r *reader) isNodePool(object *yaml.Node) bool {
	if r.isTwoObjects(object) {
		return false
	}
	gotVersion, gotKind := manifest.Text(object, "apiVersion"), manifest.Text(object, "kind")
	if gotVersion == apiVersion && gotKind == kind || isBarePatch(object) {
		return true
	}
	ofKarpenter := strings.Contains(strings.ToLower(gotVersion), "karpenter") || spelling.Closest(gotVersion, []string{apiVersion}) != ""
	likeNodePool := spelling.Closest(gotKind, []string{kind}) != ""
	// Where the kind or the version is past recognition, the spec still tells.
	hasPoolSpec := manifest.Get(object, "spec", "disruption") != nil || manifest.Get(object, "spec", "template", "spec", "nodeClassRef") != nil
	// In a tree, it can also be that of another group's wrapper, which is then reported as not checked.
	mayBeWrapper := r.file.Found && strings.Contains(gotVersion, "/") && gotVersion != apiVersion && manifest.PlaceholderIn(gotVersion) == ""
	if (ofKarpenter || likeNodePool) && hasPoolSpec && !mayBeWrapper {
		ofKarpenter, likeNodePool = true, true
	}
	switch {
	case ofKarpenter && gotKind == "Provisioner":
		const why = "a Provisioner has no budgets; convert it to a " + apiVersion + " " + kind
		if r.file.Found {
			r.skip(object.Line, advice{text: why})
			r.isLost = true
		} else {
			r.refuse(object, why)
		}
	case r.file.Found && (!ofKarpenter || !likeNodePool):
	case ofKarpenter && likeNodePool && manifest.PlaceholderIn(gotVersion+gotKind) != "":
		r.skipPool(object.Line, unrendered("apiVersion or kind", manifest.PlaceholderIn(gotVersion+gotKind), r.file))
	case ofKarpenter && gotKind == "":
		r.refuse(object, "kind is missing; write `kind: %s`", kind)
	case !likeNodePool || !ofKarpenter && strings.Contains(gotVersion, "/"):
	case gotKind != kind:
		r.refuse(object, "unknown kind %s; did you mean %q?", quote(gotKind), kind)
	case gotVersion == "karpenter.sh/v1beta1":
		r.refuse(object, "Karpenter 1.1 and later do not serve %s, whose defaults differ; convert the pool to %s", gotVersion, apiVersion)
	default:
		r.refuse(object, "apiVersion is %s; it must be %q", quote(gotVersion), apiVersion)
	}
	return false
}

func (r *reader) isTwoObjects(object *yaml.Node) bool {
	kinds := slices.DeleteFunc(manifest.Fields(object), func(field manifest.Field) bool { return field.Key.Value != "kind" })
	if len(kinds) < 2 {
		return false
	}
	if !r.file.Found || slices.ContainsFunc(kinds, func(field manifest.Field) bool { return field.Value.Value == kind }) {
		r.label = ""
		r.refuse(kinds[1].Key, `kind is given twice; is a "---" missing between two objects?`)
	}
	return true
}

// isBarePatch recognizes a merge patch for kubectl, such as window and freeze print.
func isBarePatch(object *yaml.Node) bool {
	return manifest.Get(object, "spec", "disruption", "budgets") != nil &&
		!slices.ContainsFunc(manifest.Fields(object), func(f manifest.Field) bool { return f.Key.Value != "spec" && f.Key.Value != "metadata" })
}
