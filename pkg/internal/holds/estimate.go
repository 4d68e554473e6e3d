package holds

import (
	"slices"
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

// RuleOut reports whether the holds leave no ground for expecting a rollout to end at the given time. The pace so far
// tells nothing of a hold that may last longer, or whose end is not known.
func RuleOut(end time.Time, groups []Group, now time.Time) bool {
	return slices.ContainsFunc(groups, func(g Group) bool {
		return g.Lasting || slices.ContainsFunc(g.Findings, func(f Finding) bool { return f.rulesOut(end, now) })
	})
}

func (f Finding) rulesOut(end, now time.Time) bool {
	switch {
	case f.Latent || f.Kind == v1.HoldInstanceTerminating:
		return false
	case !f.Until.IsZero():
		return !f.Until.Before(end)
	default:
		return !f.WaitsForMovedPod(now)
	}
}

// WaitsForMovedPod reports whether it is a PodDisruptionBudget that only does its job, which is part of any rollout.
func (f Finding) WaitsForMovedPod(now time.Time) bool {
	if f.Kind != v1.HoldPodDisruptionBudget || f.Pod == nil {
		return false
	}
	pdb := f.PDBs[0]
	isStarting := pdb.IsBehind || pdb.DesiredHealthy < pdb.ExpectedPods
	return isStarting && !endsByItself(f.Pod) && trouble(f.Pod, now) == ""
}

// IsAskedFor reports whether a pod's annotation or PodDisruptionBudget is the cause.
func (f Finding) IsAskedFor() bool { return f.Pod != nil && f.Kind != v1.HoldPodTerminating }
