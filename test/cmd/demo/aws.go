package main

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/yaml"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/kubelet"
)

// tellOfImage rolls the pool "web" to an image on which its pods crash, and back.
func (s story) tellOfImage() {
	chapter("Karpenter's AWS provider launches 4 nodes with the image node-v1: 3 for the Deployment web, and 1 for cart")
	s.CreateEC2NodeClass("web")
	s.CreatePool("web", `[{nodes: "1"}]`, fixtures.OnAWS("web", "m5.large"))
	s.deploy("web", 3)
	s.deploy("cart", 1)
	s.AwaitWorkload("web")
	s.AwaitWorkload("cart")
	s.kubectl("create", "poddisruptionbudget", "web", "--selector=app=web", "--max-unavailable=1")
	s.await("web", HaveField("Nodes", int32(4)))
	Eventually(s.cluster.Kubectl).WithArguments("get", "nodepools", "-o=jsonpath={.items[*].status.nodes}").
		Should(Equal("4"))
	s.kubectl("get", "nodepools")

	chapter("Preview: what would the image node-v2 do?")
	manifest := lo.Must(yaml.JSONToYAML(fixtures.EC2NodeClass("web", fixtures.ImageSpec(2))))
	Expect(os.WriteFile(filepath.Join(s.cluster.Dir, "nodeclass.yaml"), manifest, 0o600)).To(Succeed())
	s.kubectlFails("karpenter-budgets", "plan", "-f", "nodeclass.yaml")

	chapter("Stalled: the new nodes boot well, but the pods crash on them. The gate fails after three minutes of that")
	s.kubectl("apply", "--server-side", "--force-conflicts", "--field-manager=pipeline", "-f", "nodeclass.yaml")
	s.kubectlFails("karpenter-budgets", "wait", "web", "--for=rolled-out", "--fail-on-stall")
	s.await("web", HaveField("Rollout.Workloads", HaveField("Failing", int32(2))))
	s.kubectl("get", "nodepools")
	s.kubectl("get", "pods")
	s.kubectl("karpenter-budgets", "explain", "web")

	chapter("Stopped: the command that explain printed keeps Karpenter from taking another node")
	stop := s.advice()
	s.runPrinted(stop.Command)
	s.await("web", HaveField("Reasons", ContainElement(HaveField("State", v1.StateZeroBudget))))
	s.kubectl("get", "nodepools")

	chapter("Reverted: the next printed command brings node-v1 back, and the last one ends the freeze")
	s.runPrinted(stop.RevertCommand)
	// Until Karpenter has taken its marks off the good nodes, it could still pick one of them.
	Eventually(s.NodeClaims).WithArguments("web", karpv1.ConditionTypeDrifted).
		Should(HaveEach(HaveField("Status.ImageID", fixtures.Image(2))))
	s.runPrinted(stop.UndoCommand)
	s.AwaitWorkload("cart")

	chapter("Freed: cart is back, but the crashing pod of web keeps its own PodDisruptionBudget closed")
	Eventually(s.advice, time.Minute, 2*time.Second).Should(HaveField("Command", ContainSubstring("AlwaysAllow")))
	s.kubectl("karpenter-budgets", "explain", "web")
	s.runPrinted(s.advice().Command)
	s.kubectl("karpenter-budgets", "wait", "web", "--for=rolled-out", "--fail-on-stall", "--settle=0s", "--timeout=5m")
	// The gate goes by the nodes, which the status trails by up to an interval.
	Eventually(s.EventReasons).WithArguments("web").Should(ContainElement(v1.EventRolloutCompleted))
	s.kubectl("get", "nodepools")
	s.kubectl("get", "pods")

	chapter("Afterwards: which nodes went, why, and who was down")
	Eventually(s.Records).WithArguments("web").Should(HaveEach(HaveField("EndTime", Not(BeNil()))))
	s.kubectl("karpenter-budgets", "history")
}

// deploy creates a Deployment whose pods each need a node of the pool, and crash on the second image.
func (s story) deploy(name string, replicas int32) {
	d := fixtures.NewWorkload(name, replicas)
	d.Spec.Template.Spec.NodeSelector[karpv1.NodePoolLabelKey] = "web"
	kubelet.Script{fixtures.Image(2): {CrashFor: kubelet.Forever}}.Apply(&d.Spec.Template.ObjectMeta)
	Expect(s.cluster.Client.Create(context.Background(), d)).To(Succeed())
}

type advice struct{ Command, RevertCommand, UndoCommand string }

// advice has the commands that explain prints under its verdict.
func (s story) advice() advice {
	output, err := s.withPlugin(s.cluster.KubectlCommand("karpenter-budgets", "explain", "web", "-o=json")).Output()
	Expect(err).NotTo(HaveOccurred())
	var report struct{ Items []struct{ Verdict advice } }
	Expect(json.Unmarshal(output, &report)).To(Succeed())
	return report.Items[0].Verdict
}
