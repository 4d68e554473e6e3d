package drift

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Explains reports whether a change can cause drift of the reason. The provider is the group of the NodeClass.
func Explains(c v1.Change, reason, provider string) bool {
	isOfPool, field := strings.HasPrefix(c.Object, "NodePool/"), strings.TrimPrefix(c.Field, "spec.")
	isOfRequirements := isOfPool && strings.Contains(c.Field, snapshot.SectionRequirements)
	switch {
	case reason == ReasonHash:
		return isOfPool && !isOfRequirements
	case reason == ReasonRequirements:
		return isOfRequirements
	case reason == "" || isOfPool:
		return false
	case karpenter.IsImageDrift(reason):
		return c.Field == snapshot.FieldImage || field == karpenter.ImageSelectors[provider]
	case reason == karpenter.DriftVersion:
		return c.Field == snapshot.FieldVersion
	case karpenter.SelectorsByDrift[reason] != "":
		return field == karpenter.SelectorsByDrift[reason] || c.Field == "spec"
	default:
		return c.Field != snapshot.FieldImage && c.Field != snapshot.FieldVersion &&
			karpenter.EffectOf(provider, field) != karpenter.EffectNone &&
			!slices.Contains(lo.Values(karpenter.SelectorsByDrift), field)
	}
}
