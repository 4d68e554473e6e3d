package explain

import (
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// NotReadyNode is one that has started, and is not Ready now.
type NotReadyNode struct {
	NodeName  string             `json:"nodeName"`
	NodeClaim string             `json:"nodeClaim"`
	State     snapshot.NodeState `json:"nodeState"`
	Since     time.Time          `json:"since,omitzero"`
	// RepairBlocked says that Karpenter has refused to repair it.
	RepairBlocked bool `json:"repairBlocked,omitempty"`

	readiness string
}

// isNotReady leaves out the nodes that are expected not to be Ready.
func isNotReady(m snapshot.Member) bool {
	return m.Node != nil && !m.Node.Ready && m.IsInitialized() && !m.Claim.InstanceTerminating
}

// describeReadiness gives "unreachable for 3h".
func describeReadiness(node *snapshot.Node, now time.Time) string {
	if node.NotReadySince.IsZero() {
		return node.State().Phrase()
	}
	return node.State().Phrase() + " for " + words.Span(now.Sub(node.NotReadySince))
}

// notReady has the longest so first.
func (p *pool) notReady() (nodes []NotReadyNode) {
	for _, member := range p.Members {
		if isNotReady(member) {
			nodes = append(nodes, NotReadyNode{
				NodeName: member.Node.Name, NodeClaim: member.Claim.Name, State: member.Node.State(),
				Since: member.Node.NotReadySince, readiness: describeReadiness(member.Node, p.now),
				RepairBlocked: p.repairRefusal(member) != nil,
			})
		}
	}
	slices.SortStableFunc(nodes, func(a, b NotReadyNode) int { return a.Since.Compare(b.Since) })
	return nodes
}

func (p *pool) repairRefusal(member snapshot.Member) *snapshot.Event {
	event, _ := lo.Find(p.currentEvents(member), func(e *snapshot.Event) bool {
		return e.Reason == karpenter.ReasonRepairBlocked
	})
	return event
}

// whileNotReady adds to what the budget of the given field says, where NotReady nodes use it up.
func (p *pool) whileNotReady(budget, field string) (message, fix string) {
	for _, member := range p.Members {
		if refusal := p.repairRefusal(member); refusal != nil && isNotReady(member) {
			return budget + " Karpenter does not repair them: " + shorten(refusal.Message) + ".",
				"Find out what the NotReady nodes have in common, and then repair them or delete their NodeClaims. " +
					"No budget lifts that limit on repair."
		}
	}
	return budget, "Repair or delete the NotReady nodes, or raise " + field + "."
}
