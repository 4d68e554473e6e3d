package aws_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

// longerThanListing is past the minute after which a lasting cause stalls, and the two after which another is listed.
const longerThanListing = 3 * time.Minute

func inZone(zone string) []string {
	return []string{"{key: topology.kubernetes.io/zone, operator: In, values: [" + zone + "]}"}
}

var healthyScenes = []*scene{
	{
		name: "image", story: "the image is new",
		expect: func(s *scene) {
			Expect(env.Pool(s.name).Rollout().Changes).To(ConsistOf(And(HaveField("Object", "EC2NodeClass/image"), HaveField("Field", "image"),
				HaveField("Before", fixtures.Image(1)), HaveField("After", fixtures.Image(2)+" (node-v2)"), HaveField("Manager", "aws.test"))))
			Expect(env.Events(s.name)).To(ContainElement(And(HaveField("Reason", v1.EventRolloutStarted), HaveField("Note", ContainSubstring("node-v2")))))
		},
	},
	{
		name: "published", story: "the cloud publishes an image that the selector finds", classSpec: "{amiSelectorTerms: [{tags: {family: published}}]}",
		prepare: func(s *scene) { env.SetCloud(s.name, fixtures.Cloud{Published: 1}) },
		act:     func(s *scene) { env.SetCloud(s.name, fixtures.Cloud{Published: 2}) },
		expect: func(s *scene) {
			Expect(env.Pool(s.name).Rollout().Changes).To(ConsistOf(And(HaveField("After", HaveSuffix("(published-v2)")), HaveField("Manager", ""))))
		},
	},
	{
		name: "quick-edits", story: "each replacement is outdated by another edit as soon as it is launched", nodes: 1,
		replaced: func(s *scene) int32 {
			// Karpenter is free to launch a spare node on the way, which the next edit outdates too.
			outdated := lo.CountBy(claims.Of(s.name), func(life suite.Life) bool {
				return life.Status.ImageID != "" && life.Status.ImageID != fixtures.Image(5)
			})
			Expect(outdated).To(BeNumerically(">=", 4))
			return int32(outdated)
		},
		act: func(s *scene) {
			first := s.old
			for image := 2; image <= 5; image++ {
				s.old = claimNames(s.name)
				env.EditEC2NodeClass(s.name, fixtures.ImageSpec(image))
				s.awaitReplacement()
			}
			s.old = first
		},
	},
	{
		name: "group", story: "a security group is taken out",
		act: func(s *scene) { env.EditEC2NodeClass(s.name, "{securityGroupSelectorTerms: [{id: sg-test1}]}") },
	},
	{
		name: "user-data", story: "the user data is new",
		act: func(s *scene) { env.EditEC2NodeClass(s.name, `{userData: "#!/bin/sh\ntrue"}`) },
	},
	{
		name: "retry", story: "one launch is refused, and the next works", instanceTypes: "t3.large",
		arrange: func(s *scene) { env.SetCloud(s.name, fixtures.Cloud{Refusals: 1}) },
	},
	{
		name: "interrupted", story: "a replacement is interrupted while it boots", nodes: 1,
		arrange: func(s *scene) { env.SetCloud(s.name, fixtures.Cloud{BootTime: 75 * time.Second}) },
		act: func(s *scene) {
			s.newImage()
			env.Interrupt(s.awaitReplacement())
		},
		expect: func(s *scene) {
			// How many NodeClaims Karpenter makes on the way is its own affair.
			Expect(lo.Filter(claims.Of(s.name), func(life suite.Life, _ int) bool { return wasInterrupted(life) })).To(ConsistOf(And(
				HaveField("Name", Not(BeElementOf(s.old))), HaveField("Status.NodeName", BeEmpty()), HaveField("Gone", Not(BeZero())))))
		},
	},
	{
		name: "runner", story: "a pod with do-not-disrupt and no owner ends by itself",
		arrange: func(s *scene) { s.addPod(corev1.RestartPolicyNever, "true") },
		act: func(s *scene) {
			s.newImage()
			time.Sleep(longerThanListing)
			kubectl("annotate", "pod", s.name, cluster.KwokIgnores+"=true")
			kubectl("patch", "pod", s.name, "--subresource=status", "-p", `{"status": {"phase": "Succeeded"}}`)
		},
		expect: func(s *scene) {
			Expect(s.holds()).To(ContainElement(And(HaveField("Kind", v1.HoldPodDoNotDisrupt), HaveField("Lasting", false))))
		},
	},
	{
		name: "operator", story: "an operator keeps its own PodDisruptionBudget closed for minutes",
		arrange: func(s *scene) { s.setPDB(0, true) },
		act: func(s *scene) {
			s.newImage()
			time.Sleep(longerThanListing)
			s.setPDB(1, true)
		},
		expect: func(s *scene) {
			Expect(s.holds()).To(ContainElement(And(HaveField("Kind", v1.HoldPodDisruptionBudget), HaveField("Lasting", false))))
		},
	},
	{
		name: "one-zone", story: "a launch is refused in the pool's only zone", instanceTypes: "m7i-flex.large", requirements: inZone("test-zone-1a"),
		arrange: func(s *scene) { env.SetCloud(s.name, fixtures.Cloud{Refusals: 1}) },
		expect: func(s *scene) {
			Expect(s.holds()).To(And(HaveEach(HaveField("Kind", v1.HoldInsufficientCapacity)), ContainElement(HaveField("Message", ContainSubstring("InsufficientInstanceCapacity")))))
		},
	},
	{
		name: "neighbour", story: "that refusal leaves another pool no offering", nodes: 1, instanceTypes: "m7i-flex.large", requirements: inZone("test-zone-1a"),
		act: func(s *scene) {
			Eventually(env.Poll("one-zone"), 3*time.Minute).Should(HaveField("Disruption().Holds", Not(BeEmpty())))
			s.newImage()
		},
		expect: func(s *scene) {
			Expect(s.holds()).To(And(Not(BeEmpty()), HaveEach(HaveField("Lasting", false))), s.describe)
		},
	},
	{
		name: "slow-shutdown", story: "instances take minutes to shut down",
		prepare: func(s *scene) { env.SetCloud(s.name, fixtures.Cloud{ShutdownTime: longerThanListing}) },
		expect: func(s *scene) {
			Expect(s.holds()).To(BeEmpty())
			Expect(history.Of(s.name)).To(ContainElement(HaveField("Rollout()", And(HaveField("Replaced", BeZero()), HaveField("LastProgressTime", Not(BeNil()))))))
			Expect(env.Pool(s.name).Rollout().SecondsPerNode).To(BeNumerically("<", longerThanListing.Seconds()))
		},
	},
}

func healthySpecs() {
	for _, s := range healthyScenes {
		It(s.story, func() {
			s.expectComplete()
			s.expectNeverStalled()
			Expect(rolloutEvents(s.name)).To(Equal([]string{v1.EventRolloutStarted, v1.EventRolloutCompleted}), s.describe)
			replaced := s.size()
			if s.replaced != nil {
				replaced = s.replaced(s)
			}
			Expect(env.Pool(s.name).Rollout().Replaced).To(Equal(replaced))
			if s.expect != nil {
				s.expect(s)
			}
		})
	}
}
