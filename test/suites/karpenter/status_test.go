package karpenter_test

import (
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
)

func statusSpecs(flags func() []string) {
	status := func(args ...string) []string { return slices.Concat([]string{"status"}, args, flags()) }

	It("puts a stall before a freeze and a finished pool, within 100 columns", func() {
		explained("scheduled", drifted(1))
		Eventually(func() (string, error) {
			return cluster.Output(command(status("young", "scheduled", "pdb")...))
		}, 3*time.Minute, time.Second).Should(MatchRegexp(
			`^NAME .*\npdb +Stalled .* PodDisruptionBudget default/checkout\nscheduled +Waiting .* frozen +opens in \dh.*\nyoung +Complete `,
		))
		all, err := cluster.Output(command(status()...))
		Expect(err).NotTo(HaveOccurred())
		Expect(all).NotTo(MatchRegexp(`.{101}`))
		AddReportEntry("status", all, ReportEntryVisibilityFailureOrVerbose)

		Eventually(startPlugin(status("pdb", "--check")...)).Should(gexec.Exit(1))
		Eventually(startPlugin(status("invalid", "--check")...)).Should(gexec.Exit(1))
		Eventually(startPlugin(status("young", "scheduled", "--check")...)).Should(gexec.Exit(0))
	})
}

func subjectSpecs() {
	It("tells the owner of one namespace that their pod holds its node", func() {
		pod := strings.TrimPrefix(explained("pdb", drifted(2), HaveField("Holds", HaveLen(1))).Holds[0].Pods[0], "default/")
		user := env.NewUser(permissions("karpenter.sh", "*", "list"), permissions("", "nodes", "list"))
		Expect(env.Kubectl("create", "role", user.Name, "--verb=list", "--resource=pods,poddisruptionbudgets")).Error().NotTo(HaveOccurred())
		Expect(env.Kubectl("create", "rolebinding", user.Name, "--role", user.Name, "--user", user.Name)).Error().NotTo(HaveOccurred())

		Eventually(prose).WithArguments("explain", "pdb", "-n", "default", "--kubeconfig", user.Kubeconfig).Should(And(
			ContainSubstring("PodDisruptionBudget default/checkout allows no eviction from 2 drifted nodes"),
			ContainSubstring("Not shown: pods and PodDisruptionBudgets outside the namespace default."),
		))
		Expect(opening("pod/"+pod, "-n", "default", "--kubeconfig", user.Kubeconfig)).To(
			HavePrefix("pod default/" + pod + ": holds its node (PodDisruptionBudget)"))
	})

	It("tells which node uses up the budget", func() {
		draining := explained("draining", HaveField("Holds", ContainElement(HaveField("Stage", "Draining")))).Holds[0].Nodes[0]
		Expect(prose("explain", "node/"+draining)).To(And(
			HavePrefix("node/"+draining+": being disrupted (Drifted), and held (PodDisruptionBudget) Status: It is draining. Its pods are deleted by"),
			ContainSubstring("It holds up 1 other outdated node"),
		))
	})
}
