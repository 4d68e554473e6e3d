// Package holds finds what, besides the budgets, keeps Karpenter from replacing or removing a pool's nodes.
// Each kind of hold has a file of its name, and kinds.go lists them.
package holds

import (
	"slices"
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Input is what the holds of a pool depend on.
type Input struct {
	snapshot.Snapshot
	Outdated []drift.Outdated
	// Drift is what the budgets allow for the reason Drifted.
	Drift v1.ReasonStatus
	Edits drift.Edits
	Sync  drift.Sync
	// Deadline is the length of the progress deadline, or zero for none.
	Deadline time.Duration
	// TemplateTime is when the template, the limits or the NodeClass last changed.
	TemplateTime, LastProgressTime time.Time
	// TakeoverTime is zero unless the time of the last progress was lost then. An event from before may predate that.
	TakeoverTime time.Time
	// FirstLookTime is zero unless nothing is known of the rollout from before then.
	FirstLookTime time.Time
	// Failures is nil if there are none.
	Failures *v1.Failures
	// IsSettled says that the budgets count every member and none is disrupting, so that none is in a step.
	IsSettled bool
	// DoubtsUnseenDrains says that a drain is not stuck by its age alone while its pods may not be read. It is false
	// for a controller, which would otherwise never warn of one without that permission.
	DoubtsUnseenDrains bool
	// Chain is nil unless new nodes drift with nothing changed.
	Chain *v1.DriftChain
	// Moved is nil unless the workloads are followed.
	Moved *v1.MovedWorkloads
	// Previous and PreviousStuck are from the step before. They stand in for what cannot be read.
	Previous      []v1.Hold
	PreviousStuck int32
	// Neighbors are the pools whose drift Karpenter is working on now.
	Neighbors []Neighbor
	// BehindAnnotations also finds what would hold a node once do-not-disrupt was off it and its pods.
	BehindAnnotations bool
	// Forecast is nil for a verdict. With it, a hold is lasting as soon as it looks so, where a verdict waits for proof.
	Forecast *Roster
}

// Result is what holds a pool.
type Result struct {
	// Findings include the latent ones, and those that are too young to be listed.
	Findings []Finding
	// Listed is the bounded list for the status.
	Listed []Group
	// AllHeld says that lasting causes leave no outdated node that can move, since AllHeldSince.
	AllHeld      bool
	AllHeldSince time.Time
	// BudgetFault is the state of budgets that block until somebody acts, or empty.
	BudgetFault v1.State
	// IsCured says that a lasting hold of the step before has let go of some node.
	IsCured bool
	// IsPaused says that the rollout waits for something that ends by itself at a known time, or for another pool.
	IsPaused bool
	// StuckMembers has the longest in its step first.
	StuckMembers []snapshot.Member
	// AsNeighbor is nil unless Karpenter is working on this pool's drift, and has budget for more.
	AsNeighbor *Neighbor
}

// Find looks for all that holds the pool's outdated nodes, and those that are slow to go.
func Find(in Input, now time.Time) Result {
	candidates := candidatesOf(in.Members, in.Outdated, now)
	if in.Pool.Deleting {
		// Its nodes go without being replaced, so only their drains can be held.
		in.Outdated, in.Chain = nil, nil
		candidates = slices.DeleteFunc(candidatesOf(in.Members, nil, now), func(c *candidate) bool {
			return !c.IsDeleting()
		})
	}
	if len(candidates) == 0 && !drift.IsLoop(in.Chain) {
		return Result{Listed: failingGroup(in.Moved), StuckMembers: in.findStuck(nil, now)}
	}
	s := runSearch(in, candidates, now)
	result := Result{Findings: s.findings, StuckMembers: in.findStuck(s, now), AsNeighbor: s.asNeighbor()}
	result.Listed = in.withUnread(append(failingGroup(in.Moved), List(s.findings, now)...))
	result.AllHeld, result.AllHeldSince = s.allHeld()
	result.IsCured, result.IsPaused = isCured(in.Previous, result.Listed), s.isPaused(result.Listed)
	if _, isAtFault := in.BudgetFault(now); isAtFault {
		result.BudgetFault = in.Drift.State
	}
	return result
}

// FindAt looks for what holds members that are not outdated, each at the stage that it is given.
func FindAt(in Input, stageOf func(snapshot.Member) v1.Stage, now time.Time) []Finding {
	in.DoubtsUnseenDrains = true
	var candidates []*candidate
	for _, member := range in.Members {
		if stage := stageOf(member); stage != "" {
			candidates = append(candidates, &candidate{Member: member, stage: stage})
		}
	}
	return runSearch(in, candidates, now).findings
}

// Holds is the list for the status.
func (r Result) Holds() (listed []v1.Hold) {
	for _, group := range r.Listed {
		listed = append(listed, group.Hold)
	}
	return listed
}

func isCured(previous []v1.Hold, listed []Group) bool {
	lastingNodes := map[v1.HoldKind]int32{}
	for _, group := range listed {
		if group.Lasting {
			lastingNodes[group.Kind] += group.Nodes
		}
	}
	for _, hold := range previous {
		if !hold.Lasting {
			continue
		}
		if lastingNodes[hold.Kind] -= hold.Nodes; lastingNodes[hold.Kind] < 0 {
			return true
		}
	}
	return false
}
