package holds

import (
	"bytes"
	"maps"
	"slices"
	"time"

	"github.com/awslabs/operatorpkg/status"
	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// History is what earlier snapshots of a pool tell of its holds. The zero value knows nothing.
type History struct {
	// LastPickTime is when Karpenter last picked one of the pool's outdated nodes.
	LastPickTime time.Time

	spec *snapshot.Spec
	// editTime is when the template or the limits last changed.
	editTime time.Time
	// readyTime is since when the pool has been Ready, the moment after each edit aside.
	readyTime time.Time
	// unmarkedSince is since when Karpenter has marked none of so many NodeClaims.
	unmarked      int
	unmarkedSince time.Time
	// These are when the last NodeClaim was created that went without an instance, or without initializing.
	failedLaunch, failedInitialization time.Time
}

// evidenceAfter is before when Karpenter's events say nothing of the present.
func (h History) evidenceAfter() time.Time {
	return lo.Latest(h.editTime, h.readyTime, h.LastPickTime).Truncate(time.Second)
}

// Advance takes in the next snapshot. Template is nil where only marks count, and previous is the last status.
func (h History) Advance(in Input, template *drift.Template, previous *v1.DisruptionStatus, now time.Time) History {
	spec, isFirst := &in.Pool.Spec, h.spec == nil
	if isFirst || !bytes.Equal(h.spec.Template.Raw, spec.Template.Raw) || !maps.Equal(h.spec.Limits, spec.Limits) {
		h = History{editTime: in.Sync.EditTime}
	}
	h.spec = spec
	// No pod fits in a pool that is not Ready, and Karpenter's events say so without naming that cause.
	if len(in.notReady(now)) > 0 {
		h.readyTime = now.Add(time.Second)
	} else if ready := in.Pool.Status.Condition(status.ConditionReady); isFirst && ready != nil {
		h.readyTime = ready.LastTransitionTime.Time
	}
	if isFirst && previous != nil && previous.Rollout != nil && previous.ObservedGeneration == in.Pool.Generation &&
		slices.ContainsFunc(previous.Holds, func(hold v1.Hold) bool { return hold.Kind == v1.HoldReplacementNotReady && hold.Lasting }) {
		h.failedInitialization = lo.FromPtr(previous.Rollout.LastUpdateTime).Time
	}

	unmarked := 0
	for _, outdated := range in.Outdated {
		if awaitsMark(outdated.Member) {
			unmarked++
		}
		if outdated.Claim.Cause == v1.Cause(v1.ReasonDrifted) {
			h.LastPickTime = lo.Latest(h.LastPickTime, outdated.Claim.CauseTime)
		}
	}
	if h.unmarkedSince.IsZero() {
		h.unmarkedSince = in.Sync.EditTime
	} else if unmarked < h.unmarked || h.unmarked == 0 {
		h.unmarkedSince = now
	}
	h.unmarked = unmarked

	if len(in.Outdated) == 0 {
		h.failedLaunch, h.failedInitialization = time.Time{}, time.Time{}
		return h
	}
	for _, gone := range in.Departures {
		h.noteFailure(gone, template)
	}
	return h
}

func (h *History) noteFailure(gone snapshot.Departure, template *drift.Template) {
	switch claim := gone.Claim; {
	case gone.IsInitialized() || claim.Drifted || template.Reason(claim) != "":
	case claim.ProviderID == "":
		h.failedLaunch = lo.Latest(h.failedLaunch, claim.Created)
	default:
		h.failedInitialization = lo.Latest(h.failedInitialization, claim.Created)
	}
}

// awaitsMark leaves out the outdated NodeClaims that Karpenter never marks.
func awaitsMark(member snapshot.Member) bool {
	return !member.Claim.Drifted && member.Claim.Launched && !member.IsDeleting()
}
