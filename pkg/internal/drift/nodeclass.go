package drift

import (
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// NodeClassReason says why the provider is bound to mark the member, as far as that is certain from outside. It is
// empty otherwise, and for a nil NodeClass.
func NodeClassReason(class *snapshot.NodeClass, member snapshot.Member) string {
	if class == nil || !member.Claim.Launched || !class.Has(member.Claim) {
		return ""
	}
	switch shape := member.Claim.Shape.Value(); {
	case CanCompareHash(class, member.Claim) && shape.NodeClassHash != class.Hash:
		return karpenter.DriftNodeClass
	case HasOldVersion(class, member):
		return karpenter.DriftVersion
	case HasOldImage(class, member.Claim):
		return lo.Ternary(class.Group == karpenter.GroupAWS, karpenter.DriftAMI, karpenter.DriftImage)
	default:
		return ""
	}
}

// CanCompareHash reports whether both have a hash, of the same version.
func CanCompareHash(class *snapshot.NodeClass, claim *snapshot.NodeClaim) bool {
	shape := claim.Shape.Value()
	return class.Hash != "" && shape.NodeClassHash != "" && class.HashVersion != "" && shape.NodeClassHashVersion == class.HashVersion
}

// HasOldImage reports whether the NodeClass lists images, and not that of the NodeClaim.
func HasOldImage(class *snapshot.NodeClass, claim *snapshot.NodeClaim) bool {
	shape := claim.Shape.Value()
	return class.Has(claim) && len(class.Images) > 0 && shape.ImageID != "" && !shape.IsAKSMachine && !class.Lists(shape.ImageID)
}

// HasOldVersion reports whether the NodeClass gives a version of Kubernetes, and the kubelet has another.
func HasOldVersion(class *snapshot.NodeClass, member snapshot.Member) bool {
	if !class.Has(member.Claim) || class.KubernetesVersion == "" || member.Node == nil {
		return false
	}
	return member.Node.KubeletVersion != "" && member.Node.KubeletVersion != class.KubernetesVersion
}

// ImageFor returns the first image of the NodeClass that a node like this one can run.
func ImageFor(class *snapshot.NodeClass, claim *snapshot.NodeClaim) (snapshot.Image, bool) {
	has := scheduling.NewLabelRequirements(claim.Shape.Value().Labels.Map())
	return lo.Find(class.Images, func(image snapshot.Image) bool {
		needs := lo.Map(image.Requirements, func(r corev1.NodeSelectorRequirement, _ int) karpv1.NodeSelectorRequirementWithMinValues {
			return karpv1.NodeSelectorRequirementWithMinValues{Key: r.Key, Operator: r.Operator, Values: r.Values}
		})
		return checkOperators(needs) == nil && has.Intersects(parse(needs)) == nil
	})
}
