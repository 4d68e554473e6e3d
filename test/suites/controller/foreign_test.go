package controller_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/invariants"
)

func foreignSpecs() {
	It("keeps its own condition up to date, and leaves the other's alone, as cleanup does", func() {
		const theirs = `{"type": "RolledOut", "status": "True", "reason": "Done", "message": "All is done.",
			"lastTransitionTime": "2026-01-01T00:00:00Z"}`
		stored := func(path string) (string, error) {
			return env.Kubectl("get", "nodepool", "shared", "-o=jsonpath={.status."+path+"}")
		}
		// The invariants hold only where both conditions are ours.
		env.CreateLabeledPool("shared", `[{nodes: "0"}]`, invariants.AlteredLabel, "true")
		Expect(env.Kubectl("patch", "nodepool", "shared", "--subresource=status", "--type=merge",
			"-p", `{"status": {"conditions": [`+theirs+`]}}`)).To(ContainSubstring("patched"))

		process := env.RunController(env.ControllerUser(), "--interval=1s")
		Eventually(env.Poll("shared")).Should(haveCondition("True", "ZeroBudget"))
		env.SetBudgets("shared", `[{nodes: "1"}]`)
		Eventually(env.Poll("shared")).Should(haveCondition("False", "NoNodes"))
		Eventually(env.Poll("shared")).Should(HaveField("Disruption().BlockedSummary", "None"))
		Expect(process.Stop()).To(BeZero())
		Expect(stored("conditions[0]")).To(MatchJSON(theirs))
		Expect(strings.Count(process.Log(), "a condition that another program writes")).To(Equal(1))

		Expect(cluster.Output(env.Command(env.Binary, "cleanup", "--keep-crd"))).
			To(ContainSubstring("Left the condition RolledOut on 1 NodePool"))
		Expect(stored("conditions")).To(MatchJSON("[" + theirs + "]"))
	})
}
