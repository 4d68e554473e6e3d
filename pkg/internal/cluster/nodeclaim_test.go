package cluster

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

var _ = DescribeTable("after a reboot that ended at 10:00, a DisruptionReason",
	func(reason, since string, want v1.Cause) {
		claim := claimWith("a", fmt.Sprintf(`status: {conditions: [
			{type: Rebooting, status: "False", lastTransitionTime: "2026-03-01T10:00:00Z"},
			{type: DisruptionReason, status: "True", reason: %s, lastTransitionTime: "2026-03-01T%s:00Z"}]}`, reason, since))
		Expect(claim.Cause).To(Equal(want))
	},
	Entry("from before is left over, and uses no budget", "Unhealthy", "09:58", v1.Cause("")),
	Entry("from later is a new disruption", "Drifted", "10:01", v1.Cause("Drifted")),
	Entry("cannot pass for another reboot", "Rebooting", "10:01", v1.CauseUnspecified),
	Entry("cannot pass for a NotReady node", "NotReady", "10:01", v1.CauseUnspecified),
)
