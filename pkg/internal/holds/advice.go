package holds

import (
	"fmt"
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/terminal"
)

// Advice says what to change. Command, if there is one, does it or begins it, and takes no workload down.
type Advice struct {
	Fix     string `json:"fix,omitempty"`
	Command string `json:"command,omitempty"`
	// OtherFix and OtherCommand are a second choice. If that stops a workload's last Ready pod, it says so.
	OtherFix     string `json:"otherFix,omitempty"`
	OtherCommand string `json:"otherCommand,omitempty"`
	// These follow a fix that only stops a bad rollout: first the revert, and then the end of the freeze.
	Revert        string `json:"revert,omitempty"`
	RevertCommand string `json:"revertCommand,omitempty"`
	Undo          string `json:"undo,omitempty"`
	UndoCommand   string `json:"undoCommand,omitempty"`
}

// PrintFix writes the fix after a lead such as "  Fix: ", and the second choice below it.
func (a Advice) PrintFix(page *terminal.Page, lead string) {
	page.Advice(lead, a.Fix, a.Command)
	page.Advice(fmt.Sprintf("%*s", len(lead), "Or: "), a.OtherFix, a.OtherCommand)
	page.Advice(fmt.Sprintf("%*s", len(lead), "Then: "), a.Revert, a.RevertCommand)
	page.Advice(fmt.Sprintf("%*s", len(lead), "Last: "), a.Undo, a.UndoCommand)
}

// Situation is what advice depends on besides the hold.
type Situation struct {
	Pool *snapshot.Pool
	// Roster is nil if no pods were read.
	Roster *Roster
	// Nodes is the size of the pool, and AtOnce how many of them the budgets let drift take together when open.
	Nodes, AtOnce int32
	Now           time.Time
	// IsOverdue says that the hold has stood past the progress deadline, so that waiting is no advice.
	IsOverdue bool
	// Halt is nil unless workloads fail on the new nodes of the pool's NodeClass.
	Halt *Halt
	// IsForeseen says that the nodes have not drifted, so that no fix takes down a workload that it is not about.
	IsForeseen bool
}

// Advice is about the group's first object, so that it fits a headline which names that.
func (g Group) Advice(in Situation) Advice {
	if in.Halt != nil && g.Kind != v1.HoldPodsFailing {
		return in.Halt.Instead()
	}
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
