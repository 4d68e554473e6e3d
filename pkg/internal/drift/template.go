// Package drift finds the outdated NodeClaims of a pool: those that Karpenter has marked Drifted, and
// those that it is bound to mark. Karpenter's own packages compute the hash and compare the requirements.
package drift

import (
	"cmp"
	"errors"
	"unique"

	"sigs.k8s.io/json"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// The reasons that Karpenter gives to the drift that a template causes.
const (
	ReasonHash         = "NodePoolDrifted"
	ReasonRequirements = "RequirementsDrifted"
)

// Template is a pool's template as Karpenter's library reads it.
type Template struct {
	karpv1.NodeClaimTemplate
	Hash string
	// Err says why the library cannot be trusted with this template. Only Karpenter's marks count then.
	Err error

	requirements scheduling.Requirements
}

// NewTemplate reads the template of a pool, from a cluster or from a file.
func NewTemplate(pool *snapshot.Pool) *Template {
	t := &Template{}
	unknownFields, err := json.UnmarshalStrict(pool.Spec.Template.Raw, &t.NodeClaimTemplate, json.DisallowUnknownFields)
	if t.Err = errors.Join(append(unknownFields, err, checkOperators(t.Spec.Requirements))...); t.Err != nil {
		return t
	}
	t.Hash = (&karpv1.NodePool{Spec: karpv1.NodePoolSpec{Template: t.NodeClaimTemplate}}).Hash()
	t.requirements = parse(t.Spec.Requirements)
	return t
}

// Outdated is a member that is to be replaced.
type Outdated struct {
	snapshot.Member
	Reason string
}

// Find returns the outdated members of the named pool, in their order. With a nil template, or one that
// has an Err, and a nil NodeClass, it goes by Karpenter's marks alone.
func Find(pool string, members []snapshot.Member, template *Template, class *snapshot.NodeClass) []Outdated {
	var outdated []Outdated
	fits := map[unique.Handle[snapshot.Shape]]bool{}
	for _, member := range members {
		if member.Claim.Pool != pool {
			continue
		}
		reason := member.Claim.DriftReason
		if !member.Claim.Drifted {
			reason = cmp.Or(template.reason(member.Claim, fits), NodeClassReason(class, member))
		}
		if member.Claim.Drifted || reason != "" {
			outdated = append(outdated, Outdated{member, reason})
		}
	}
	return outdated
}

// Reason says why Karpenter would mark the NodeClaim under this template, whatever its marks are now. It is
// empty if the NodeClaim fits.
func (t *Template) Reason(claim *snapshot.NodeClaim) string {
	return t.reason(claim, map[unique.Handle[snapshot.Shape]]bool{})
}

func (t *Template) reason(claim *snapshot.NodeClaim, fits map[unique.Handle[snapshot.Shape]]bool) string {
	if t == nil || t.Err != nil {
		return ""
	}
	shape := claim.Shape.Value()
	if shape.HashVersion == karpv1.NodePoolHashVersion && shape.Hash != "" && shape.Hash != t.Hash {
		return ReasonHash
	}
	if len(t.requirements) == 0 {
		return ""
	}
	canFit, isKnown := fits[claim.Shape]
	if !isKnown || !claim.Launched {
		canFit = t.canFit(claim)
	}
	if claim.Launched {
		fits[claim.Shape] = canFit
	}
	if !canFit {
		return ReasonRequirements
	}
	return ""
}
