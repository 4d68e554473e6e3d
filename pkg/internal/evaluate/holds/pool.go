package holds

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/awslabs/operatorpkg/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/words"
)

// launchTimeout is when Karpenter gives up on a NodeClaim that has no instance.
const launchTimeout = 5 * time.Minute

// onPool finds what holds all the waiting nodes alike.
func (in Input) onPool(candidates []*candidate, now time.Time) (findings []Finding) {
	if in.isUnseen(now) && len(in.Outdated) > 0 {
		findings = append(findings, Finding{
			Kind: v1.HoldKarpenterInactive, Nodes: int32(len(in.Outdated)), Since: in.Sync.EditTime, Lasting: true,
			Detail: "has not seen the last edit of the NodePool",
		})
	}
	findings = append(findings, in.replacements(candidates, now)...)
	waiting := count(candidates, v1.StageDrifted)
	if waiting == 0 {
		return findings
	}
	for _, finding := range slices.Concat(in.unlaunched(now), in.notReady(now), in.atLimit(), in.invalidPDBs()) {
		finding.Nodes = waiting
		findings = append(findings, finding)
	}
	return findings
}

func (in Input) isUnseen(now time.Time) bool {
	return in.Sync.IsBehind && now.Sub(in.Sync.EditTime) >= drift.MarkingTime
}

func (in Input) unmarked(c *candidate, now time.Time) []Finding {
	since := in.History.unmarkedSince
	if !awaitsMark(c.Member) || now.Sub(since) < drift.MarkingTime || in.isUnseen(now) {
		return nil
	}
	return []Finding{{Kind: v1.HoldKarpenterInactive, Member: c.Member, Since: since, Lasting: true, Detail: "has not marked the outdated nodes as Drifted"}}
}

func (in Input) unlaunched(now time.Time) []Finding {
	finding := Finding{Kind: v1.HoldNodeClaimNotLaunched, Since: now}
	for _, claim := range in.Starting {
		if claim.ProviderID == "" && now.Sub(claim.Created) >= listAfter {
			finding.Objects = append(finding.Objects, claim.Name)
			if claim.Created.Before(finding.Since) {
				finding.Since = claim.Created
			}
		}
	}
	if len(finding.Objects) == 0 {
		return nil
	}
	finding.Lasting = now.Sub(finding.Since) >= launchTimeout
	return []Finding{finding}
}

func (in Input) notReady(now time.Time) []Finding {
	ready := in.Pool.Status.Condition(status.ConditionReady)
	if ready == nil || ready.Status == metav1.ConditionTrue {
		return nil
	}
	// Ready is Unknown for a moment after each edit.
	if ready.Status == metav1.ConditionUnknown && now.Sub(ready.LastTransitionTime.Time) < drift.MarkingTime {
		return nil
	}
	cause := ready
	for _, conditionType := range []string{karpv1.ConditionTypeNodeClassReady, karpv1.ConditionTypeValidationSucceeded} {
		if c := in.Pool.Status.Condition(conditionType); c != nil && c.Status != metav1.ConditionTrue {
			cause = c
		}
	}
	return []Finding{{
		Kind: v1.HoldNodePoolNotReady, Objects: []string{in.Pool.Name}, Since: ready.LastTransitionTime.Time, Lasting: true,
		Detail: fmt.Sprintf("%s: %s", words.Plain(cause.Reason), words.Plain(cmp.Or(cause.Message, cause.Type))),
	}}
}

// atLimit is for a static pool, of which Karpenter says nothing. Whether the limits of a dynamic pool hold a
// node depends on where its pods would fit, which only Karpenter's events tell.
func (in Input) atLimit() []Finding {
	if spare, isLimited := in.Pool.Spec.SpareNodes(); !isLimited || spare > 0 {
		return nil
	}
	return []Finding{{Kind: v1.HoldNodePoolLimits, Objects: []string{in.Pool.Name}, Lasting: true, Detail: "limits.nodes is not above replicas"}}
}

func (in Input) invalidPDBs() []Finding {
	if in.Workloads == nil || len(in.Workloads.PDBs.Invalid()) == 0 {
		return nil
	}
	return []Finding{{Kind: v1.HoldPodDisruptionBudget, PDBs: in.Workloads.PDBs.Invalid(), Lasting: true}}
}
