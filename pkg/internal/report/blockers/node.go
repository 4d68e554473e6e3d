package blockers

import (
	"cmp"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/fleet"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Node is a node with all that would hold it. If its NodeClaim could not be read, it has only a name besides.
type Node struct {
	Name         string    `json:"name"`
	NodeClaim    string    `json:"nodeClaim,omitempty"`
	NodePool     string    `json:"nodePool,omitempty"`
	CreationTime time.Time `json:"creationTime,omitzero"`
	Outdated     *bool     `json:"outdated,omitempty"`
	// ExpiryTime is absent for never.
	ExpiryTime time.Time `json:"expiryTime,omitzero"`
	// HeldBy has the worst first.
	HeldBy []Blocker `json:"heldBy"`
}

func (n *Node) worst() effect {
	if len(n.HeldBy) == 0 {
		return noEffect
	}
	return n.HeldBy[0].effect()
}

// nodesOf puts the outdated first, since they are what is left of a rollout, and then the worst held.
func (q Question) nodesOf(pools []fleet.Pool, items []Item) []*Node {
	heldBy := map[*snapshot.NodeClaim][]Blocker{}
	for _, item := range items {
		for _, f := range lo.UniqBy(item.findings, func(f holds.Finding) *snapshot.NodeClaim { return f.Member.Claim }) {
			// An item of annotated nodes names them all.
			blocker := item.Blocker
			blocker.Objects = append([]string{}, f.ObjectNames()...)
			heldBy[f.Member.Claim] = append(heldBy[f.Member.Claim], blocker)
		}
	}
	nodes := []*Node{}
	for _, pool := range pools {
		outdated := pool.DriftReasons()
		for _, member := range pool.Members {
			claim := member.Claim
			if q.Namespace != "" && len(pool.Workloads.Pods[member.NodeName()])+len(heldBy[claim]) == 0 {
				continue
			}
			node := &Node{Name: nameOf(member), HeldBy: append([]Blocker{}, heldBy[claim]...)}
			if !claim.IsPlaceholder() {
				node.NodeClaim, node.NodePool, node.Outdated = claim.Name, pool.Pool.Name, new(lo.HasKey(outdated, claim))
				node.CreationTime, node.ExpiryTime = claim.Created, claim.ExpiryTime()
			}
			nodes = append(nodes, node)
		}
	}
	isNew := func(n *Node) int { return lo.Ternary(lo.FromPtr(n.Outdated), 0, 1) }
	slices.SortStableFunc(nodes, func(a, b *Node) int { return cmp.Or(isNew(a)-isNew(b), cmp.Compare(a.worst(), b.worst())) })
	return nodes
}
