package holds

import (
	"fmt"
	"time"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/shell"
)

var volumeAttached = &kind{
	name: v1.HoldVolumeAttached,
	find: func(s *search) {
		for c := range s.at(v1.StageDraining) {
			switch f := s.onNode(c); {
			case c.Claim.InstanceTerminating:
			case c.Claim.AwaitingVolumes:
				s.add(c, f)
			case isPresumedToAwaitVolumes(c.Member, s.Workloads, s.now):
				f.Since = lo.Latest(f.Since, c.Claim.LastPodEventTime)
				f.Detail = "That is inferred, since no pod is left to evict " +
					"and Karpenter does not say what it waits for"
				s.add(c, f)
			}
		}
	},
	listAfter: defaultListAfter,
	reads:     reading(),
	message: func(g Group) string {
		return fmt.Sprintf("Volumes that are still attached hold %s (%s).%s", g.held(), g.names(),
			asSentence(g.first().Detail))
	},
	advice: func(g Group, in Situation) Advice {
		advice := adviceOnVolumes
		if g.first().Detail != "" {
			advice.Fix += " If the node has no volume, the instance may fail to end. " + AskKarpenter(in.Pool)
		}
		return advice
	},
}

var adviceOnVolumes = Advice{
	Fix: "Find the node's volumes, and check their CSI driver. If that is gone, " +
		"detach each at the cloud provider, and then delete the VolumeAttachment.",
	Command: shell.Kubectl("get", "volumeattachments"),
}

// isPresumedToAwaitVolumes is for the releases that set no condition between the deletion and the end of the instance.
// That the Node is deleting shows that Karpenter has begun.
func isPresumedToAwaitVolumes(member snapshot.Member, workloads *snapshot.Workloads, now time.Time) bool {
	step, _ := member.Step()
	return step == snapshot.StepDraining && !member.Claim.TellsOfDrain && !lo.FromPtr(member.Node).Deleted.IsZero() &&
		workloads.HasAll(snapshot.SourcePods) && len(podsLeft(member, workloads, now)) == 0
}
