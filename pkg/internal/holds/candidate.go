package holds

import (
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// slowToGo is how long a node that is not outdated must have used up budget to be looked at.
const slowToGo = 2 * time.Minute

// candidate is a member whose holds matter.
type candidate struct {
	snapshot.Member
	stage       v1.Stage
	isOutdated  bool
	driftReason string

	// The rest sums up the findings so far, but for the latent ones.
	isHeld     bool
	hasLasting bool
	// until is the latest time at which one ends by itself.
	until time.Time
	// isHeldForGood says that no forced deletion ends a lasting one, which has been so since heldSince.
	isHeldForGood bool
	heldSince     time.Time
}

// NeedsWorkloads reports whether pods, PodDisruptionBudgets and events can bear on the holds of a pool.
func NeedsWorkloads(members []snapshot.Member, outdated []drift.Outdated, now time.Time) bool {
	return len(outdated) > 0 || slices.ContainsFunc(members, func(m snapshot.Member) bool {
		return !m.Claim.InstanceTerminating && isSlowToGo(m, now)
	})
}

func candidatesOf(members []snapshot.Member, outdated []drift.Outdated, now time.Time) []*candidate {
	var candidates []*candidate
	// The outdated are in the order of the members.
	for _, member := range members {
		isOutdated := len(outdated) > 0 && outdated[0].Claim == member.Claim
		var reason string
		if isOutdated {
			reason, outdated = outdated[0].Reason, outdated[1:]
		}
		if isOutdated || isSlowToGo(member, now) {
			candidates = append(candidates, &candidate{Member: member, stage: StageOf(member, isOutdated), isOutdated: isOutdated, driftReason: reason})
		}
	}
	return candidates
}

func isSlowToGo(member snapshot.Member, now time.Time) bool {
	since := member.Claim.CauseTime
	return (member.Counted || member.IsDeleting()) && !since.IsZero() && now.Sub(since) > slowToGo
}

// StageOf says how far a member is on its way out. It is empty for one that stays, or that reboots.
func StageOf(member snapshot.Member, isOutdated bool) v1.Stage {
	switch {
	case member.IsDeleting():
		return v1.StageDraining
	case member.Claim.Cause == v1.CauseRebooting:
		return ""
	case member.IsDisrupting():
		return v1.StagePicked
	case !isOutdated:
		return ""
	case !member.IsInitialized():
		return v1.StageStarting
	default:
		return v1.StageDrifted
	}
}

// isWaiting reports whether Karpenter has yet to pick the node.
func (c *candidate) isWaiting() bool {
	return c.stage == v1.StageDrifted || c.stage == v1.StageConsolidatable
}

func (c *candidate) note(f Finding, stageTime time.Time) {
	if f.Latent {
		return
	}
	c.isHeld, c.hasLasting, c.until = true, c.hasLasting || f.Lasting, lo.Latest(c.until, f.Until)
	if !f.Lasting || !f.ForcedTime().IsZero() {
		return
	}
	since := lo.Latest(f.lastingSince, stageTime)
	if !c.isHeldForGood || since.Before(c.heldSince) {
		c.isHeldForGood, c.heldSince = true, since
	}
}
