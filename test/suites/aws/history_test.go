package aws_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/awslabs/operatorpkg/status"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

// departures are pools that each lose one node, and are named after the cause.
var departures = map[string]*scene{
	"Drifted": {
		nodes: 1, spec: "{template: {spec: {terminationGracePeriod: 40s}}}",
		arrange: func(s *scene) { s.setPDB(0, false) },
	},
	"Expired": {nodes: 1, spec: "{template: {spec: {expireAfter: 45s}}}", act: func(s *scene) {
		s.awaitReplacement()
		s.scale(0)
	}},
	"Empty": {nodes: 1, spec: "{disruption: {consolidateAfter: 0s}}", act: func(s *scene) { s.scale(0) }},
	"Underutilized": {spec: "{disruption: {consolidateAfter: 0s}}", act: func(s *scene) {
		for i, node := range env.Nodes(s.name) {
			applyf(`{apiVersion: v1, kind: Pod, metadata: {name: small-%d}, spec: {nodeName: %s, nodeSelector: {%s: %s},
				terminationGracePeriodSeconds: 0, containers: [{name: app, image: never-pulled}]}}`, i, node.Name, karpv1.NodePoolLabelKey, s.name)
		}
		s.scale(0)
	}},
	"Interrupted":  {nodes: 1, act: func(s *scene) { env.Interrupt(s.old[0]) }},
	"Deleted":      {nodes: 1, act: func(s *scene) { kubectl("delete", "nodeclaim", s.old[0], "--wait=false") }},
	"InstanceLost": {nodes: 1, act: func(s *scene) { kubectl("annotate", "nodeclaim", s.old[0], "test.invalid/lose=true") }},
	"Unhealthy": {nodes: 1, act: func(s *scene) {
		kubectl("patch", "node", env.Nodes(s.name)[0].Name, "--subresource=status", "-p",
			`{"status": {"conditions": [{"type": "KernelReady", "status": "False", "lastTransitionTime": "2026-01-01T00:00:00Z"}]}}`)
	}},
	"FailedToStart": {nodes: 1, act: func(s *scene) {
		env.SetCloud(s.name, fixtures.Cloud{BootTime: time.Hour, ShutdownTime: leaderChange})
		s.scale(2)
		s.old = []string{s.awaitReplacement()}
		s.scale(1)
		// Karpenter gives up on a node a quarter of an hour after this time.
		Eventually(func() error {
			claim := &karpv1.NodeClaim{}
			lo.Must0(env.Client.Get(ctx, client.ObjectKey{Name: s.old[0]}, claim))
			i := slices.IndexFunc(claim.Status.Conditions, func(c status.Condition) bool { return c.Type == karpv1.ConditionTypeRegistered })
			claim.Status.Conditions[i].LastTransitionTime = metav1.NewTime(time.Now().Add(-time.Hour))
			return env.Client.Status().Update(ctx, claim)
		}).Should(Succeed())
	}},
}

// neverUsed launches a node for a pod that is gone by the time that it has booted.
var neverUsed = &scene{name: "gone-unused", nodes: 1, spec: "{disruption: {consolidateAfter: 0s}}", act: func(s *scene) {
	env.SetCloud(s.name, fixtures.Cloud{BootTime: 20 * time.Second, ShutdownTime: leaderChange})
	s.scale(2)
	s.awaitReplacement()
	s.scale(1)
}}

// leaderChange is long enough for another controller to take over.
const leaderChange = 15 * time.Second

func (s *scene) scale(replicas int) {
	kubectl("scale", "deployment", s.name, fmt.Sprint("--replicas=", replicas))
}

// firstRecord waits for that of the first of the scene's old nodes to be gone.
func (s *scene) firstRecord() (first fixtures.Record) {
	GinkgoHelper()
	s.awaitActed()
	Eventually(func() (isFound bool) {
		first, isFound = lo.Find(env.Records(s.name), func(r fixtures.Record) bool {
			return slices.Contains(s.old, r.NodeClaim) && !slices.Contains(claimNames(s.name), r.NodeClaim)
		})
		return isFound
	}, 3*time.Minute, time.Second).Should(BeTrue(), s.describe)
	return first
}

// expectRecords holds the records of a pool against the NodeClaims that a watch saw go, and returns how many there are.
func (s *scene) expectRecords(causeOf func(suite.Life) string) (count int) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		records := lo.GroupBy(env.Records(s.name), func(r fixtures.Record) string { return r.NodeClaim })
		count = len(records)
		for _, life := range claims.Of(s.name) {
			switch {
			case life.Status.ProviderID == "" || life.DeletionTimestamp == nil:
				g.Expect(records).NotTo(HaveKey(life.Name))
			case !life.Gone.IsZero():
				g.Expect(records[life.Name]).To(ConsistOf(HaveField("Cause", causeOf(life))), life.Name)
			}
		}
	}).WithPolling(time.Second).Should(Succeed())
	return count
}

func wasInterrupted(life suite.Life) bool { return life.Annotations["test.invalid/interrupt"] != "" }

// inRollout gives the cause where nodes go only by drift or by an interruption.
func inRollout(life suite.Life) string {
	if wasInterrupted(life) && !life.StatusConditions().IsTrue(karpv1.ConditionTypeDisruptionReason) {
		return "Interrupted"
	}
	return "Drifted"
}

func historySpecs() {
	BeforeAll(func() {
		for cause, s := range departures {
			s.name = "gone-" + strings.ToLower(cause)
			s.prepare = func(s *scene) { env.SetCloud(s.name, fixtures.Cloud{ShutdownTime: leaderChange}) }
		}
		second := runReplica()
		play(append(inKeyOrder(departures), neverUsed))

		By("killing the leader while the first nodes go, and stopping the next while others do")
		Eventually(env.Records).WithArguments(departures["Drifted"].name).ShouldNot(BeEmpty())
		// A lost instance's NodeClaim is gone within a second, and leaves nothing for the next leader.
		departures["InstanceLost"].firstRecord()
		controller.Kill()
		kubectl("delete", "lease", v1.Reporter)
		Eventually(second.Log).Should(ContainSubstring("reporting status.disruption"))
		runReplica()
		Eventually(env.Records, 2*time.Minute).WithArguments(departures["Empty"].name).ShouldNot(BeEmpty())
		second.Stop()
	})

	for _, cause := range slices.Sorted(maps.Keys(departures)) {
		It("has one record of a node that went as "+cause, func() {
			s := departures[cause]
			first := s.firstRecord()
			Expect(first).To(And(HaveField("Cause", cause), HaveField("InstanceType", "m5.large"), HaveField("ImageID", fixtures.Image(1))))
			Expect(lo.Filter(env.Records(s.name), func(r fixtures.Record, _ int) bool { return r.NodeClaim == first.NodeClaim })).To(HaveLen(1))
		})
	}

	It("keeps the first cause, though EC2 has reported each termination as an interruption", func() {
		for _, cause := range []string{"Deleted", "FailedToStart", "Unhealthy", "Interrupted"} {
			first := departures[cause].firstRecord()
			Expect(kubectl("get", "events", "--field-selector=reason=InstanceTerminating,involvedObject.name="+first.NodeClaim)).
				To(ContainSubstring("Instance is terminating"), cause)
			Expect(first.Detail).To(Equal(lo.Ternary(cause == "Interrupted", "SpotInterrupted", "")), cause)
		}
	})

	It("says whether an empty node was ever used", func() {
		Expect(env.WholeRecords(departures["Empty"].name)).To(HaveEach(HaveField("Used", HaveValue(BeTrue()))))
		Eventually(env.WholeRecords, time.Minute).WithArguments(neverUsed.name).
			Should(ConsistOf(And(HaveField("Cause", BeEquivalentTo("Empty")), HaveField("Used", HaveValue(BeFalse())))))
	})

	It("marks the pod that a grace period forced, and none that was evicted", func() {
		web := func(s *scene, isForced bool) []fixtures.RecordedWorkload {
			return []fixtures.RecordedWorkload{{Namespace: "default", Kind: "Deployment", Name: s.name, Pods: 1, Forced: isForced}}
		}
		Eventually(departures["Drifted"].firstRecord).Should(And(HaveField("Workloads", web(departures["Drifted"], true)), HaveField("Detail", "AMIDrift")))
		Expect(env.Records(healthyScenes[0].name)).To(HaveEach(And(HaveField("Workloads", web(healthyScenes[0], false)), HaveField("WorkloadsPartial", false))))
	})

	It("has each node of the rollouts before", func() {
		for _, s := range healthyScenes {
			Expect(s.expectRecords(inRollout)).To(BeNumerically(">=", s.size()), s.name)
		}
		Expect(env.Records("runner")).To(ContainElement(HaveField("HeldBy", ContainElement(HaveField("Kind", "PodDoNotDisrupt")))))
	})

	It("tells in one command what was moved and why, once Karpenter's events are gone", func() {
		kubectl("delete", "--raw", "/api/v1/namespaces/default/events")
		Expect(plugin("history", "-n", "default").Text).To(And(
			ContainSubstring("Drifted (AMIDrift)"), ContainSubstring("default/gone-drifted (forced)"), ContainSubstring("The records reach back")))
		Expect(plugin("explain", "node/"+departures["Interrupted"].firstRecord().NodeName).Text).To(ContainSubstring("ago as Interrupted"))
	})
}
