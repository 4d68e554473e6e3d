package plan

import (
	"encoding/json"
	"unique"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/forecast"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

func marksOf(outdated []drift.Outdated) forecast.Marks {
	return lo.SliceToMap(outdated, func(o drift.Outdated) (string, string) { return o.Claim.Name, o.Reason })
}

// countNew counts the NodeClaims that the others lack.
func countNew(m, others forecast.Marks) int {
	return lo.CountBy(lo.Keys(m), func(name string) bool { return !lo.HasKey(others, name) })
}

// marksUnder says which NodeClaims would be outdated if the pool had the given template. Where our hash of it
// may not be Karpenter's, the answer is not exact, and errs on the side of too many.
func marksUnder(live fleet.Pool, raw json.RawMessage) (found forecast.Marks, isExact bool) {
	if template := parseTemplate(raw); template.Err == nil && live.Assessment.Sync.TrustsTemplate {
		return marksOf(drift.Find(live.Pool.Name, forecast.WithClaims(live.Members, clearTemplateMark), template, live.NodeClass)), true
	}
	requirements, hashed := snapshot.SplitTemplate(raw).Partition()
	_, hashedBefore := snapshot.SplitTemplate(live.Pool.Spec.Template.Raw).Partition()
	isRehashed := len(hashed.Differences(hashedBefore)) > 0
	members := forecast.WithClaims(live.Members, func(claim *snapshot.NodeClaim) {
		claim.Shape = unique.Make(snapshot.Shape{Labels: claim.Shape.Value().Labels})
		if isRehashed && !claim.Drifted {
			claim.Drifted, claim.DriftReason = true, drift.ReasonHash
		}
	})
	return lo.Assign(marksOf(live.Assessment.Outdated), marksOf(drift.Find(live.Pool.Name, members, parseTemplate(requirements.Join()), nil))), false
}

func parseTemplate(raw json.RawMessage) *drift.Template {
	return drift.NewTemplate(&snapshot.Pool{Spec: snapshot.Spec{Template: snapshot.Template{Raw: raw}}})
}

// clearTemplateMark takes off a mark that Karpenter takes off itself once the NodeClaim fits the template again.
func clearTemplateMark(claim *snapshot.NodeClaim) {
	isFromTemplate := claim.DriftReason == drift.ReasonHash || claim.DriftReason == drift.ReasonRequirements
	if isFromTemplate && claim.Deleted.IsZero() && claim.Shape.Value().HashVersion == karpv1.NodePoolHashVersion {
		claim.Drifted = false
	}
}
