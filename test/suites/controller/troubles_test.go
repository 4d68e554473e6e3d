package controller_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

func setFalse(object, conditionType, message string, since time.Time) {
	GinkgoHelper()
	const patch = `{"status": {"conditions": [{"type": %q, "status": "False", "reason": "MadeUp", "message": %q,
		"lastTransitionTime": %q}]}}`
	Expect(env.Kubectl("patch", object, "--subresource=status", "--type=merge", "-p",
		fmt.Sprintf(patch, conditionType, message, since.UTC().Format(time.RFC3339)))).To(ContainSubstring("patched"))
}

func runPlugin(args ...string) (string, error) {
	output, err := env.Command(lo.Must(tools.Product("kubectl-karpenter_budgets")), args...).CombinedOutput()
	return string(output), err
}

func troubleSpecs() {
	It("warns once of stuck nodes and of a pool that can launch nothing, through retries and a restart", func() {
		hourAgo, pools := time.Now().Add(-time.Hour), []string{"gpu", "picked", "no-image"}
		for _, pool := range pools {
			env.CreatePool(pool, `[{nodes: "2"}]`)
		}
		starting := fixtures.NewMachine("gpu", "gpu-0")
		delete(starting.Node.Labels, karpv1.NodeInitializedLabelKey)
		env.CreateMachine(starting)
		setFalse("nodeclaim/gpu-0", karpv1.ConditionTypeInitialized, "try 0", hourAgo)
		// Before v1.2, only the taint and its manager's time tell of a pick.
		picked := fixtures.NewMachine("picked", "picked-0")
		picked.Node.Spec.Taints = []corev1.Taint{karpv1.DisruptedNoScheduleTaint}
		env.CreateMachine(picked)
		Expect(env.Kubectl("annotate", "nodepool", "gpu", "picked",
			v1.AnnotationProgressDeadline+"=2s")).NotTo(BeEmpty())
		env.CreateMachines("no-image", 1)
		setFalse("nodepool/no-image", "Ready", "no image matches", hourAgo)
		// Without managed fields, it has no edit of the last minute that could be the cure.
		Expect(env.Kubectl("patch", "nodepool", "no-image", "--type=merge", "-p",
			`{"metadata": {"managedFields": [{}]}}`)).NotTo(BeEmpty())

		expectWarnings := func() {
			GinkgoHelper()
			warning := func(reason, note string) OmegaMatcher {
				return HaveExactElements(And(
					HaveField("Type", corev1.EventTypeWarning), HaveField("Reason", reason),
					HaveField("Note", ContainSubstring(note))))
			}
			Eventually(env.Events).WithArguments("gpu").Should(warning(v1.EventDisruptionStuck,
				"Initialized=False (MadeUp: try 0)"))
			Eventually(env.Events).WithArguments("picked").Should(warning(v1.EventDisruptionStuck,
				"AwaitingReplacement"))
			Eventually(env.Events).WithArguments("no-image").Should(warning(v1.EventNodePoolNotReady,
				"no image matches"))
		}
		first := env.RunController(env.ControllerUser(), "--interval=1s")
		expectWarnings()
		Eventually(env.Poll("gpu")).Should(HaveField("Rollout().Summary", "Complete, 1 stuck"))
		first.Stop()

		successor, tries := env.ControllerUser(), 0
		Eventually(env.RunController(successor,
			"--interval=1s").Log).Should(ContainSubstring("reporting status.disruption"))
		expectRest(successor, func() {
			tries++
			setFalse("nodeclaim/gpu-0", karpv1.ConditionTypeInitialized, fmt.Sprint("try ", tries), hourAgo)
		})
		expectWarnings()

		By("failing the check on each, and the gate only on the pool that can launch nothing")
		for _, pool := range pools {
			text, err := runPlugin("status", pool, "--check")
			Expect(err).To(MatchError("exit status 1"), text)
			Expect(text).To(MatchRegexp(`1 stuck|NodePoolNotReady`))
		}
		gate := []string{"wait", "--for=rolled-out", "--fail-on-stall", "--settle=0s", "--timeout=30s"}
		Expect(runPlugin(append(gate, "gpu")...)).To(ContainSubstring("gpu rolled-out"))
		text, err := runPlugin(append(gate, "no-image")...)
		Expect(err).To(MatchError("exit status 1"), text)
		Expect(text).To(ContainSubstring("can launch no node"))

		By("finding the stuck node after its pool is gone")
		env.DeletePool("gpu")
		Expect(runPlugin("explain", "node/gpu-0", "--at=+1h")).To(HavePrefix("node/gpu-0: stuck for 1h"))

		By("reading the events of a pending pod")
		Expect(env.Kubectl("run", "train", "--image=never-pulled")).To(ContainSubstring("created"))
		DeferCleanup(env.Kubectl, "delete", "pod", "train")
		Expect(env.Client.Create(ctx, &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Namespace: "default", Name: "train.1"},
			InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: "default", Name: "train"},
			Reason:         "Nominated", Message: "Pod should schedule on: nodeclaim/gpu-0",
			LastTimestamp: metav1.Now(),
		})).To(Succeed())
		Expect(runPlugin("explain", "pod/train", "--at=+1h")).To(ContainSubstring("waits for a stuck node"))
	})
}
