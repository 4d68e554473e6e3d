package main

import (
	"fmt"
	"os/exec"
	"strings"
	"time"

	. "github.com/onsi/gomega"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

// story takes the pool "web" through the states that an operator meets most.
type story struct {
	fixtures.Fixtures
	cluster *cluster.Cluster
	// path holds kubectl and the plugin.
	path string
}

func (s story) tell() {
	chapter("Open: Karpenter launches 10 nodes in the pool web, whose budget is 20%, and 3 in batch")
	s.CreateNodeClass()
	s.CreatePool("web", `[{nodes: "20%"}]`)
	s.CreatePool("batch", `[{nodes: "50%"}]`)
	s.CreateWorkload("web", 10)
	s.CreateWorkload("batch", 3)
	s.AwaitWorkload("web")
	s.AwaitWorkload("batch")
	s.await("batch", HaveField("Nodes", int32(3)))
	s.await("web", HaveField("Nodes", int32(10)))
	// Karpenter fills in NODES in its own time.
	Eventually(s.cluster.Kubectl).WithArguments("get", "nodepools", "-o=jsonpath={.items[*].status.nodes}").Should(Equal("3 10"))
	s.kubectl("get", "nodepools")

	chapter("Exhausted: an edit drifts all of web, and the first two replacements are slow to start")
	s.DriftAndHold("web")
	s.kubectl("wait", "nodepool/web", "--for=condition=DisruptionBlocked", "--timeout=5m")
	s.await("web", And(HaveField("Disrupting", int32(2)), HaveField("Drifted", int32(10))))
	s.kubectl("get", "nodepools")

	chapter("Frozen: those two finish, but a daily freeze of four hours has begun")
	s.setBudgets(fmt.Sprintf(`[{nodes: "20%%"}, {nodes: "0", schedule: "0 %d * * *", duration: 4h}]`, time.Now().UTC().Hour()))
	s.releaseUntil(And(HaveField("Disrupting", int32(0)), HaveField("Nodes", int32(10))))
	s.kubectl("get", "nodepools")
	s.showMessage(v1.ConditionTypeDisruptionBlocked)
	s.kubectl("karpenter-budgets", "timeline", "web")

	chapter("Invalid: the CRD accepts sat-sun, but Karpenter cannot read it, and allows nothing on any day")
	s.setBudgets(`[{nodes: "20%"}, {nodes: "0", schedule: "0 0 * * sat-sun", duration: 24h}]`)
	s.kubectl("get", "nodepools")
	s.showMessage(v1.ConditionTypeDisruptionBlocked)

	chapter("Stalled: the budget is fixed and raised, but a PodDisruptionBudget now allows no eviction. That is a stall after a minute")
	s.kubectl("create", "poddisruptionbudget", "web", "--selector=app=web", "--max-unavailable=0")
	Eventually(s.cluster.Kubectl).WithArguments("get", "pdb", "web", "-o=jsonpath={.status.expectedPods}").Should(Equal("10"))
	s.setBudgets(`[{nodes: "50%"}]`)
	s.await("web", HaveField("Rollout.LastStallCause", string(v1.HoldPodDisruptionBudget)))
	s.kubectl("get", "nodepools")
	s.showMessage(v1.ConditionTypeRolledOut)
	s.kubectl("karpenter-budgets", "status")
	s.kubectl("karpenter-budgets", "explain", "web")

	chapter("Cured: the PodDisruptionBudget lets half the pods go, and the rollout ends")
	s.kubectl("patch", "poddisruptionbudget", "web", "-p", `{"spec":{"maxUnavailable":"50%"}}`)
	s.releaseUntil(HaveField("Rollout.State", v1.RolloutComplete))
	s.kubectl("wait", "nodepool/web", "--for=condition=RolledOut", "--timeout=5m")
	s.kubectl("get", "nodepools")
	s.kubectl("get", "events", "--field-selector=reportingComponent="+v1.Reporter, "--sort-by=.lastTimestamp")
}

func chapter(title string) { fmt.Printf("\n=== %s\n", title) }

func (s story) setBudgets(budgets string) {
	fmt.Println("\nbudgets:", budgets)
	s.await("web", HaveField("ObservedGeneration", s.SetBudgets("web", budgets)))
}

func (s story) await(pool string, status OmegaMatcher) {
	Eventually(func() v1.DisruptionStatus { return s.Pool(pool).Disruption() }).Should(status)
}

func (s story) releaseUntil(status OmegaMatcher) {
	Eventually(func() v1.DisruptionStatus {
		s.Release("web")
		return s.Pool("web").Disruption()
	}).Should(status)
}

func (s story) showMessage(conditionType string) {
	s.kubectl("get", "nodepool", "web", "-o", fmt.Sprintf(`jsonpath={.status.conditions[?(@.type==%q)].message}`, conditionType))
}

func (s story) kubectl(args ...string) { Expect(s.run(args)).To(BeZero()) }

// kubectlFails is for a command whose answer is no.
func (s story) kubectlFails(args ...string) { Expect(s.run(args)).To(Equal(1)) }

func (s story) run(args []string) (exitCode int) {
	fmt.Print("\n$ kubectl")
	for _, arg := range args {
		if strings.ContainsAny(arg, `{"`) {
			arg = "'" + arg + "'"
		}
		fmt.Print(" ", arg)
	}
	fmt.Println()
	return s.show(s.cluster.KubectlCommand(args...))
}

// runPrinted hands a command that the plugin has printed to a shell, as it stands.
func (s story) runPrinted(command string) {
	Expect(command).NotTo(BeEmpty())
	fmt.Println("\n$", command)
	Expect(s.show(s.cluster.Command("sh", "-c", command))).To(BeZero())
}

func (s story) withPlugin(command *exec.Cmd) *exec.Cmd {
	command.Env, command.Dir = append(command.Env, "PATH="+s.path), s.cluster.Dir
	return command
}

func (s story) show(command *exec.Cmd) (exitCode int) {
	output, _ := s.withPlugin(command).CombinedOutput()
	fmt.Println(strings.TrimRight(string(output), "\n"))
	return command.ProcessState.ExitCode()
}
