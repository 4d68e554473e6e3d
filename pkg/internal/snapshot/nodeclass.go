package snapshot

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// NodeClassRef names a NodeClass of any provider.
type NodeClassRef struct {
	Group string `json:"group"`
	Kind  string `json:"kind"`
	Name  string `json:"name"`
}

// String gives "EC2NodeClass/web".
func (r NodeClassRef) String() string { return words.Shorten(r.Kind) + "/" + words.Shorten(r.Name) }

// NodeClass is what is kept of one. Its spec can hold secrets, so there are only digests of that.
type NodeClass struct {
	NodeClassRef
	UID        types.UID
	Generation int64
	Fields     map[string]NodeClassField
	Managers   Managers

	Hash, HashVersion string
	// Images and KubernetesVersion are empty unless the provider is known to drift the nodes that have others.
	Images            []Image
	KubernetesVersion string
	// NotReady is the provider's reason while Ready is False for the present generation.
	NotReady string
	// LacksGeneration says that Ready does not tell which generation it is about, as in AWS's provider v1.0.
	LacksGeneration bool

	// These are by the managed fields, and so the latest times at which each can have happened. SpecTime is when it got
	// its present generation, ResolvedTime when that was Ready or zero until then, and StatusTime when its status changed.
	SpecTime, ResolvedTime, StatusTime time.Time
}

// Image is one that new nodes can get.
type Image struct {
	ID           string                           `json:"id"`
	Name         string                           `json:"name"`
	Requirements []corev1.NodeSelectorRequirement `json:"requirements"`
}

// Lists reports whether new nodes can get the image. Azure's IDs come in any letter case.
func (c *NodeClass) Lists(imageID string) bool {
	return slices.ContainsFunc(c.Images, func(image Image) bool { return strings.EqualFold(image.ID, imageID) })
}

// Has reports whether the NodeClaim was launched from it.
func (c *NodeClass) Has(claim *NodeClaim) bool {
	shape := claim.Shape.Value()
	return c != nil && shape.NodeClass == c.Name && shape.Provider == c.Group
}

// HasSameStatus reports whether both have the same hash, images and version.
func (c *NodeClass) HasSameStatus(other *NodeClass) bool {
	return c.Hash == other.Hash && c.HashVersion == other.HashVersion && c.KubernetesVersion == other.KubernetesVersion &&
		slices.EqualFunc(c.Images, other.Images, func(a, b Image) bool { return a.ID == b.ID })
}

// MayBeUnseen reports whether nothing shows that Karpenter has run since the last edit. It takes nil too.
func (c *NodeClass) MayBeUnseen(pool *Pool) bool {
	return c != nil && c.LacksGeneration && c.Generation > 1 && !c.IsStatusNewer() && pool.Status.NodeClassGeneration == 0
}

// IsStatusNewer reports whether the provider has written to it since the last write of a manager of its spec.
func (c *NodeClass) IsStatusNewer() bool { return !c.StatusTime.Before(c.SpecTime) }

// NodeClassGap says why a pool's NodeClass is not known, to follow "the NodeClass". It is empty for no gap.
type NodeClassGap string

// The gaps. With GapFailing, the NodeClass may be known as it last was.
const (
	GapForbidden NodeClassGap = "may not be read"
	GapNoCRD     NodeClassGap = "is of a kind that the cluster does not serve"
	GapNotFound  NodeClassGap = "does not exist"
	GapFailing   NodeClassGap = "could not be read"
)

// SourceNodeClasses is the source of NodeClasses, of any kind.
const SourceNodeClasses Source = "NodeClasses"
