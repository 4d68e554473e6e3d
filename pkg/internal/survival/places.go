package survival

import (
	"github.com/disruptionstatus/disruption-status/pkg/internal/drift"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// place is what a pod's node is to the rollout. The zero value is a node that has no part in it.
type place struct {
	// One of these is true for a node of the pool, or of another pool with the same NodeClass.
	isNew, isOutdated bool
	// isLeftOut says that the node is NotReady or deleting, so that its pods tell nothing of it.
	isLeftOut bool
}

type places struct {
	in  Input
	own map[string]place
}

func newPlaces(in Input) places {
	p := places{in: in, own: make(map[string]place, len(in.Members))}
	for _, member := range in.Members {
		p.own[member.NodeName()] = place{isNew: true, isLeftOut: isLeftOut(member)}
	}
	for _, outdated := range in.Outdated {
		p.own[outdated.NodeName()] = place{isOutdated: true, isLeftOut: isLeftOut(outdated.Member)}
	}
	delete(p.own, "")
	return p
}

func (p places) of(node string) place {
	if found, isOwn := p.own[node]; isOwn {
		return found
	}
	member, isManaged := p.in.Workloads.Nodes[node]
	if !isManaged {
		return place{}
	}
	found, shape, template := place{isLeftOut: isLeftOut(member)}, member.Claim.Shape.Value(), p.in.Pool.Spec.Template
	if shape.NodeClass == template.NodeClass && shape.Provider == template.Provider {
		found.isOutdated = member.Claim.Drifted || drift.NodeClassReason(p.in.NodeClass, member) != ""
		found.isNew = !found.isOutdated
	}
	return found
}

func isLeftOut(member snapshot.Member) bool {
	return member.IsDeleting() || member.Node == nil || !member.Node.Ready || !member.Node.Deleted.IsZero()
}
