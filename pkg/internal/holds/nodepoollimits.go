package holds

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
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
				f := Finding{Objects: objects, Since: s.eventTime(event)}
				s.add(c, lo.Ternary(s.mayBeOver(event), f, f.lasting()))
			}
		}
	},
	reads: reading(snapshot.SourceEvents),
	message: func(g Group) string {
		return fmt.Sprintf("The NodePool's limits leave no room for a replacement%s, which holds %s.", inParentheses(g.first().Detail), g.held())
	},
	advice: func(g Group, in Situation) Advice { return in.Freeing(adviseOnLimits(in), g.NodeNames()) },
}

func adviseOnLimits(in Situation) Advice {
	const why = ", since a replacement starts before the old node goes."
	if replicas := in.Pool.Spec.Replicas; replicas != nil {
		return Advice{
			Fix:     fmt.Sprintf("Raise spec.limits.nodes above spec.replicas, to %d%s", *replicas+1, why),
			Command: PatchPool(in.Pool, fmt.Sprintf(`"limits":{"nodes":%d}`, *replicas+1)),
		}
	}
	// The next node can be larger than the average, and a second replica can need one too.
	raised := map[string]string{}
	for name, limit := range in.Pool.Spec.Limits {
		if used := in.Pool.Status.Resources[name]; in.Nodes > 0 {
			if needed := used + 2*used/float64(in.Nodes); needed > limit {
				raised[name] = roundUp(needed)
			}
		}
	}
	advice := Advice{Fix: "Raise spec.limits to status.resources plus at least one node" + why}
	if len(raised) > 0 {
		advice.Fix += " The command leaves room for two."
		advice.Command = PatchPool(in.Pool, `"limits":`+string(lo.Must(json.Marshal(raised))))
	}
	return advice
}

// roundUp gives a whole quantity, and bytes in Gi.
func roundUp(value float64) string {
	const gi = 1 << 30
	if value >= gi {
		return fmt.Sprintf("%.0fGi", math.Ceil(value/gi))
	}
	return fmt.Sprintf("%.0f", math.Ceil(value))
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
