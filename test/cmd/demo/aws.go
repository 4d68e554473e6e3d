package main

import (
	"context"
	"os"
	"path/filepath"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"sigs.k8s.io/yaml"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

// tellOfImage rolls the pool "web" to a new image, through a stall and its cure.
func (s story) tellOfImage() {
	chapter("Karpenter's AWS provider launches 6 nodes with the image node-v1, in the pool web, whose budget is 2")
	s.CreateEC2NodeClass("web")
	s.CreatePool("web", `[{nodes: "2"}]`, fixtures.OnAWS("web", "m5.large"))
	Expect(s.cluster.Client.Create(context.Background(), fixtures.NewWorkload("web", 6))).To(Succeed())
	s.AwaitWorkload("web")
	s.await("web", HaveField("Nodes", int32(6)))
	Eventually(s.cluster.Kubectl).WithArguments("get", "nodepools", "-o=jsonpath={.items[*].status.nodes}").Should(Equal("6"))
	s.kubectl("get", "nodepools")

	chapter("Preview: what would the image node-v2 do, now that a PodDisruptionBudget allows no eviction?")
	s.kubectl("create", "poddisruptionbudget", "web", "--selector=app=web", "--max-unavailable=0")
	Eventually(s.cluster.Kubectl).WithArguments("get", "pdb", "web", "-o=jsonpath={.status.expectedPods}").Should(Equal("6"))
	manifest := lo.Must(yaml.JSONToYAML(fixtures.EC2NodeClass("web", fixtures.ImageSpec(2))))
	Expect(os.WriteFile(filepath.Join(s.cluster.Dir, "nodeclass.yaml"), manifest, 0o600)).To(Succeed())
	s.kubectlFails("karpenter-budgets", "plan", "-f", "nodeclass.yaml")

	chapter("Stalled: it is applied all the same. The gate fails after a minute")
	s.kubectl("apply", "--server-side", "--force-conflicts", "--field-manager=pipeline", "-f", "nodeclass.yaml")
	s.kubectlFails("karpenter-budgets", "wait", "web", "--for=rolled-out", "--fail-on-stall")
	s.kubectl("get", "nodepools")
	s.kubectl("karpenter-budgets", "explain", "web")

	chapter("Cured: the PodDisruptionBudget lets two pods go, and the gate passes when the last old node is gone")
	s.kubectl("patch", "poddisruptionbudget", "web", "-p", `{"spec":{"maxUnavailable":2}}`)
	s.kubectl("karpenter-budgets", "wait", "web", "--for=rolled-out", "--settle=0s", "--timeout=5m")
	// The gate goes by the nodes, which the status trails by up to an interval.
	Eventually(s.EventReasons).WithArguments("web").Should(ContainElement(v1.EventRolloutCompleted))
	s.kubectl("get", "nodepools")
	s.kubectl("get", "events", "--field-selector=reportingComponent="+v1.Reporter+",reason="+v1.EventRolloutCompleted)

	chapter("Afterwards: which nodes went, why, and what they moved")
	Eventually(s.Records).WithArguments("web").Should(And(HaveLen(6), HaveEach(HaveField("EndTime", Not(BeNil())))))
	s.kubectl("karpenter-budgets", "history")
}
