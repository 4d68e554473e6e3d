//go:build compat

package azure_test

import (
	"bytes"
	"encoding/json"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

// newVersion is above that of any API server here, since the provider never goes back.
const newVersion = "1.40.1"

var releaseScenes = []*scene{
	{
		name: "image", story: "a new image is rolled out, and blamed on no edit",
		nodes: 2, cause: "Drifted", detail: "ImageDrift",
		act: releaseAndGate(fixtures.Azure{Image: 2}),
		expect: func(s *scene) {
			s.expectRolledOut()
			Expect(env.NodeClaims(s.name)).To(HaveEach(HaveField("Status.ImageID", fixtures.AzureImage(2))))
			Expect(env.Pool(s.name).Rollout().Changes).To(ConsistOf(And(
				HaveField("Field", "image"), HaveField("Manager", ""),
				HaveField("Before", HaveSuffix("/202601.01.0")), HaveField("After", HaveSuffix("/202601.02.0")))))
		},
	},
	{
		name: "version", story: "a new version of Kubernetes is rolled out, and blamed on no edit",
		nodes: 2, cause: "Drifted", detail: "K8sVersionDrift",
		act: releaseAndGate(fixtures.Azure{KubernetesVersion: newVersion}),
		expect: func(s *scene) {
			s.expectRolledOut()
			Expect(lo.Map(env.Nodes(s.name), func(n corev1.Node, _ int) string { return n.Status.NodeInfo.KubeletVersion })).
				To(HaveEach("v" + newVersion))
			Expect(env.Pool(s.name).Rollout().Changes).To(ConsistOf(And(
				HaveField("Field", "kubernetesVersion"), HaveField("Manager", ""), HaveField("After", newVersion))))
		},
	},
}

func releaseAndGate(azure fixtures.Azure) func(*scene) {
	return func(s *scene) {
		s.release(azure)
		s.gate()
	}
}

var editScenes = []*scene{
	drifting("disk", "osDiskSizeGB", "100", "spec.osDiskSizeGB"),
	drifting("family", "imageFamily", "AzureLinux", "image"),
	{
		name: "tags", story: "plan and the gate pass new tags and a spelled-out default, which replace no node",
		act: planAndGate("{tags: {team: shop}, osDiskSizeGB: 128}"),
		expect: func(s *scene) {
			s.expectPlanned(0)
			Expect(s.gated).To(HaveField("Code", 0), s.describe)
			Consistently(claims.Of).WithArguments(s.name).Should(ConsistOf(HaveField("Marked", BeZero())))
			s.expectNeverStalled()
		},
	},
}

func drifting(name, field, value, changed string) *scene {
	return &scene{
		name: name, story: "plan foresees that a new " + field + " replaces the node, and the gate waits for that",
		cause: "Drifted", detail: "NodeClassDrift",
		act: planAndGate("{" + field + ": " + value + "}"),
		expect: func(s *scene) {
			s.expectPlanned(1)
			s.expectRolledOut()
			Expect(lo.CountBy(claims.Of(s.name), func(life suite.Life) bool { return !life.Marked.IsZero() })).To(Equal(1))
			Expect(env.Pool(s.name).Rollout().Changes).To(ContainElement(And(
				HaveField("Field", changed), HaveField("Manager", "kubectl-client-side-apply"))))
		},
	}
}

// planAndGate does as a pipeline would.
func planAndGate(specPatch string) func(*scene) {
	return func(s *scene) {
		manifest := fixtures.AKSNodeClass(s.name, specPatch)
		s.planned = plugin(string(manifest), "plan", "-f", "-", "-o", "json")
		apply := env.KubectlCommand("apply", "-f", "-")
		apply.Stdin = bytes.NewReader(manifest)
		Expect(cluster.Output(apply)).Error().NotTo(HaveOccurred())
		s.gate()
	}
}

func (s *scene) expectPlanned(outdated int) {
	type item struct {
		Outdated int
		Exact    bool
	}
	var plans struct{ Items []item }
	Expect(json.Unmarshal([]byte(s.planned.Text), &plans)).To(Succeed(), s.planned.Text)
	Expect(plans.Items).To(ConsistOf(item{Outdated: outdated, Exact: true}))
	Expect(s.planned.Code).To(Equal(min(1, outdated)))
}
