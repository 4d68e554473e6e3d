package snapshot

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// NodeClassRef names a NodeClass of any provider.
type NodeClassRef struct {
	Group string `json:"group"`
	Kind  string `json:"kind"`
	Name  string `json:"name"`
}

// String gives "EC2NodeClass/web".
func (r NodeClassRef) String() string { return Shorten(r.Kind) + "/" + Shorten(r.Name) }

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

	// SpecTime is when it got its present generation. ResolvedTime is when that was first Ready, and zero until then.
	SpecTime, ResolvedTime time.Time
	// StatusTime is when the hash, the images or the version last changed, at the latest. IsStatusSeen says that the watch saw that.
	StatusTime   time.Time
	IsStatusSeen bool
	// Edits are the latest that the watch has seen.
	Edits []v1.Change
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

// EditTime is when the last edit took effect. It is zero for none, and for a nil NodeClass.
func (c *NodeClass) EditTime() time.Time {
	if c == nil || c.Generation <= 1 {
		return time.Time{}
	}
	return lo.Latest(c.SpecTime, c.ResolvedTime)
}

// ChangeTime is when it is known to have last changed, with an edit or without.
func (c *NodeClass) ChangeTime() time.Time {
	if c != nil && c.IsStatusSeen {
		return lo.Latest(c.EditTime(), c.StatusTime)
	}
	return c.EditTime()
}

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

// NodeClassFile is a NodeClass in a manifest.
type NodeClassFile struct {
	NodeClassRef
	Location
	// Spec is nil if the document is an unrendered template.
	Spec json.RawMessage
}
