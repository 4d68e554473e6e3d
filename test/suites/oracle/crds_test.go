package oracle_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
)

var _ = Describe("on the CRDs of a release whose program is not pinned", func() {
	if releaseIs(withProgram) {
		return
	}

	It("the field, the columns and the condition appear, and the other version and conditions stay", func() {
		env := suite.Start(cluster.Options{Kubernetes: *kubernetesRelease, Karpenter: *karpenterRelease})
		beta := func() (string, error) {
			return env.Kubectl("get", "crd", fixtures.CRDName, "-o", `jsonpath={.spec.versions[?(@.name=="v1beta1")]}`)
		}
		before, err := beta()
		Expect(before, err).NotTo(BeEmpty())

		env.CreatePool("web", `[{nodes: "50%"}]`)
		Expect(env.Kubectl("patch", "nodepool", "web", "--subresource=status", "--type=merge", "-p",
			`{"status": {"conditions": [{"type": "Ready", "status": "True", "reason": "Ready", "message": "", "lastTransitionTime": "2026-03-02T10:00:00Z"}]}}`)).To(ContainSubstring("patched"))
		env.CreateMachines("web", 3)
		env.SetNodeReady("web-0", corev1.ConditionFalse, time.Now())
		// These releases mark a picked node by its taint alone.
		picked := fixtures.NewMachine("web", "web-picked")
		picked.Node.Spec.Taints = []corev1.Taint{karpv1.DisruptedNoScheduleTaint}
		env.CreateMachine(picked)
		env.RunController(env.ControllerUser(), "--interval=1s")

		Eventually(env.Poll("web")).Should(HaveField("Disruption().NodeClaims", HaveExactElements(
			HaveField("Cause", v1.CauseUnspecified), HaveField("Cause", v1.CauseNotReady),
		)))
		Eventually(env.Kubectl).WithArguments("get", "nodepool", "web", "-o=wide").Should(MatchRegexp(`True +0 +1 +0 +All +BudgetExhausted`))
		Eventually(env.EventReasons).WithArguments("web").Should(Equal([]string{v1.EventZeroDisruptionsAllowed}))
		Expect(beta()).To(Equal(before))
	})
})
