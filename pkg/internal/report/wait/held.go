package wait

import (
	"cmp"
	"slices"
	"time"

	"github.com/awslabs/operatorpkg/status"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/survival"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// HeldNode is an outdated node that MaxHeld has let pass.
type HeldNode struct {
	Name    string      `json:"name"`
	Kind    v1.HoldKind `json:"kind"`
	Objects []string    `json:"objects"`
}

func (n HeldNode) String() string {
	if n.Kind == v1.HoldNodeDoNotDisrupt {
		return n.Name + " (" + string(n.Kind) + ")"
	}
	return n.Name + " (" + string(n.Kind) + ": " + words.Some(n.Objects) + ")"
}

// leftOver is what MaxHeld makes of the nodes that are still outdated.
type leftOver struct {
	// isExcused says that they are few enough and all pinned, so that their stall fails nothing.
	isExcused bool
	// obstacle is empty if, besides, they let the pool pass.
	obstacle string
	nodes    []HeldNode
}

func (l leftOver) passes() bool { return l.isExcused && l.obstacle == "" }

func (g Goal) leftOver(pool fleet.Pool, now time.Time) leftOver {
	live := pool.Assessment
	if n := int32(len(live.Outdated)); n == 0 || n > g.MaxHeld.Of(live.Tally.Nodes) || isBroken(pool) {
		return leftOver{}
	}
	if pool.Workloads.IsBehind() || live.Survival.IsBehind {
		return leftOver{isExcused: true, obstacle: "What holds them has not been read yet."}
	}
	pinned, left := live.Held.Pins(pool.Workloads), leftOver{isExcused: true}
	for _, outdated := range live.Outdated {
		pin, isPinned := pinned[outdated.Claim]
		if !isPinned || pool.IsOverdue(pin.AwaitsPods) {
			return leftOver{}
		}
		left.nodes = append(left.nodes, HeldNode{cmp.Or(outdated.NodeName(), outdated.Claim.Name), pin.Kind, pin.ObjectNames()})
		if !pin.HasHeld(now) {
			left.obstacle = "A node can pass once it has been held for a minute, and waits for no pod to be Ready."
		}
	}
	draining := lo.CountBy(live.Outdated, func(o drift.Outdated) bool { return o.Counted && o.IsDisrupting() })
	switch {
	case survival.IsAwaited(live.Status.Workloads) || survival.IsAwaited(pool.Rollout.Workloads):
		left.obstacle = "Moved workloads have not recovered yet."
	case !live.IsOutdatedKnown():
		left.obstacle = "Karpenter may yet mark more nodes."
	case live.Tally.Disrupting > int32(draining):
		left.obstacle = "Other nodes are still going."
	}
	return left
}

// isBroken reports whether something is wrong that no number of held nodes excuses.
func isBroken(pool fleet.Pool) bool {
	isOfRollout := func(g holds.Group) bool {
		return g.Lasting && (g.Kind == v1.HoldPodsFailing || g.Kind == v1.HoldDriftLoop)
	}
	// A pool that stores only conditions does not tell why it is Stalled.
	mayBeFailing := pool.Stale == "" && pool.State() == v1.RolloutStalled && !fleet.HasStoredWorkloads(pool.Pool) &&
		lo.FromPtr(pool.Assessment.Status.Workloads).Unchecked
	return mayBeFailing || slices.ContainsFunc(slices.Concat(pool.Holds, pool.Assessment.Held.Listed), isOfRollout) ||
		lo.FromPtr(pool.Pool.Status.Condition(status.ConditionReady)).Status == metav1.ConditionFalse
}
