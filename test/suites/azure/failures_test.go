//go:build compat

package azure_test

import (
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/kubelet"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

const (
	inOneZone  = "{key: topology.kubernetes.io/zone, operator: In, values: [southcentralus-1]}"
	inTwoZones = "{key: topology.kubernetes.io/zone, operator: In, values: [southcentralus-1, southcentralus-2]}"
	// outlastsStall is longer than it takes two failed starts to stall a rollout.
	outlastsStall = 90 * time.Second
)

// Each has a family of VMs to itself, since the provider hides a whole family from all pools.
var (
	shortage = &scene{
		name: "shortage", story: "two zonal shortages in a row do not keep a rollout from its end",
		size: "Standard_D2_v5", cause: "Drifted", detail: "ImageDrift",
		act: releaseAndGate(fixtures.Azure{Image: 2, Failures: 2, ErrorCode: "ZonalAllocationFailed"}),
		expect: func(s *scene) {
			s.expectRolledOut()
			Expect(s.failedStarts()).To(HaveLen(2))
		},
	}
	refusalScenes = []*scene{
		shortage,
		{
			name: "exhausted", story: "a pool whose two zones have both run out waits for capacity, and is not Stalled",
			size: "Standard_D2_v3", requirements: []string{inTwoZones},
			act: runOut(fixtures.Azure{Image: 2, Failures: 2, ErrorCode: "ZonalAllocationFailed"}),
			expect: func(s *scene) {
				Expect(s.failedStarts()).To(HaveEach(HaveField("Status.ProviderID", Not(BeEmpty()))))
				s.expectWaitsForCapacity("(ZonalAllocationFailure)")
			},
		},
		{
			name: "unavailable", story: "a pool whose only size is refused at once waits for capacity, and is not Stalled",
			size: "Standard_D2_v2", requirements: []string{inOneZone}, isSpot: true,
			act:    runOut(fixtures.Azure{Image: 2, Failures: 1, ErrorCode: "SkuNotAvailable", AtOnce: true}),
			expect: func(s *scene) { s.expectWaitsForCapacity("") },
		},
	}
)

// runOut leaves the pool no offering, and gives it the time to come to a wrong verdict.
func runOut(azure fixtures.Azure) func(*scene) {
	return func(s *scene) {
		s.release(azure)
		Eventually(s.failedStarts, 4*time.Minute, time.Second).Should(HaveLen(azure.Failures), s.describe)
		time.Sleep(outlastsStall)
	}
}

func (s *scene) expectWaitsForCapacity(code string) {
	Expect(env.Pool(s.name).Disruption().Holds).To(ConsistOf(And(
		HaveField("Kind", v1.HoldInsufficientCapacity), HaveField("Message", ContainSubstring(code)))), s.describe)
	Expect(plugin("", "explain", s.name).Text).
		To(And(ContainSubstring("no instance to give"), Not(ContainSubstring("Stalled")), Not(ContainSubstring("Fix the image"))))
	s.expectNeverStalled()
	Expect(s.holds()).NotTo(ContainElement(HaveField("Kind", v1.HoldPodsUnschedulable)), s.describe)
}

// failedStarts are the NodeClaims that went without ever being initialized.
func (s *scene) failedStarts() []suite.Life {
	return lo.Filter(claims.Of(s.name), func(life suite.Life, _ int) bool { return !life.Gone.IsZero() && !wasInitialized(life) })
}

var evictionScenes = []*scene{
	{
		name: "collected", story: "an evicted spot VM that garbage collection finds is no rollout",
		isSpot: true, cause: "InstanceLost", expect: expectReplaced,
		act: func(s *scene) { env.Interrupt(s.old[0]) },
	},
	{
		name: "unlisted", story: "an evicted spot VM whose Node the cloud deletes is no rollout",
		isSpot: true, cause: "InstanceLost", expect: expectReplaced,
		act: func(s *scene) {
			node := "node/" + env.Nodes(s.name)[0].Name
			env.Interrupt(s.old[0])
			kubectl("wait", node, "--for=condition=Ready=Unknown", "--timeout=1m")
			kubectl("delete", node, "--wait=false", "--ignore-not-found")
		},
	},
	{
		name: "repaired", story: "a spot VM that node repair replaces on notice of its eviction is no rollout",
		isSpot: true, cause: "Unhealthy", expect: expectReplaced,
		act: func(s *scene) {
			kubectl("patch", "node", env.Nodes(s.name)[0].Name, "--subresource=status", "-p", `{"status": {"conditions": [
				{"type": "PreemptionScheduled", "status": "True", "lastTransitionTime": "`+time.Now().Format(time.RFC3339)+`"}]}}`)
		},
	},
}

func expectReplaced(s *scene) {
	// Garbage collection runs every two minutes.
	Eventually(s.claimNames, 3*time.Minute, time.Second).ShouldNot(ContainElement(s.old[0]))
	// A lost node is not drained, so its pod stays until Kubernetes collects that too, a minute or more later.
	Eventually(env.NodeClaims, 3*time.Minute, time.Second).
		WithArguments(s.name, karpv1.ConditionTypeInitialized).ShouldNot(BeEmpty())
	Expect(env.EventReasons(s.name)).NotTo(ContainElement(HavePrefix("Rollout")))
	s.expectNeverStalled()
}

var badImageScenes = []*scene{
	{
		name: "unbootable", story: "an image that does not boot fails the gate, though its error comes as a refusal does",
		failedStart: "FailedToStart",
		act: func(s *scene) {
			s.release(fixtures.Azure{Image: 2, Failures: 1000, ErrorCode: "OSProvisioningTimedOut"})
			s.gate()
			env.SetBudgets(s.name, `[{nodes: "0"}]`)
		},
		expect: func(s *scene) {
			Expect(s.gated).To(And(HaveField("Code", 1), HaveField("Text", ContainSubstring("Stalled (ReplacementNotReady"))))
			Expect(s.left).To(Equal(s.old))
			Expect(s.holds()).NotTo(ContainElement(HaveField("Kind", v1.HoldInsufficientCapacity)))
		},
	},
	{
		name: "crashing", story: "an image on which pods crash fails the gate, and the advice is one that Azure allows",
		cause: "Drifted", detail: "ImageDrift",
		script: kubelet.Script{fixtures.AzureImage(2): {CrashFor: kubelet.Forever}},
		act:    releaseAndGate(fixtures.Azure{Image: 2}),
		expect: func(s *scene) {
			Expect(s.gated).To(And(HaveField("Code", 1), HaveField("Text", And(
				ContainSubstring("Stalled (PodsFailing"), ContainSubstring("CrashLoopBackOff")))), s.describe)
			Eventually(env.Poll(s.name)).Should(HaveField("Rollout().LastStallCause", string(v1.HoldPodsFailing)), s.describe)
			revert, _ := env.AskWayBack(pluginPath(), s.name)
			Expect(revert).To(And(HaveField("Fix", ContainSubstring("no edit to revert")), HaveField("Command", "")))
			stop, _ := env.AskAdvice(pluginPath(), s.name)
			env.Follow(stop)
			Eventually(func() v1.ReasonStatus { return env.Pool(s.name).Reason(v1.ReasonDrifted) }).
				Should(HaveField("State", v1.StateZeroBudget))
		},
	},
}
