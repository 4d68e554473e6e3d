package holds

import (
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

var nodePoolLimits = &kind{
	name: v1.HoldNodePoolLimits,
	find: func(s *search) {
		objects := []string{s.Pool.Name}
		// Of a static pool Karpenter says nothing.
		if spare, isLimited := s.Pool.Spec.SpareNodes(); isLimited && spare == 0 && !s.terminatesFirst() {
			s.addToAll(Finding{Objects: objects, Since: s.TemplateTime, Detail: "limits.nodes is not above replicas"}.lasting(), v1.StageDrifted)
		}
		// Whether those of a dynamic pool hold a node depends on where its pods would fit.
		for c, event := range s.events(karpenter.CauseUnschedulable) {
			if slices.Contains(event.PoolsAtLimit, s.Pool.Name) {
				s.add(c, Finding{Objects: objects, Since: s.eventTime(event)}.lasting())
			}
		}
	},
	reads: reading(snapshot.SourceEvents),
	message: func(g Group) string {
		return fmt.Sprintf("The NodePool's limits leave no room for a replacement%s, which holds %s.", inParentheses(g.first().Detail), g.held())
	},
	advice: func(_ Group, in Situation) Advice {
		if in.Pool.Spec.Replicas != nil {
			return Advice{Fix: "Raise spec.limits.nodes above spec.replicas, since a replacement starts before the old node goes."}
		}
		return Advice{Fix: "Raise spec.limits to status.resources plus at least one node, since a replacement starts before the old node goes."}
	},
}

// terminatesFirst reports whether Karpenter has acted on drift although the pool is at its limit, as it
// does with the feature gate TerminateFirstDrift. Nothing else shows that gate.
func (s *search) terminatesFirst() bool {
	if s.lastActivity().After(s.TemplateTime) {
		return true
	}
	var driftTime time.Time
	for _, outdated := range s.Outdated {
		driftTime = budget.Earliest(driftTime, outdated.Claim.DriftTime)
	}
	for member := range s.upToDate {
		if !driftTime.IsZero() && member.Claim.Created.After(lo.Latest(driftTime, s.TemplateTime)) {
			return true
		}
	}
	return false
}
