// Package holds finds what, besides the budgets, keeps Karpenter from replacing or removing a pool's nodes.
package holds

import (
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// listAfter is how long a hold that is not lasting must have held to be listed, and how long a node that
// is not outdated must have used up budget to be looked at.
const listAfter = 2 * time.Minute

// Finding is one thing that holds one node, or the whole pool.
type Finding struct {
	Kind v1.HoldKind
	// Stage is empty where the cause lies with the pool and not with the node.
	Stage v1.Stage
	// Member has no Claim in a finding on the whole pool. Nodes then says how many it holds.
	Member snapshot.Member
	Nodes  int32
	Pod    *snapshot.Pod
	PDBs   []*snapshot.PDB
	// Objects name what to change, unless the PDBs, the pod or the node do.
	Objects []string
	// Detail is the part of the message that the kind does not tell.
	Detail string
	// Since is when it began to hold. Until is when it ends at the latest, or zero if that is not known.
	Since, Until time.Time
	Lasting      bool
	// Latent says that it does not hold the node yet, but will hold its drain.
	Latent bool
}

// Input is what the holds of a pool depend on.
type Input struct {
	snapshot.Snapshot
	Outdated []drift.Outdated
	// Drift is what the budgets allow for the reason Drifted.
	Drift   v1.ReasonStatus
	Sync    drift.Sync
	History History
	// Neighbors are the pools whose drift Karpenter is working on now.
	Neighbors []Neighbor
}

// Result is what holds a pool.
type Result struct {
	// Findings include the latent ones, and those that are too young to be listed.
	Findings []Finding
	// Holds is the bounded list for the status.
	Holds []v1.Hold
	// IsStuck says that lasting causes leave no outdated node that can move.
	IsStuck bool
	// IsPaused says that the rollout waits for something with a known end, or for another pool.
	IsPaused bool
	// OldestMovable is since when a node has been marked Drifted that only waits for its turn, or zero.
	OldestMovable time.Time
}

// candidate is a member whose holds matter.
type candidate struct {
	snapshot.Member
	stage      v1.Stage
	isOutdated bool
	// isHeld says that a finding keeps this node, and isHeldForGood that a lasting one does.
	isHeld, isHeldForGood bool
}

// Find looks for all that holds the pool.
func Find(in Input, now time.Time) Result {
	candidates := candidatesOf(in.Members, in.Outdated, now)
	if len(candidates) == 0 || in.Pool.Deleting {
		return Result{}
	}
	var result Result
	for _, c := range candidates {
		own := OfMember(c.Member, c.stage, in.Workloads, now)
		if c.isOutdated {
			own = append(own, in.unmarked(c, now)...)
		}
		if c.stage == v1.StageDrifted {
			own = append(own, in.fromEvents(c.Member, now)...)
		}
		for _, finding := range own {
			c.isHeld = c.isHeld || !finding.Latent
			c.isHeldForGood = c.isHeldForGood || finding.Lasting && !finding.Latent
		}
		result.Findings = append(result.Findings, own...)
	}
	onPool := in.onPool(candidates, now)
	result.IsStuck = in.isStuck(candidates, onPool)
	if !hasLasting(onPool) {
		result.OldestMovable = oldestMovable(candidates)
		onPool = append(onPool, in.behindNeighbors(candidates, result.OldestMovable)...)
	}
	result.Findings = append(result.Findings, onPool...)
	result.IsPaused = in.isPaused(candidates, result.Findings, now)
	result.Holds = group(result.Findings, now)
	return result
}

// NeedsWorkloads reports whether pods, PodDisruptionBudgets and events can bear on the holds of a pool.
func NeedsWorkloads(members []snapshot.Member, outdated []drift.Outdated, now time.Time) bool {
	return len(outdated) > 0 || len(candidatesOf(members, nil, now)) > 0
}

func candidatesOf(members []snapshot.Member, outdated []drift.Outdated, now time.Time) []*candidate {
	var candidates []*candidate
	// The outdated are in the order of the members.
	for _, member := range members {
		if len(outdated) > 0 && outdated[0].Claim == member.Claim {
			outdated = outdated[1:]
			candidates = append(candidates, &candidate{Member: member, stage: StageOf(member, true), isOutdated: true})
		} else if _, since := member.Use(); member.IsDisrupting() && !since.IsZero() && now.Sub(since) > listAfter {
			candidates = append(candidates, &candidate{Member: member, stage: StageOf(member, false)})
		}
	}
	return candidates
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

func count(candidates []*candidate, stage v1.Stage) (n int32) {
	for _, c := range candidates {
		if c.stage == stage {
			n++
		}
	}
	return n
}
