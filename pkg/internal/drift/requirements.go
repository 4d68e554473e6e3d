package drift

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// checkOperators refuses what the library would misread or panic on.
func checkOperators(requirements []karpv1.NodeSelectorRequirementWithMinValues) error {
	for _, r := range requirements {
		switch r.Operator {
		case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn, corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist:
		case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt, karpv1.NodeSelectorOpGte, karpv1.NodeSelectorOpLte:
			if len(r.Values) != 1 {
				return fmt.Errorf("the requirement on %q needs exactly one value", r.Key)
			}
		default:
			return fmt.Errorf("the requirement on %q has the unknown operator %q", r.Key, r.Operator)
		}
	}
	return nil
}

func parse(requirements []karpv1.NodeSelectorRequirementWithMinValues) scheduling.Requirements {
	requirements = slices.Clone(requirements)
	for i, r := range requirements {
		requirements[i].Key = cmp.Or(karpenter.LabelAliases[r.Key], r.Key)
	}
	return scheduling.NewNodeSelectorRequirementsWithMinValues(requirements...)
}

// askedFor is what a NodeClaim that is still launching asks for, or nil if that cannot be read.
func askedFor(claim *snapshot.NodeClaim) scheduling.Requirements {
	var requirements []karpv1.NodeSelectorRequirementWithMinValues
	if json.Unmarshal([]byte(claim.Shape.Value().Requirements), &requirements) != nil || checkOperators(requirements) != nil {
		return nil
	}
	return parse(requirements)
}

// canFit goes by what a NodeClaim asks for until it is launched, since it lacks the labels of its instance.
func (t *Template) canFit(claim *snapshot.NodeClaim) bool {
	if !claim.Launched {
		return askedFor(claim).Intersects(t.requirements) == nil
	}
	return scheduling.NewLabelRequirements(claim.Shape.Value().Labels.Map()).Compatible(t.requirements) == nil
}

// MayNotFit reports whether a NodeClaim is launching, and could get an instance that the requirements rule out.
func (t *Template) MayNotFit(claim *snapshot.NodeClaim) bool {
	if t == nil || claim.Launched || !claim.Deleted.IsZero() {
		return false
	}
	asked := askedFor(claim)
	for key, allowed := range t.requirements {
		if asked != nil && (!asked.Has(key) || asked[key].Intersection(allowed).Len() < asked[key].Len()) {
			return true
		}
	}
	return false
}

// UnmetKey is the first key of the requirements that the NodeClaim does not meet, or empty.
func (t *Template) UnmetKey(claim *snapshot.NodeClaim) string {
	if t.Err != nil {
		return ""
	}
	for _, key := range slices.Sorted(slices.Values(lo.Map(t.Spec.Requirements, keyOf))) {
		alone := Template{requirements: parse(lo.Filter(t.Spec.Requirements, func(r karpv1.NodeSelectorRequirementWithMinValues, _ int) bool { return r.Key == key }))}
		if !alone.canFit(claim) {
			return key
		}
	}
	return ""
}

func keyOf(r karpv1.NodeSelectorRequirementWithMinValues, _ int) string { return r.Key }

// withoutRequirements is the template for a pool whose Karpenter reads them otherwise.
func (t Template) withoutRequirements() *Template {
	t.requirements = nil
	return &t
}
