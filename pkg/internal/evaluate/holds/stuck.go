package holds

import (
	"slices"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Neighbor is a pool whose drift Karpenter is working on, and which has budget for more.
type Neighbor struct {
	Name          string
	OldestMovable time.Time
}

// BudgetIsAtFault reports whether the state is one in which the budgets block until somebody acts.
func BudgetIsAtFault(state v1.State) bool {
	return state == v1.StateInvalidBudget || state == v1.StateNodesNotReady
}

func hasLasting(findings []Finding, kinds ...v1.HoldKind) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Lasting && (len(kinds) == 0 || slices.Contains(kinds, f.Kind)) })
}

// isStuck reports whether lasting causes hold some outdated node, and no other can move.
func (in Input) isStuck(candidates []*candidate, onPool []Finding) bool {
	if hasLasting(onPool, v1.HoldKarpenterInactive) {
		return true
	}
	isHeld := func(c *candidate) bool {
		return c.isHeldForGood ||
			c.stage == v1.StagePicked && hasLasting(onPool, v1.HoldReplacementNotReady) ||
			c.stage == v1.StageDrifted && (hasLasting(onPool) || BudgetIsAtFault(in.Drift.State))
	}
	disrupting, heldDisrupting := 0, 0
	for _, member := range in.Members {
		if member.Counted && member.IsDisrupting() {
			disrupting++
		}
	}
	for _, c := range candidates {
		if c.Counted && c.IsDisrupting() && isHeld(c) {
			heldDisrupting++
		}
	}
	isBudgetStuck := in.Drift.State == v1.StateBudgetExhausted && heldDisrupting == disrupting

	isStuck := false
	for _, c := range candidates {
		switch isWaiting := c.stage == v1.StageDrifted; {
		case !c.isOutdated:
		case isHeld(c) || isWaiting && isBudgetStuck:
			isStuck = true
		case !isWaiting || in.Drift.State != v1.StateZeroBudget:
			return false
		}
	}
	return isStuck
}

// HeldSince is since when lasting causes have held all that they hold now, or zero if none has an age.
// It takes the oldest lasting cause of each node and of the pool, and then the youngest of those.
func (r Result) HeldSince() time.Time {
	oldest := map[*snapshot.NodeClaim]time.Time{}
	for _, f := range r.Findings {
		if f.Lasting && !f.Latent {
			oldest[f.Member.Claim] = budget.Earliest(oldest[f.Member.Claim], f.Since)
		}
	}
	return lo.Latest(lo.Values(oldest)...)
}

// isPaused goes by the findings of any age, since a short deadline could pass before one is listed.
func (in Input) isPaused(candidates []*candidate, findings []Finding, now time.Time) bool {
	delaysRollout := map[string]bool{}
	for _, c := range candidates {
		if delaysRollout[c.Claim.Name] = c.isOutdated || in.Drift.State == v1.StateBudgetExhausted; !delaysRollout[c.Claim.Name] {
			continue
		}
		if c.stage == v1.StageDraining && !c.Claim.InstanceTerminating && now.Before(c.Claim.DrainDeadline) {
			return true
		}
	}
	return slices.ContainsFunc(findings, func(f Finding) bool {
		return f.Kind == v1.HoldOtherNodePool || !f.Latent && now.Before(f.Until) && delaysRollout[f.Member.Claim.Name]
	})
}

func oldestMovable(candidates []*candidate) (oldest time.Time) {
	for _, c := range candidates {
		if c.stage == v1.StageDrifted && !c.isHeld {
			oldest = budget.Earliest(oldest, c.Claim.DriftTime)
		}
	}
	return oldest
}

// behindNeighbors follows Karpenter's order: the oldest drift first, among the pools that have budget.
func (in Input) behindNeighbors(candidates []*candidate, oldest time.Time) []Finding {
	isUnderWay := count(candidates, v1.StagePicked)+count(candidates, v1.StageDraining) > 0
	if oldest.IsZero() || isUnderWay || in.Drift.Allowed == 0 || in.Pool.Spec.Replicas != nil {
		return nil
	}
	finding := Finding{Kind: v1.HoldOtherNodePool, Nodes: count(candidates, v1.StageDrifted), Since: lo.Latest(oldest, in.History.LastPickTime)}
	for _, neighbor := range in.Neighbors {
		if neighbor.Name != in.Pool.Name && neighbor.OldestMovable.Before(oldest) {
			finding.Objects = append(finding.Objects, neighbor.Name)
		}
	}
	if len(finding.Objects) == 0 {
		return nil
	}
	return []Finding{finding}
}
