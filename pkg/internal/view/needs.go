package view

import (
	"slices"
	"time"

	"github.com/disruptionstatus/disruption-status/pkg/internal/disruption"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/forecast"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet/sizing"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Needs says what a command reads. The zero value reads the selected pools, and nothing else. Files have only pools.
type Needs struct {
	Scope Scope
	// Nodes includes the NodeClaims. Without them, or if their number is given, a pool's size is assumed.
	Nodes, NodeClasses, Leases Need
	// GonePools adds a stand-in for each NodePool that is gone and has left NodeClaims behind.
	GonePools bool
	// Node names one to look up, since a Node without a NodeClaim is a member of no pool.
	Node string

	// Pods includes the PodDisruptionBudgets and Karpenter's events. Events asks for the events even without the pods.
	Pods   Condition
	Events bool
	// Namespace confines the pods. If it is empty, all are read that the user may.
	Namespace string
	// PodsAlone, if set, answers a user who may not read the pools or their nodes from the pods of this namespace.
	PodsAlone *string

	// PendingPod, if set, picks from the pods one whose events are read too, or gives nil.
	PendingPod func(*snapshot.Workloads) *snapshot.Pod

	// Records are read if they can be. Churn also falls back on Karpenter's events. Past does so with the evicted
	// pods, and fails if neither can be read.
	Records, Churn, Past Condition
}

// Scope says which pools are read.
type Scope int

// The scopes.
const (
	// SelectedPools are those of the files if any are given, and else of the cluster. There is at least one.
	SelectedPools Scope = iota
	// ReadablePools are the same, but a file that is refused hides no other. The refusals are in Result.Errors.
	ReadablePools
	// ProposedPools are all of the cluster's, which may have none. Those of the files are in Result.Manifests.
	ProposedPools
	// PastPools are only named, in Result.PoolNames, since they may have gone.
	PastPools
)

// Need says whether a kind is read, and what happens if it cannot be.
type Need int

// The needs.
const (
	NotNeeded Need = iota
	// Optional leaves it out in silence.
	Optional
	// Expected lists it among what is unread.
	Expected
	// Required fails. It is for nodes only.
	Required
)

// Condition decides from what has been read so far whether more is needed. A nil one is never met.
type Condition func(*Result) bool

func (c Condition) isMet(r *Result) bool { return c != nil && c(r) }

// Always is always met.
func Always(*Result) bool { return true }

// HasNodes is met if any pool has a node.
func HasNodes(r *Result) bool {
	return slices.ContainsFunc(r.Pools, func(pool sizing.Sized) bool { return len(pool.Members) > 0 })
}

// MayBeHeld is met if the workloads can bear on the holds of any pool.
func MayBeHeld(r *Result) bool { return slices.ContainsFunc(r.Assess(), fleet.Pool.NeedsWorkloads) }

// MayChurn is met if any pool has launched a node lately.
func MayChurn(r *Result) bool {
	return slices.ContainsFunc(r.Pools, func(pool sizing.Sized) bool { return disruption.MayChurn(pool.Members, r.At) })
}

// LacksPace is met if the pace of any pool is neither given nor measured.
func LacksPace(given time.Duration) Condition {
	return func(r *Result) bool {
		return slices.ContainsFunc(r.Pools, func(pool sizing.Sized) bool {
			return forecast.PaceOf(pool.Pool, nil, given).PerNode() == 0
		})
	}
}
