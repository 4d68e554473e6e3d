package karpenter_test

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

func waitSpecs() {
	DescribeTable("waits through budgets that fall short, and returns", func(goal, short, progress, enough string) {
		pool := "to-be-" + strings.ToLower(strings.ReplaceAll(goal, "=", "-"))
		env.CreatePool(pool, short)
		DeferCleanup(env.DeletePool, pool)
		waiting := startPlugin("wait", pool, "--for="+goal)
		Eventually(waiting.Err).Should(gbytes.Say(progress))
		Consistently(waiting, time.Second).ShouldNot(gexec.Exit())
		env.SetBudgets(pool, enough)
		Eventually(waiting).Should(gexec.Exit(0))
		Expect(waiting.Out).To(gbytes.Say(pool + " " + goal))
	},
		Entry(nil, "frozen", `[{nodes: "1"}, {nodes: "0", reasons: [Drifted]}]`, "Not frozen. Empty, Underutilized:", `[{nodes: "0"}]`),
		Entry(nil, "frozen=Drifted", `[{nodes: "0", schedule: "0 0 * * 7", duration: 1h}]`, "is invalid", `[{nodes: "0", reasons: [Drifted]}]`),
		Entry(nil, "allowed", `[{nodes: "0", reasons: [Empty]}]`, `Empty: 0 allowed by budgets\[0\]`, one),
		Entry(nil, "allowed=Drifted", freeze, `Drifted: 0 allowed by budgets\[1\].* until`, `[{nodes: "0", reasons: [Empty]}]`),
	)

	It("exits 1 on the timeout, and says what it was waiting for", func() {
		explained("scheduled", drifted(1))
		waiting := startPlugin("wait", "scheduled", "--for=rolled-out", "--settle=0s", "--timeout=1s")
		Eventually(waiting).Should(gexec.Exit(1))
		Expect(waiting.Err).To(gbytes.Say(`timed out waiting for rolled-out\nscheduled: 1 of 1 node left to replace. Drifted: 0 allowed`))
	})

	It("looks once with a timeout of 0", func() {
		Eventually(startPlugin("wait", "pdb", "--for=allowed", "--timeout=0")).Should(gexec.Exit(0))
		Eventually(startPlugin("wait", "pdb", "scheduled", "--for=allowed", "--timeout=0")).Should(gexec.Exit(1))
	})

	It("passes a finished pool with a timeout of 0, and otherwise keeps its minute", func() {
		Eventually(startPlugin("wait", "young", "--for=rolled-out", "--timeout=0")).Should(gexec.Exit(0))
		Eventually(startPlugin("wait", "young", "--for=rolled-out").Err).Should(gbytes.Say("making sure that it stays so for 1m"))
	})

	It("is not early after an edit that Karpenter has not seen, and counts a NodeClaim that has lost its Node", func() {
		// Karpenter leaves alone what refers to another provider's NodeClass.
		env.CreatePool("unseen", one, `{template: {spec: {nodeClassRef: {group: test.invalid}}}}`)
		DeferCleanup(env.DeletePool, "unseen")
		var pool karpv1.NodePool
		Expect(env.Client.Get(ctx, client.ObjectKey{Name: "unseen"}, &pool)).To(Succeed())
		machine := fixtures.NewMachine("unseen", "unseen-0")
		machine.Claim.Spec.NodeClassRef = pool.Spec.Template.Spec.NodeClassRef
		machine.Claim.Annotations = map[string]string{
			karpv1.NodePoolHashAnnotationKey: pool.Hash(), karpv1.NodePoolHashVersionAnnotationKey: karpv1.NodePoolHashVersion,
		}
		env.CreateMachine(machine)
		Eventually(startPlugin("wait", "unseen", "--for=rolled-out", "--timeout=0")).Should(gexec.Exit(0))

		env.Drift("unseen")
		waiting := startPlugin("wait", "unseen", "--for=rolled-out", "--settle=0s")
		Eventually(waiting.Err).Should(gbytes.Say("1 of 1 node left to replace. It is not marked Drifted yet"))
		Expect(env.Client.Delete(ctx, machine.Node)).To(Succeed())
		Eventually(waiting.Err).Should(gbytes.Say("1 of 1 node left to replace. It is still starting, or already shutting down"))
		Consistently(waiting, time.Second).ShouldNot(gexec.Exit())
		Expect(env.Client.Delete(ctx, machine.Claim)).To(Succeed())
		Eventually(waiting).Should(gexec.Exit(0))
	})

	It("exits 2 when its pool is deleted", func() {
		env.CreatePool("doomed", one)
		waiting := startPlugin("wait", "doomed", "--for=frozen")
		Eventually(waiting.Err).Should(gbytes.Say("Not frozen"))
		env.DeletePool("doomed")
		Eventually(waiting).Should(gexec.Exit(2))
	})

	It("does not call a pool frozen while a node is still disrupting", func() {
		explained("freezing", HaveField("Disruption.Disrupting", int32(1)))
		env.SetBudgets("freezing", `[{nodes: "0"}]`)
		waiting := startPlugin("wait", "freezing", "--for=frozen")
		Eventually(waiting.Err).Should(gbytes.Say("freezing: 1 node is disrupting."))
		Eventually(func() *gexec.Session {
			env.Release("freezing")
			return waiting
		}, 3*time.Minute, time.Second).Should(gexec.Exit(0))
	})
}

func stalledWaitSpecs() {
	It("names the hold in its progress and its time-out, and can fail on a stall", func() {
		explained("pdb", drifted(2), HaveField("Holds", HaveLen(1)))
		const hold = `pdb: 2 of 2 nodes left to replace.* PodDisruptionBudget default/checkout allows no eviction`
		timed := startPlugin("wait", "pdb", "--for=rolled-out", "--timeout=0")
		Eventually(timed).Should(gexec.Exit(1))
		Expect(timed.Err).To(gbytes.Say(hold + `.*\nerror: timed out waiting for rolled-out\n` + hold))

		failing := startPlugin("wait", "pdb", "scheduled", "--for=rolled-out", "--fail-on-stall")
		Eventually(failing, 2*time.Minute).Should(gexec.Exit(1))
		Expect(failing.Err).To(gbytes.Say(`error: the rollout is stalled\n` + hold + `.*\n$`))
	})
}
