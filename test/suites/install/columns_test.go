package install_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
	"github.com/disruptionstatus/disruption-status/test/internal/invariants"
)

func columnSpecs(site *deploy.Site) {
	var stock *crd
	inLayout := map[string]*crd{}

	// switchTo also checks that the policy, the controller and extend-crd agree.
	switchTo := func(layout string) {
		GinkgoHelper()
		site.Install(deploy.Chart(), everySecond, "--set=columns="+layout)
		want := inLayout[layout].Spec.Versions
		for _, given := range []*crd{stockCRD(olderKarpenter), inLayout["full"], inLayout["compact"]} {
			Eventually(site.Admitted).WithArguments(given).Should(HaveField("Spec.Versions", BeComparableTo(want)))
		}
		site.StartReplica(site.Binary)
		Eventually(site.CRD).Should(And(HaveField("Spec.Versions", want), HaveField("ManagedFields", Not(Satisfy(deploy.Mentions)))))
	}

	BeforeAll(func() {
		stock = installKarpenterCRDs(*site, deploy.Site.ApplyKarpenterCRDs)
		for _, layout := range []string{"full", "compact"} {
			inLayout[layout] = decodeCRD(extendCRD(*site, nodePoolCRDFile(olderKarpenter), "--columns="+layout))
		}
		site.CreatePool("general-purpose", `[{nodes: "0", schedule: "0 0 * * 7", duration: 1h}]`)
		// The stall would otherwise take a minute to be declared.
		lo.Must(site.Kubectl("annotate", "nodepool", "general-purpose", v1.AnnotationProgressDeadline+"=1s"))
		site.CreateMachines("general-purpose", 3)
		site.SetClaimCondition("general-purpose-0", karpv1.ConditionTypeDrifted, "NodeClassDrift", time.Now())
	})

	It("shows a stall and its cause within 100 characters when compact, and the rest with -o wide", func() {
		switchTo("compact")
		Eventually(site.Kubectl).WithArguments("get", "nodepools").Should(And(
			MatchRegexp(`^NAME +NODECLASS +NODES +READY +AGE +ROLLOUT\n.* Stalled \(InvalidBudget\)\n$`), Not(MatchRegexp(`.{101}`))))
		GinkgoWriter.Print(lo.Must(site.Kubectl("get", "nodepools")))
		Expect(site.Kubectl("get", "nodepools", "-o=wide")).To(MatchRegexp(`ALLOWED +DISRUPTING +DRIFTED +BLOCKED +REASON .* ROLLOUT\n`))
	})

	It("goes back to full", func() {
		switchTo("full")
		Eventually(site.Kubectl).WithArguments("get", "nodepools").Should(MatchRegexp(`READY +ALLOWED +DISRUPTING +REASON +AGE +ROLLOUT\n`))
	})

	It("shows the word Stalled within 100 characters when full, for a pool named default", func() {
		// No controller runs here, so the status can be that of a large pool.
		site.CreatePool("default", `[{nodes: "100"}]`)
		DeferCleanup(site.DeletePool, "default")
		lo.Must(site.Kubectl("label", "nodepool", "default", invariants.AlteredLabel+"=true"))
		lo.Must(site.Kubectl("patch", "nodepool", "default", "--subresource=status", "--type=merge", "-p", `{"status": {
			"nodes": 300,
			"disruption": {"allowed": 100, "disrupting": 100, "rollout": {"summary": "120/300 Stalled (PodsFailing)"}},
			"conditions": [
				{"type": "Ready", "status": "True", "reason": "Ready", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"},
				{"type": "DisruptionBlocked", "status": "True", "reason": "BudgetExhausted", "message": "",
					"lastTransitionTime": "2026-01-01T00:00:00Z"}]}}`))
		table := lo.Must(site.Kubectl("get", "nodepool", "default"))
		GinkgoWriter.Print(table)
		Expect(table).To(And(
			MatchRegexp(`\ndefault +default +300 +True +100 +100 +BudgetExhausted +\w+ +120/300 Stalled`),
			MatchRegexp(`\n.{0,93}Stalled`)))
	})

	It("is left to the policy by a controller that wants the other", func() {
		site.Install(deploy.Chart(), "--set=extraArgs={--columns=compact}")
		pod := site.StartReplica(site.Binary)
		Eventually(pod.Log).Should(ContainSubstring("keeps changing the layout"))
		site.SetBudgets("general-purpose", `[{nodes: "2"}]`)
		Expect(site.AwaitCurrent("general-purpose").Disruption().Nodes).To(BeEquivalentTo(3))
	})

	It("leaves Karpenter's CRD as it was after an uninstall from compact", func() {
		switchTo("compact")
		uninstall(*site)
		Expect(site.CRD()).To(And(HaveField("Spec", stock.Spec), Not(Satisfy(deploy.Mentions))))
		expectCleanPools(*site)
	})
}
