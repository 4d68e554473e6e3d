package holds

import (
	"fmt"
	"time"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/text/words"
)

// slowToTerminate is well above the five minutes that EC2 can take.
const slowToTerminate = 15 * time.Minute

var instanceTerminating = &kind{
	name: v1.HoldInstanceTerminating,
	find: func(s *search) {
		for c := range s.at(v1.StageDraining) {
			if f := s.onNode(c); c.Claim.InstanceTerminating && s.now.Sub(f.Since) >= slowToTerminate {
				s.add(c, f)
			}
		}
	},
	reads: reading(),
	message: func(g Group) string {
		return fmt.Sprintf("The cloud provider is still terminating %s (%s).", words.Count(g.Nodes, "instance"), g.names())
	},
	advice: always("Check the instance at the cloud provider. It no longer uses budget."),
}
