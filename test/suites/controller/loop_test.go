package controller_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

// nextSecond lets the next change have a later time, since the API server's have no fractions.
func nextSecond() { time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) }

func startMachine(pool, name string) {
	nextSecond()
	machine := fixtures.NewMachine(pool, name)
	for i := range machine.Claim.Status.Conditions {
		machine.Claim.Status.Conditions[i].LastTransitionTime = metav1.Now()
	}
	env.CreateMachine(machine)
}

func loopSpecs() {
	It("stays Stalled between two replacements when only a label changes, in the plugin and after a restart", func() {
		plugin := lo.Must(tools.Product("kubectl-karpenter_budgets"))
		beLooping := HaveField("Rollout()", And(HaveField("Outdated", BeZero()), HaveField("Summary", HaveSuffix("Stalled (DriftLoop)"))))
		env.CreatePool("loop", `[{nodes: "1"}]`)
		process := env.RunController(env.ControllerUser(), "--interval=1s")
		env.AwaitCurrent("loop")
		drifting := []string{"loop-a", "loop-b", "loop-c"}
		for _, name := range drifting {
			startMachine("loop", name)
			env.SetClaimCondition(name, karpv1.ConditionTypeDrifted, "SecurityGroupDrift", time.Now())
		}
		startMachine("loop", "loop-d")
		for _, name := range drifting {
			env.DeleteMachine(name)
		}
		Eventually(env.Poll("loop")).Should(beLooping)
		process.Stop()

		By("labelling the pool as the manager of its spec")
		pool := &karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: "loop"}}
		label := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"labels": {"chart": "2"}}}`))
		Expect(env.Client.Patch(ctx, pool, label)).To(Succeed())
		Expect(pool.ManagedFields).To(ContainElement(And(
			HaveField("FieldsV1.Raw", ContainSubstring("f:spec")),
			HaveField("Time.Time", BeTemporally(">", env.Pool("loop").Rollout().DriftChain.MarkTime.Time)),
		)))

		gate := env.Command(plugin, "wait", "loop", "--for=rolled-out", "--fail-on-stall", "--settle=0s", "--timeout=1m")
		output, err := gate.CombinedOutput()
		Expect(err).To(MatchError("exit status 1"))
		Expect(string(output)).To(ContainSubstring("the rollout is stalled"))

		successor := env.ControllerUser()
		Eventually(env.RunController(successor, "--interval=1s").Log).Should(ContainSubstring("reporting status.disruption"))
		Consistently(env.Poll("loop")).Should(beLooping)

		By("ending it with a real edit")
		env.EditPool("loop", "{weight: 2}")
		Eventually(env.Poll("loop")).Should(HaveField("Rollout().Summary", "Complete"))
	})
}
