package holds

import (
	"fmt"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

var volumeAttached = &kind{
	name: v1.HoldVolumeAttached,
	find: func(s *search) {
		for c := range s.at(v1.StageDraining) {
			if c.Claim.AwaitingVolumes && !c.Claim.InstanceTerminating {
				s.add(c, s.onNode(c))
			}
		}
	},
	listAfter: usually,
	reads:     reading(),
	message: func(g Group) string {
		return fmt.Sprintf("Volumes that are still attached hold %s (%s).", g.held(), g.names())
	},
	advice: always("Find the node's volumes with kubectl get volumeattachments, and check their CSI driver."),
}
