package upgrade_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

// createPools makes a pool for each state of a rollout, until the calling node ends.
func createPools() {
	for pool, nodes := range map[string]int{"done": 1, "moving": 3, "waiting": 1, "held": 1, "overdue": 1} {
		site.CreatePool(pool, `[{nodes: "1"}]`)
		DeferCleanup(site.DeletePool, pool)
		for i := range nodes {
			machine := fixtures.NewMachine(pool, fmt.Sprint(pool, "-", i))
			site.CreateMachine(machine)
			if pool != "done" {
				site.SetClaimCondition(machine.Claim.Name, karpv1.ConditionTypeDrifted, "NodePoolDrifted", time.Now().Add(-3*time.Minute))
			}
		}
	}
	DeferCleanup(func() { kubectl("delete", "pods,poddisruptionbudgets,nodes,nodeclaims", "--all", "--force") })
	site.SetBudgets("waiting", `[{nodes: "0"}]`)
	site.SetClaimCondition("moving-0", karpv1.ConditionTypeDisruptionReason, "Drifted", time.Now().Add(-10*time.Second))

	Expect(site.KubectlWith(`{apiVersion: v1, kind: List, items: [
		{apiVersion: v1, kind: Pod, metadata: {name: held-0, labels: {app: held}}, spec: {nodeName: held-0, containers: [{name: app, image: never-pulled}]}},
		{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: held}, spec: {maxUnavailable: 0, selector: {matchLabels: {app: held}}}}]}`,
		"create")).To(ContainSubstring("created"))
	setStatus("pod/held-0", `{"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}`)
	setStatus("pdb/held", `{"observedGeneration": 1, "expectedPods": 1, "currentHealthy": 1, "desiredHealthy": 1, "disruptionsAllowed": 0}`)
}

func kubectl(args ...string) {
	GinkgoHelper()
	Expect(site.Kubectl(args...)).Error().NotTo(HaveOccurred())
}

func setStatus(object, status string) {
	GinkgoHelper()
	kubectl("patch", object, "--subresource=status", "--type=merge", "-p", `{"status": `+status+`}`)
}
