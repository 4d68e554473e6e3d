package holds

import (
	"fmt"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/budget"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

var podTerminating = &kind{
	name: v1.HoldPodTerminating,
	find: func(s *search) {
		for c, f := range s.pods {
			end := f.Pod.DeletionTime.Add(karpenter.TerminationSlack)
			if c.stage == v1.StageDraining && s.now.Before(end) {
				f.Since = lo.Latest(f.Since, f.Pod.DeletionRequestTime())
				// It takes a kubelet to stop a pod, and a deadline that has passed has not ended it.
				if c.Node.State() != snapshot.NodeUnreachable && !hasMissedDeadline(c.Claim, s.now) {
					f.Until = budget.Earliest(end, c.Claim.DrainDeadline)
				}
				s.add(c, f)
			}
		}
	},
	listAfter: defaultListAfter,
	reads:     reading(snapshot.SourcePods),
	message:   func(g Group) string { return fmt.Sprintf("Terminating pods (%s) hold %s.", g.names(), g.held()) },
	advice: func(_ Group, in Situation) Advice {
		if in.IsOverdue {
			return Advice{Fix: "Find out why the pods do not stop, and lower their terminationGracePeriodSeconds if they need less."}
		}
		return Advice{Fix: "Wait. For quicker drains, lower the pods' terminationGracePeriodSeconds and check their finalizers."}
	},
}
