package holds

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

var podsUnschedulable = &kind{
	name: v1.HoldPodsUnschedulable,
	find: func(s *search) {
		for c, event := range s.events(karpenter.CauseUnschedulable) {
			if !slices.Contains(event.PoolsAtLimit, s.Pool.Name) && !s.followsShortage(event) {
				unfit := s.podsNamed(event.Pods, c)
				f := Finding{Stage: c.stage, Unfit: unfit, Objects: ownersOf(unfit, event.Pods, c), Since: s.eventTime(event)}
				s.add(c, lo.Ternary(s.mayFollowShortage(event) || s.mayBeOver(event), f, f.lasting()))
			}
		}
	},
	reads: reading(snapshot.SourceEvents),
	message: func(g Group) string {
		return fmt.Sprintf("Pods would fit on no other node (%s), which holds %s.", g.names(), g.held())
	},
	advice: warning(always("Make the pods' node selectors, affinities and tolerations " +
		"fit the pool's present template, or change the template.")),
}

// ownersOf names the workloads of pods on the candidate's node, or the pods themselves if none could be read.
func ownersOf(pods []*snapshot.Pod, keys []string, c *candidate) []string {
	if len(pods) > 0 {
		return lo.Map(pods, func(pod *snapshot.Pod, _ int) string { return pod.Owner() })
	}
	if len(keys) == 0 {
		return []string{"Node " + c.NodeName()}
	}
	return lo.Map(keys, func(key string, _ int) string { return "Pod " + key })
}
