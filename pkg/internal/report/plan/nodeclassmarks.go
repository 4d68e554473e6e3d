package plan

import (
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/forecast"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// effect is what one changed field of a NodeClass does to a pool.
type effect struct {
	// outdates has the NodeClaims that it would or may outdate, and restores those that would be up to date again.
	outdates forecast.Marks
	restores []string
	// caveat says why that is not certain, to follow "since". It is empty if it is.
	caveat string
}

// applyTo adds the edit's marks to those of the pool's own manifest. It returns the changes, and why the marks are only an upper bound.
func (e *nodeClassEdit) applyTo(marks forecast.Marks, live fleet.Pool) (changes []Change, caveats []string) {
	before := marksOf(live.Assessment.Outdated)
	claims := lo.FilterMap(live.Members, func(m snapshot.Member, _ int) (*snapshot.NodeClaim, bool) {
		return m.Claim, m.Claim.Pool == live.Pool.Name && e.Live.Has(m.Claim)
	})
	effects := lo.Map(e.changed, func(name string, _ int) effect { return e.effectOf(name, claims, marks) })
	for _, found := range effects {
		for _, name := range found.restores {
			delete(marks, name)
		}
	}
	isAllCertain := false
	for i, found := range effects {
		maps.Copy(marks, found.outdates)
		changes = append(changes, e.describe(e.changed[i], countNew(found.outdates, before), found.caveat != ""))
		caveats = append(caveats, found.caveat)
		isAllCertain = isAllCertain || found.caveat == "" && len(found.outdates) == len(claims)
	}
	if e.Live.Generation > 1 && e.Live.ResolvedTime.IsZero() {
		caveats = append(caveats, "the provider has not resolved the last edit of "+e.String())
	}
	if isAllCertain {
		return changes, nil
	}
	return changes, lo.Uniq(lo.Compact(caveats))
}

func (e *nodeClassEdit) effectOf(field string, claims []*snapshot.NodeClaim, marks forecast.Marks) effect {
	all := effect{outdates: lo.SliceToMap(claims, func(c *snapshot.NodeClaim) (string, string) { return c.Name, karpenter.DriftNodeClass })}
	switch known := karpenter.EffectOf(e.Group, field); {
	case known == karpenter.EffectNone || len(claims) == 0:
		return effect{}
	case field == karpenter.FieldAMISelector && len(e.imageIDs) > 0:
		return e.effectOfImages(claims, marks)
	case known == karpenter.EffectUnknown:
		all.caveat = "only the provider can tell what the new spec." + words.Shorten(field) + " means for a node"
	case e.after[field].LooseDigest == e.before[field].LooseDigest:
		all.caveat = "the provider may take the new spec." + words.Shorten(field) + " for the same as the old"
	case slices.ContainsFunc(claims, e.hasOtherHash):
		all.caveat = "some nodes are from an earlier spec of " + e.String() + ", to which this may go back"
	}
	return all
}

func (e *nodeClassEdit) hasOtherHash(claim *snapshot.NodeClaim) bool {
	return !drift.CanCompareHash(e.Live, claim) || claim.Shape.Value().NodeClassHash != e.Live.Hash
}

func (e *nodeClassEdit) effectOfImages(claims []*snapshot.NodeClaim, marks forecast.Marks) effect {
	found := effect{outdates: forecast.Marks{}}
	for _, claim := range claims {
		image := claim.Shape.Value().ImageID
		switch {
		case image != "" && !slices.Contains(e.imageIDs, image):
			found.outdates[claim.Name] = karpenter.DriftAMI
		case image == "" || len(e.imageIDs) > 1:
			found.outdates[claim.Name], found.caveat = karpenter.DriftAMI, "only the provider can tell which image each node gets"
		case marks[claim.Name] == karpenter.DriftAMI && claim.Deleted.IsZero():
			found.restores = append(found.restores, claim.Name)
		}
	}
	return found
}

// describe gives no value but images and versions.
func (e *nodeClassEdit) describe(field string, outdates int, isUncertain bool) Change {
	change := Change{Object: e.String(), Field: words.Shorten("spec." + field), Outdates: outdates, isUncertain: isUncertain}
	before, after := e.before[field], e.after[field]
	isShown := func(f snapshot.NodeClassField) bool { return f.Digest == 0 || f.Value != "" }
	if change.Hidden = !isShown(before) || !isShown(after); !change.Hidden {
		change.Before, change.After = encode(lo.EmptyableToPtr(before.Value)), encode(lo.EmptyableToPtr(after.Value))
	}
	return change
}
