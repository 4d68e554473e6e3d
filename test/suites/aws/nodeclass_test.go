package aws_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

const secret = "hunter2-planted"

// classEdits are patches for an EC2NodeClass, with whether each drifts the nodes.
var classEdits = []classEdit{
	{fixtures.ImageSpec(3), true},
	{`{userData: "#!/bin/sh\nexport HOST=${HOSTNAME} TOKEN=` + secret + `"}`, true},
	{"{tags: {" + secret + ": " + secret + "}, context: " + secret + "}", true},
	{"{blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 50Gi}}]}", true},
	{"{securityGroupSelectorTerms: [{id: sg-test2}, {name: " + secret + "}]}", true},
	{"{subnetSelectorTerms: [{tags: {foo: bar}}, {tags: {none: " + secret + "}}]}", false},
	{"{ipPrefixCount: 1}", false},
	{"{metadataOptions: {httpTokens: required}}", false},
}

type classEdit struct {
	patch  string
	drifts bool
}

// gateScenes each begin with another edit, to which the seed may add a second.
var gateScenes = lo.Map(classEdits, func(first classEdit, n int) *scene {
	return &scene{name: fmt.Sprint("gate-", n), nodes: int32(1 + n%2), act: func(s *scene) {
		dice, edits := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), uint64(n))), []classEdit{first}
		if dice.IntN(3) == 0 {
			edits = append(edits, classEdits[dice.IntN(len(classEdits))])
		}
		s.planAndGate(edits, func() {})
	}}
})

// planAndGate holds plan, the plugin's gate and kubectl's against what Karpenter does.
func (s *scene) planAndGate(edits []classEdit, afterEdit func()) {
	manifest := string(fixtures.EC2NodeClass(s.name, lo.Map(edits, func(e classEdit, _ int) string { return e.patch })...))
	planned := pluginWith(manifest, "plan", "-f", "-", "-o", "json")
	Expect(planned.Text + pluginWith(manifest, "plan", "-f", "-").Text).NotTo(ContainSubstring(secret))
	var plans struct {
		Items []struct {
			Outdated int
			Exact    bool
		}
	}
	Expect(json.Unmarshal([]byte(planned.Text), &plans)).To(Succeed())
	applyf("%s", manifest)
	generation := kubectl("get", "ec2nodeclass", s.name, "-o=jsonpath={.metadata.generation}")
	afterEdit()

	old := lo.Ternary(slices.ContainsFunc(edits, func(e classEdit) bool { return e.drifts }), s.old, nil)
	ofKubectl := inBackground(func() {
		kubectl("wait", "nodepool/"+s.name, "--for=jsonpath={.status.disruption.rollout.nodeClassGeneration}="+generation, "--timeout=1m")
		kubectl("wait", "nodepool/"+s.name, "--for=condition=RolledOut", "--timeout=7m")
		Expect(lo.Intersect(claimNames(s.name), old)).To(BeEmpty(), "old NodeClaims when kubectl's gate passed")
	})
	Expect(plugin("wait", s.name, "--for=rolled-out", "--settle=0s", "--fail-on-stall", "--timeout=7m").Code).To(BeZero(), s.describe)
	Expect(lo.Intersect(claimNames(s.name), old)).To(BeEmpty(), "old NodeClaims when the plugin's gate passed")
	<-ofKubectl

	marked := lo.CountBy(claims.Of(s.name), func(life suite.Life) bool { return slices.Contains(s.old, life.Name) && !life.Marked.IsZero() })
	Expect(marked).To(Equal(len(old)), "%s: %v", s.name, edits)
	Expect(plans.Items).To(ConsistOf(HaveField("Outdated", BeNumerically(lo.Ternary(plans.Items[0].Exact, "==", ">="), marked))), "%s: %v", s.name, edits)
	Expect(planned.Code).To(Equal(min(1, plans.Items[0].Outdated)))
}

var (
	stopped = &scene{name: "stopped", nodes: 1, act: func(s *scene) {
		// The other scenes are under way by then, and have to ride this out too.
		time.Sleep(50 * time.Second)
		resume := sync.OnceFunc(env.PauseKarpenter())
		defer resume()
		s.planAndGate([]classEdit{classEdits[rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0)).IntN(5)]}, func() {
			Expect(plugin("wait", s.name, "--for=rolled-out", "--settle=0s", "--timeout=65s").Code).To(Equal(1))
			Expect(env.Pool(s.name).RolledOut().Status).To(Equal(metav1.ConditionUnknown))
			resume()
		})
	}}
	looping = &scene{
		name: "looping", nodes: 1,
		arrange: func(s *scene) {
			env.SetCloud(s.name, fixtures.Cloud{ExtraGroup: "sg-extra", BootTime: 5 * time.Second})
		},
	}
	nodeClassScenes = append([]*scene{stopped, looping}, gateScenes...)
)

func loopSpecs() {
	It("is Stalled where something adds a security group to each instance, until drift is frozen", func() {
		Eventually(env.Poll(looping.name), 6*time.Minute).Should(isStalledOn(v1.HoldDriftLoop), looping.describe)
		Expect(plugin("explain", looping.name).Text).To(And(ContainSubstring("status.securityGroups"), Not(ContainSubstring("raise"))))
		Eventually(env.Poll(looping.name), 3*time.Minute).Should(HaveField("Rollout().DriftChain.Nodes", BeNumerically(">", 3)))
		Expect(lo.Count(rolloutEvents(looping.name), v1.EventRolloutStalled)).To(Equal(1), looping.describe)
		looping.follow("^Stop the waste")
		Eventually(env.Poll(looping.name), 3*time.Minute).Should(HaveField("RolledOut().Reason", "Waiting"))
	})
}

func gateSpecs() {
	for _, s := range append([]*scene{stopped}, gateScenes...) {
		It("passes once no old node is left, and plan has foreseen that: "+s.name, func() {
			s.awaitActed()
			s.expectNeverStalled()
		})
	}

	It("has let no secret of a NodeClass out", func() {
		Expect(kubectl("get", "ec2nodeclasses", "-o=yaml")).To(ContainSubstring(secret))
		versions := lo.FlatMap(nodeClassScenes, func(s *scene, _ int) []suite.Version { return history.Of(s.name) })
		Expect(controller.Log()).To(And(ContainSubstring("reporting status.disruption"), Not(ContainSubstring(secret))))
		Expect([]string{
			string(lo.Must(json.Marshal(versions))), scrape(),
			kubectl("get", "events", "--field-selector=reportingComponent="+v1.Reporter, "-o=yaml"),
			plugin("explain", "-o", "json").Text, plugin("explain", gateScenes[1].name).Text, plugin("status", "-o", "json").Text,
		}).To(HaveEach(And(ContainSubstring("gate-1"), Not(ContainSubstring(secret)))))
		Expect(env.Pool("gate-1").Rollout().Changes).To(ContainElement(And(
			HaveField("Field", "spec.userData"), HaveField("After", ""), HaveField("Manager", "kubectl-client-side-apply"))))
	})
}
