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
	DeferCleanup(deleteMachinesAndPods)
	site.SetBudgets("waiting", `[{nodes: "0"}]`)
	site.SetClaimCondition("moving-0", karpv1.ConditionTypeDisruptionReason, "Drifted", time.Now().Add(-10*time.Second))
	protect("held", "held-0")
}

// protect puts a pod on each node, under a PodDisruptionBudget that allows no eviction.
func protect(app string, nodes ...string) {
	GinkgoHelper()
	const pod = `{apiVersion: v1, kind: Pod, metadata: {name: %[2]s, labels: {app: %[1]s}},
		spec: {nodeName: %[2]s, containers: [{name: app, image: never-pulled}]}}`
	const budget = `{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %[1]s},
		spec: {maxUnavailable: 0, selector: {matchLabels: {app: %[1]s}}}}`
	for _, node := range nodes {
		create(fmt.Sprintf(pod, app, node))
		setStatus("pod/"+node, `{"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}`)
	}
	create(fmt.Sprintf(budget, app))
	setStatus("pdb/"+app, fmt.Sprintf(`{"observedGeneration": 1, "disruptionsAllowed": 0,
		"expectedPods": %d, "currentHealthy": %[1]d, "desiredHealthy": %[1]d}`, len(nodes)))
}

func deleteMachinesAndPods() {
	kubectl("delete", "pods,poddisruptionbudgets,nodes,nodeclaims", "--all", "--force")
}

func create(manifest string) {
	GinkgoHelper()
	Expect(site.KubectlWith(manifest, "create")).To(ContainSubstring("created"))
}

func kubectl(args ...string) {
	GinkgoHelper()
	Expect(site.Kubectl(args...)).Error().NotTo(HaveOccurred())
}

func setStatus(object, status string) {
	GinkgoHelper()
	kubectl("patch", object, "--subresource=status", "--type=merge", "-p", `{"status": `+status+`}`)
}
