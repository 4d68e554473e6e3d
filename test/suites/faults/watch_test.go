package faults_test

import (
	"strings"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

var watchThroughCrash = stagedSpec{
	"the plugin's status -w follows a rollout, tells each change once, and ends on Ctrl-C", beginWatch,
}

func beginWatch() (end func()) {
	pool := newPool(frozen)
	env.CreateMachines(pool, 2)
	for _, name := range []string{pool + "-0", pool + "-1"} {
		env.SetClaimCondition(name, karpv1.ConditionTypeDrifted, "NodeClassDrift", time.Now())
	}
	process := lo.Must(env.Run(env.Command(pluginPath(), "status", "-w", pool, "--kubeconfig", user.Kubeconfig)))
	DeferCleanup(process.Kill)
	await := func(text string) {
		GinkgoHelper()
		Eventually(process.Log).Should(ContainSubstring(text))
	}
	await(pool + ": Waiting, 2 left, drift frozen")
	outageLastsUntil = append(outageLastsUntil, func() { await("trying again: cannot watch") })

	return func() {
		await("watching again")
		env.SetBudgets(pool, `[{nodes: "1"}]`)
		await(pool + ": Progressing, 2 left, drift 1 more")
		env.DeleteMachine(pool + "-0")
		await(pool + ": Progressing, 1 left")
		env.DeleteMachine(pool + "-1")
		await(pool + ": Complete")
		env.DeletePool(pool)
		await(pool + ": deleted")

		Expect(syscall.Kill(process.PID(), syscall.SIGINT)).To(Succeed())
		expectExit(process, 0)
		GinkgoWriter.Print(process.Log())
		Expect(process.Log()).NotTo(MatchRegexp(`\x1b|error:`))
		Expect(strings.Count(process.Log(), "trying again")).To(Equal(1))
		Expect(strings.Count(process.Log(), ": Waiting")).To(Equal(1))
	}
}
