package holds

import (
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// pods yields each pod that can keep its node, with the start of a finding about it.
func (s *search) pods(yield func(*candidate, Finding) bool) {
	if s.Workloads == nil {
		return
	}
	for c := range s.at(v1.StageDrifted, v1.StageConsolidatable, v1.StagePicked, v1.StageDraining) {
		if c.hasDoNotDisrupt() && !s.BehindAnnotations || c.Claim.AwaitingVolumes || c.Claim.InstanceTerminating {
			continue
		}
		f := s.onNode(c)
		// A terminationGracePeriod overrides what pods ask, for drift but never for consolidation.
		f.Latent = c.stage == v1.StagePicked || c.stage == v1.StageDrifted && c.Claim.TerminationGracePeriod != ""
		for _, f.Pod = range s.Workloads.Pods[c.NodeName()] {
			isLeftAlone := !f.Pod.Drainable && (c.stage == v1.StageDraining || f.Latent)
			if !isLeftAlone && !yield(c, f) {
				return
			}
		}
	}
}

// protectedPods yields each pod whose eviction is up to PodDisruptionBudgets, with those in the finding.
func (s *search) protectedPods(yield func(*candidate, Finding) bool) {
	for c, f := range s.pods {
		pod := f.Pod
		isAnnotated := hasDoNotDisrupt(pod, s.now) && !s.BehindAnnotations
		// The eviction API lets a Pending pod go, though Karpenter would not pick its node.
		if !pod.Drainable || !pod.DeletionTime.IsZero() || isAnnotated || pod.Pending && c.stage == v1.StageDraining {
			continue
		}
		pdbs, isKnown := s.pdbsOf[pod.Workload]
		if !isKnown {
			pdbs = s.Workloads.PDBs.Selecting(pod)
			s.pdbsOf[pod.Workload] = pdbs
		}
		f.PDBs, f.Since = pdbs, lo.Latest(f.Since, pod.Since)
		if len(pdbs) > 0 && !yield(c, f) {
			return
		}
	}
}

// neverEndsAfter is how long a pod with no owner may run and still be expected to end. Mount pods run for good.
const neverEndsAfter = 24 * time.Hour

// mayEnd reports whether waiting for the pod is expected to free its node.
func (s *search) mayEnd(pod *snapshot.Pod) bool {
	return endsByItself(pod) && (s.Forecast == nil || !mayNeverEnd(pod, s.now))
}

func mayNeverEnd(pod *snapshot.Pod, now time.Time) bool {
	return pod.EndsByItself && pod.Workload.Value().Kind == "" && runTime(pod, now) > neverEndsAfter
}

// runTime is at least how long the pod has run.
func runTime(pod *snapshot.Pod, now time.Time) time.Duration {
	return now.Sub(budget.Earliest(pod.Since, pod.ReadyChangeTime))
}

func endsByItself(pod *snapshot.Pod) bool {
	return pod.EndsByItself || pod.Workload.Value().Kind == "Job"
}
