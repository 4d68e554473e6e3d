package holds

import (
	"slices"
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// kind is all that is known of one kind of hold.
type kind struct {
	name v1.HoldKind
	// find yields a finding for each node or pod that it holds, and says when that is lasting.
	find func(*search)
	// listAfter is how long it must have held to be listed, unless it is lasting.
	listAfter time.Duration
	// reads are the sources, besides the pool and its nodes, without which it cannot be found.
	reads func(v1.Stage) []snapshot.Source
	// byElimination says that it is found only where nothing else holds, and so not while the workloads are behind.
	byElimination bool
	// message is for the status, so it has nothing that changes while the hold stays.
	message func(Group) string
	// detail, which can be nil, tells of a single cause with all that is known of it.
	detail func(Group, time.Time) string
	// advice also gets groups without findings, where only the stored status tells of the hold.
	advice func(Group, Situation) Advice
}

// kinds are searched and listed in this order, which puts a root cause before its effects.
var kinds = []*kind{
	podsFailing,
	driftLoop,
	karpenterInactive,
	nodeClaimNotLaunched,
	nodePoolNotReady,
	nodePoolLimits,
	replacementNotReady,
	insufficientCapacity,
	podsUnschedulable,
	podDisruptionBudget,
	overlappingPodDisruptionBudgets,
	podDoNotDisrupt,
	nodeDoNotDisrupt,
	nodeNotInitialized,
	nodeMissing,
	podTerminating,
	volumeAttached,
	instanceTerminating,
	nodeNominated,
	otherNodePool,
	unknown,
}

// defaultListAfter is how long most holds take to be listed. A healthy rollout shows them for less.
const defaultListAfter = 2 * time.Minute

// rank places a kind that a newer release has stored with the last, Unknown.
func rank(name v1.HoldKind) int {
	if i := slices.IndexFunc(kinds, func(k *kind) bool { return k.name == name }); i >= 0 {
		return i
	}
	return len(kinds) - 1
}

// IsKind reports whether this release knows such a hold.
func IsKind(name v1.HoldKind) bool { return kindOf(name).name == name }

func kindOf(name v1.HoldKind) *kind { return kinds[rank(name)] }

func reading(sources ...snapshot.Source) func(v1.Stage) []snapshot.Source {
	return func(v1.Stage) []snapshot.Source { return sources }
}
