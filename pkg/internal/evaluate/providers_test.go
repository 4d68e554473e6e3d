package evaluate_test

import (
	"strings"
	"time"
	"unique"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/pkg/internal/holds"
	"github.com/disruptionstatus/disruption-status/pkg/internal/karpenter"
	"github.com/disruptionstatus/disruption-status/pkg/internal/snapshot"
)

const (
	asyncError = "AsyncProvisioningError"
	onVM       = "Failed to register: creating nodeclaim, "
	onMachine  = `Failed to register: failed to create AKS machine "web-x7k2p" during LRO, ` +
		"handled provisioning error: creating nodeclaim, "
	zonalShortage = "unable to allocate resources in the selected zone (westus2-1). " +
		"(will try a different zone to fulfill your request)"
	regionalQuota = "insufficient capacity, regional on-demand vCPU quota limit for subscription has been reached."
	noBoot        = "Failed to register: ERROR CODE: VMExtensionProvisioningError"
	noneLeft      = "insufficient capacity, all requested instance types were unavailable during launch"
	noOffering    = fitsNowhere + "no instance type has the required offering"
)

func skuUnavailable(capacityType string) string {
	return "the requested SKU is unavailable for instance type Standard_D2s_v5 in zone westus2-1 with capacity type " +
		capacityType + ", for more details please visit: https://aka.ms/azureskunotavailable"
}

func azureScene() *scene {
	s := newScene(0, one)
	s.edit("{template: {spec: {nodeClassRef: {group: " + karpenter.GroupAzure + "}}}}")
	s.karpenterSees()
	s.addNode()
	s.run(5 * time.Minute)
	return s
}

// failOnAzure has a NodeClaim launch, and go a minute later with the provider's event.
func (s *scene) failOnAzure(message string) {
	name := s.addStartingNode()
	s.change(name, func(m *snapshot.Member) {
		shape := m.Claim.Shape.Value()
		shape.Provider = karpenter.GroupAzure
		m.Claim.Shape = unique.Make(shape)
	})
	s.run(time.Minute)
	s.addEvent(name, asyncError, message)
	s.change(name, func(m *snapshot.Member) { m.Claim.Deleted = s.now })
	s.run(interval)
	s.remove(name)
}

var _ = DescribeTable("a refusal is read", func(reason, message, code string, hidden time.Duration) {
	reading := karpenter.Read(reason, message)
	Expect(reading).To(And(HaveField("Cause", karpenter.CauseRefused), HaveField("ErrorCode", code)))
	Expect(reading.HiddenFor(karpenter.GroupAWS)).To(Equal(hidden + time.Minute))
},
	Entry("for a zone of Azure", asyncError, onVM+zonalShortage, "ZonalAllocationFailure", time.Hour),
	Entry("for an AKS machine", asyncError, onMachine+zonalShortage, "ZonalAllocationFailure", time.Hour),
	Entry("for a size", asyncError, onVM+"unable to allocate resources with selected VM size (Standard_D2s_v5). "+
		"(will try a different VM size to fulfill your request)", "AllocationFailure", time.Hour),
	Entry("for a size in a zone", asyncError, onVM+"unable to allocate resources in the selected zone (westus2-1) with "+
		"spot capacity type and Standard_D2s_v5 VM size. (will try a different zone, capacity type or VM size to fulfill "+
		"your request)", "OverconstrainedZonalAllocationFailure", time.Hour),
	Entry("for a size in all zones", asyncError, onVM+"unable to allocate resources in all zones with spot capacity type "+
		"and Standard_D2s_v5 VM size.", "OverconstrainedAllocationFailure", time.Hour),
	Entry("for a spot SKU", asyncError, onVM+skuUnavailable("spot"), "SKUNotAvailable", time.Hour),
	Entry("for an on-demand SKU", asyncError, onVM+skuUnavailable("on-demand"), "SKUNotAvailable", 23*time.Hour),
	Entry("for a family's quota", asyncError, onVM+"subscription level spot vCPU quota for Standard_D2s_v5 has been "+
		"reached (may try provision an alternative instance type)", "SubscriptionQuotaReached", time.Hour),
	Entry("for the spot quota", asyncError, onVM+"this subscription has reached the regional vCPU quota for spot "+
		"(LowPriorityQuota).", "SubscriptionQuotaReached", time.Hour),
	Entry("for a region's quota, at once", karpenter.ReasonRefused, "NodeClaim web-x7k2p event: "+regionalQuota,
		"SubscriptionQuotaReached", 3*time.Minute),
	Entry("from AWS, without the details of the request", karpenter.ReasonRefused, "NodeClaim web-x7k2p event: creating "+
		"instance, insufficient capacity, with fleet error(s), VcpuLimitExceeded: You have requested more vCPU capacity "+
		"than your limit allows. (aws-error-code=UnfulfillableCapacity, aws-operation-name=CreateFleet, "+
		"aws-request-id=1, aws-service-name=EC2, aws-status-code=200)", "VcpuLimitExceeded", 3*time.Minute),
	Entry("from AWS, without the names in its text", karpenter.ReasonRefused, "with fleet error(s), Unsupported: See "+
		"DescribeInstanceTypes.; InsufficientInstanceCapacity: There is none.",
		"InsufficientInstanceCapacity, Unsupported", 3*time.Minute),
)

var _ = Describe("on Azure, a rollout", func() {
	It("waits for capacity through shortages in a row, until its deadline", func() {
		s := imageScene(1)
		for range 3 {
			s.failOnAzure(onVM + zonalShortage)
		}
		s.run(5 * time.Minute)
		Expect(s.summary()).To(Equal("0/1 Progressing"))
		Expect(s.state.Status.Holds).To(ConsistOf(
			HaveField("Message", "The cloud has no instance to give (ZonalAllocationFailure), which holds 1 node.")))
		Expect(s.stallsAfter()).To(BeNumerically(">", 20*time.Minute))
	})

	It("waits for capacity too if the events of two shortages arrive only after both NodeClaims have gone", func() {
		s := azureScene()
		s.mark("web-0", "ImageDrift")
		refusals := map[string]time.Time{}
		for range 2 {
			name := s.addStartingNode()
			s.run(10 * time.Second)
			refusals[name] = s.now
			s.change(name, func(m *snapshot.Member) { m.Claim.Deleted = s.now })
			s.run(interval)
			s.remove(name)
		}
		s.run(20 * time.Second)
		Expect(s.state.Status.Holds).To(ConsistOf(HaveField("Kind", v1.HoldReplacementNotReady)))
		for name, at := range refusals {
			event := s.addEvent(name, asyncError, onVM+zonalShortage)
			event.First, event.Last = at, at
		}
		s.run(5 * time.Minute)
		Expect(s.summary()).To(Equal("0/1 Progressing"))
		Expect(s.state.Status.Holds).To(ConsistOf(HaveField("Kind", v1.HoldInsufficientCapacity)))
	})

	It("is Stalled by two new nodes that do not boot, with a shortage before and after them", func() {
		s := azureScene()
		s.mark("web-0", "ImageDrift")
		for _, message := range []string{onVM + zonalShortage, noBoot, noBoot, onVM + zonalShortage} {
			s.failOnAzure(message)
		}
		s.run(2 * time.Minute)
		Expect(s.summary()).To(Equal("0/1 Stalled (ReplacementNotReady)"))
	})

	It("is Stalled by two new nodes that fail for another cause", func() {
		s := imageScene(1)
		for range 2 {
			s.failOnAzure(noBoot)
		}
		s.run(2 * time.Minute)
		Expect(s.summary()).To(Equal("0/1 Stalled (ReplacementNotReady)"))
	})

	DescribeTable("blames pods that find no offering", func(reason, message string, after time.Duration, want v1.HoldKind) {
		s := azureScene()
		s.addEvent("web-x7k2p", reason, message)
		s.run(after)
		s.mark("web-0", "ImageDrift")
		s.addPod("web-0", "Deployment")
		s.pass()
		s.addEvent("web-0", karpenter.ReasonBlocked, noOffering)
		s.run(2 * time.Minute)
		Expect(s.state.Status.Holds).To(ConsistOf(HaveField("Kind", want)))
		isStalled := s.rollout().State == v1.RolloutStalled
		Expect(isStalled).To(Equal(want == v1.HoldPodsUnschedulable))
	},
		Entry("not while it is hidden", asyncError, onVM+zonalShortage, 50*time.Minute, v1.HoldInsufficientCapacity),
		Entry("once it should be back", asyncError, onVM+zonalShortage, 62*time.Minute, v1.HoldPodsUnschedulable),
		Entry("not while it is hidden after a refusal at once",
			karpenter.ReasonRefused, noneLeft, 50*time.Minute, v1.HoldInsufficientCapacity),
		Entry("once that should be back", karpenter.ReasonRefused, noneLeft, 62*time.Minute, v1.HoldPodsUnschedulable),
	)
})

var _ = DescribeTable("the way back from failing workloads", func(provider string, change v1.Change, want string) {
	s := newScene(1, one)
	s.edit("{template: {spec: {nodeClassRef: {group: " + provider + "}}}}")
	halt := holds.Halt{Failing: s.Pool, Changes: []v1.Change{change}, LastChange: "It changed."}
	Expect(halt.Advice().Revert).To(HavePrefix(want))
},
	Entry("is no revert of Azure's image", karpenter.GroupAzure, v1.Change{Field: "image"}, "There is no edit"),
	Entry("or of its version", karpenter.GroupAzure, v1.Change{Field: "kubernetesVersion"}, "There is no edit"),
	Entry("but of an image that came with an edit", karpenter.GroupAzure, v1.Change{Field: "image", Manager: "flux"}, "Revert"),
	Entry("or of another field", karpenter.GroupAzure, v1.Change{Field: "spec.maxPods"}, "Revert"),
	Entry("or of AWS's image", karpenter.GroupAWS, v1.Change{Field: "image"}, "Revert"),
)

var _ = DescribeTable("a grace period that only the NodeClaims have", func(provider string, isChange bool) {
	s := newScene(1, one)
	s.change("web-0", func(m *snapshot.Member) { m.Claim.TerminationGracePeriod = "24h0m0s" })
	s.edit("{template: {spec: {nodeClassRef: {group: " + provider + "}}}}")
	s.drift()
	s.restart()
	s.pass()
	namesIt := ContainElement(HaveField("Field", ContainSubstring("terminationGracePeriod")))
	Expect(s.rollout().Changes).To(And(Not(BeEmpty()), lo.Ternary(isChange, namesIt, Not(namesIt))))
},
	Entry("was taken out of the template", karpenter.GroupAWS, true),
	Entry("is no change in Auto Mode, which adds it", "eks.amazonaws.com", false),
)

var _ = Describe("a field of a newer Karpenter", func() {
	It("is named in both conditions for as long as the pool has it, and changes no verdict", func() {
		const caveat = ` This release of disruption-status does not know "spec.disruption.paused" and ` +
			`"spec.disruption.budgets[0].timeZone", so the counts may be wrong.`
		s := newScene(2, one)
		before := s.state.Conditions()
		s.edit(`{disruption: {paused: true, budgets: [{nodes: "1", timeZone: Europe/Berlin}]}}`)
		s.karpenterSees()
		s.run(2 * time.Minute)
		for i, condition := range s.state.Conditions() {
			Expect(condition).To(And(HaveField("Reason", before[i].Reason), HaveField("Message", before[i].Message+caveat)))
		}

		s.drift()
		s.pass()
		Expect(s.summary()).To(Equal("0/2 Progressing"))
		Expect(strings.Count(s.message(), caveat)).To(Equal(1))

		s.edit("{disruption: {paused: null, budgets: " + one + "}}")
		s.pass()
		Expect(s.state.Conditions()).NotTo(ContainElement(HaveField("Message", ContainSubstring("does not know"))))
	})
})
