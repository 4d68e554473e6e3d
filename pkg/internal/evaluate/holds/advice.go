package holds

import (
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

// Advice says what to change. Command, if there is one, does it or begins it.
type Advice struct {
	Fix     string `json:"fix,omitempty"`
	Command string `json:"command,omitempty"`
}

// Situation is what advice depends on besides the hold.
type Situation struct {
	Pool *snapshot.Pool
	// IsOverdue says that the hold has stood past the progress deadline, so that waiting is no advice.
	IsOverdue bool
}

// Advice is about the group's first object, so that it fits a headline which names that.
func (g Group) Advice(in Situation) Advice {
	if causes := g.Causes(); len(causes) > 0 {
		g = causes[0]
	}
	return kindOf(g.Kind).advice(g, in)
}

func always(fix string) func(Group, Situation) Advice {
	return func(Group, Situation) Advice { return Advice{Fix: fix} }
}

// AskKarpenter says where Karpenter gives its reasons.
func AskKarpenter(pool *snapshot.Pool) string {
	if karpenter.IsRunByCloud(pool.Spec.Template.Provider) {
		return "Read the events on the NodeClaims, and then ask the cloud's support, since the cloud runs Karpenter."
	}
	return "Read Karpenter's log and its events on the NodeClaims, and check that karpenter_cluster_state_synced is 1."
}
