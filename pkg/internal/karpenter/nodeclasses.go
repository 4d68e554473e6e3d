package karpenter

import (
	"slices"
	"strings"
)

// The groups of the NodeClasses whose rules are known.
const (
	GroupAWS      = "karpenter.k8s.aws"
	GroupAzure    = "karpenter.azure.com"
	groupAutoMode = "eks.amazonaws.com"
)

// The reasons that providers give to drift which can be told from outside.
const (
	DriftNodeClass = "NodeClassDrift"
	DriftAMI       = "AMIDrift"
	DriftImage     = "ImageDrift"
	DriftVersion   = "K8sVersionDrift"
)

// AnnotationAKSMachine marks a NodeClaim whose image ID has another form than those of its NodeClass.
const AnnotationAKSMachine = GroupAzure + "/aks-machine-resource-id"

// FieldAMISelector is the field of an EC2NodeClass that selects images.
const FieldAMISelector = "amiSelectorTerms"

// ImageSelectors are the fields of a NodeClass's spec that select images, by group.
var ImageSelectors = map[string]string{GroupAWS: FieldAMISelector, GroupAzure: "imageFamily"}

// SelectorsByDrift are the fields of an EC2NodeClass that each cause only the drift of one reason.
var SelectorsByDrift = map[string]string{
	"SubnetDrift":              "subnetSelectorTerms",
	"SecurityGroupDrift":       "securityGroupSelectorTerms",
	"CapacityReservationDrift": "capacityReservationSelectorTerms",
}

// IsImageDrift reports whether the reason is that of a node with an old image.
func IsImageDrift(reason string) bool { return reason == DriftAMI || reason == DriftImage }

// HashAnnotations are the keys under which a NodeClass and its NodeClaims have the hash of its static fields.
func HashAnnotations(group, kind string) (hash, version string) {
	hash = group + "/" + strings.ToLower(kind) + "-hash"
	return hash, hash + "-version"
}

// Effect is what a change of a NodeClass's field does to its nodes.
type Effect int

// The effects.
const (
	EffectUnknown Effect = iota
	EffectNone
	// EffectAll is that of a field in the provider's hash.
	EffectAll
)

// hashedOnAWS are those of v1.14.1. The hash also has the family of the images, which either of two fields can set.
var hashedOnAWS = []string{
	"associatePublicIPAddress", "blockDeviceMappings", "connectionTracking", "context", "cpuOptions", "detailedMonitoring", "instanceProfile",
	"instanceStorePolicy", "kubelet", "metadataOptions", "networkInterfaces", "placementGroupSelector", "role", "tags", "userData",
}

// EffectOf takes a field at the top of the spec.
func EffectOf(group, field string) Effect {
	switch {
	case group == GroupAWS && field == "ipPrefixCount", group == GroupAzure && field == "tags":
		return EffectNone
	case group == GroupAWS && slices.Contains(hashedOnAWS, field), group == GroupAzure:
		return EffectAll
	default:
		return EffectUnknown
	}
}

// IsRunByCloud reports whether the group of a NodeClass is that of a Karpenter with no pod or log to look at.
// AKS's node auto-provisioning cannot be told from Azure's provider.
func IsRunByCloud(provider string) bool { return provider == groupAutoMode }
