package holds

import (
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
)

// recentActivity is how recently Karpenter must have picked or replaced a node to be busy with its pool.
const recentActivity = 2 * time.Minute

// Neighbor is a pool whose drift Karpenter is working on, and which has budget for more.
type Neighbor struct {
	Name, Provider string
	// OldestMovable is since when a node has been marked Drifted that only waits for its turn.
	OldestMovable time.Time
}

// It follows Karpenter's order: the oldest drift first, among the pools that have budget.
var otherNodePool = &kind{
	name: v1.HoldOtherNodePool,
	find: func(s *search) {
		oldest := s.oldestMovable()
		if oldest.IsZero() || s.isUnderWay() || s.Drift.Allowed == 0 || s.Pool.Spec.Replicas != nil {
			return
		}
		f := Finding{Objects: s.poolsAheadOf(oldest), Since: lo.Latest(oldest, s.lastActivity())}
		if len(f.Objects) > 0 {
			s.addToAll(f, v1.StageDrifted)
		}
	},
	listAfter:     defaultListAfter,
	reads:         reading(),
	byElimination: true,
	message: func(g Group) string {
		return g.agree("Karpenter is busy with older drift in NodePool %s, which holds %s.",
			"Karpenter is busy with older drift in NodePools %s, which holds %s.")
	},
	advice: func(_ Group, in Situation) Advice {
		if in.IsOverdue {
			return Advice{Fix: "To give this pool a turn, lower the other's budget. Karpenter takes the oldest drift first, across all pools."}
		}
		return Advice{Fix: "Wait. Karpenter takes the oldest drift first, across all pools."}
	},
}

// poolsAheadOf names the neighbors whose turn comes before that of a node which drifted at the given time.
func (s *search) poolsAheadOf(driftTime time.Time) (names []string) {
	for _, neighbor := range s.Neighbors {
		isRival := neighbor.Name != s.Pool.Name && neighbor.Provider == s.Pool.Spec.Template.Provider
		if isRival && neighbor.OldestMovable.Before(driftTime) {
			names = append(names, neighbor.Name)
		}
	}
	return names
}

func (s *search) oldestMovable() (oldest time.Time) {
	for c := range s.at(v1.StageDrifted) {
		if !c.isHeld && c.Claim.Drifted {
			oldest = budget.Earliest(oldest, c.Claim.DriftTime)
		}
	}
	return oldest
}

func (s *search) asNeighbor() *Neighbor {
	oldest := s.oldestMovable()
	if oldest.IsZero() || s.Drift.Allowed == 0 || s.now.Sub(s.lastActivity()) >= recentActivity {
		return nil
	}
	return &Neighbor{Name: s.Pool.Name, Provider: s.Pool.Spec.Template.Provider, OldestMovable: oldest}
}
