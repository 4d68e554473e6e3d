//go:build ecosystem

package ecosystem_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
)

// failHealthCheck matches a Kustomization whose check has ended with the NodePool in the given status.
func failHealthCheck(status string) types.GomegaMatcher {
	return HaveField("Ready()", And(HaveField("Reason", "HealthCheckFailed"), HaveField("Message", ContainSubstring("NodePool/web status: '"+status+"'"))))
}

var _ = Describe("Flux", Ordered, func() {
	var (
		site deploy.Site
		cd   flux
		crd  managedCRD
	)
	const withPolicy = "--api-versions=admissionregistration.k8s.io/v1beta1/MutatingAdmissionPolicy"
	installChart := func(args ...string) {
		GinkgoHelper()
		args = append([]string{"template", deploy.Name, deploy.Chart(), "--namespace", deploy.Namespace, "--no-hooks", "--set=interval=1s"}, args...)
		revision := cd.commit(files{
			"disruption-status/namespace.yaml": kubectl(site, "create", "namespace", deploy.Namespace, "--dry-run=client", "-o=yaml"),
			"disruption-status/chart.yaml":     lo.Must(cluster.Output(site.HelmCommand(args...))),
		})
		apply(site, recipe("flux/disruption-status.yaml"))
		cd.awaitReady(deploy.Name, revision)
	}

	BeforeAll(func() {
		site = start(cluster.Options{RunKarpenter: true, AdmissionPolicy: true})
		cd = startFlux(site)
		crd = managedCRD{site: site, sync: func(changes files) { cd.awaitReady("karpenter-crds", cd.commit(changes)) }}

		revision := cd.commit(files{
			crdPath:                 stockCRD(olderKarpenter),
			"nodepools/web.yaml":    nodePool(),
			"nodepools/batch.yaml":  nodePool(ungated, frozen),
			"workloads/next.yaml":   marker("next", "first"),
			"nodeclasses/none.yaml": marker("no-class", ""),
		})
		apply(site, recipe("flux/karpenter-crds.yaml"))
		apply(site, recipe("flux/nodepools.yaml", "timeout: 2m", "timeout: 30s", "retryInterval: 30s", "retryInterval: 2s"))
		By("a gated pool going by Ready alone while it has no RolledOut condition")
		cd.awaitReady("workloads", revision)
		cd.awaitReady("karpenter-crds", revision)
		launchNodes(site)
	})

	Describe("with the health check, where only conditions can be stored", func() {
		var pod *deploy.Pod

		BeforeAll(func() {
			installChart("--set=extendCRD=false")
			pod = site.StartReplica(site.Binary)
			awaitRollout(site, "web", "Complete")
			Expect(site.Pool("web").Status.Disruption).To(BeNil())
		})

		It("holds the dependent Kustomization while the controller is down", func() {
			pod.Stop()
			generation := site.Pool("web").Generation
			cd.commit(files{
				"nodepools/web.yaml":   nodePool(held, frozen),
				"nodepools/batch.yaml": nodePool(ungated, frozen, relabeled),
				"workloads/next.yaml":  marker("next", "second"),
			})
			Eventually(site.Poll("web")).Should(HaveField("Generation", generation+1))
			Consistently(pollMarker(site, "next"), "8s").Should(Equal("first"))
		})

		Describe("and the controller back", func() {
			BeforeAll(func() { site.StartReplica(site.Binary) })

			It("holds it through a freeze", func() {
				awaitRollout(site, "web", "Waiting")
				Eventually(cd.poll("nodepools")).Should(failHealthCheck("InProgress"))
				Expect(pollMarker(site, "next")()).To(Equal("first"))
			})

			It("takes a new commit after its timeout, and lets the dependent go on once the old nodes are gone", func() {
				cd.commit(files{"nodepools/web.yaml": nodePool(held)})
				awaitRollout(site, "web", "Progressing")
				Consistently(pollMarker(site, "next"), "8s").Should(Equal("first"))
				finishRollout(site, "second")
			})

			It("fails on a stall, and takes the revert by itself", func() {
				protectNodes(site)
				cd.commit(files{"nodepools/web.yaml": nodePool(held, relabeled, impatient), "workloads/next.yaml": marker("next", "third")})
				awaitRollout(site, "web", "Stalled")
				Eventually(cd.poll("nodepools")).Should(failHealthCheck("Failed"))
				Consistently(pollMarker(site, "next")).Should(Equal("second"))

				cd.awaitReady("workloads", cd.commit(files{"nodepools/web.yaml": nodePool(held), "workloads/next.yaml": marker("next", "reverted")}))
				Expect(pollMarker(site, "next")()).To(Equal("reverted"))
			})
		})
	})

	It("keeps an extension that is in Git through an unrelated commit and Karpenter's upgrade", func() {
		site.StartReplica(site.Binary)
		crd.expectUpgrade(olderKarpenter, crd.extended(olderKarpenter), 1)
		Eventually(site.Poll("web")).Should(HaveField("Disruption().Nodes", Not(BeZero())))
		crd.expectUntouchedBy(nil)
		crd.expectUpgrade(newerKarpenter, crd.extended(newerKarpenter), 1)
	})

	Describe("with Karpenter's own CRD in Git, and the admission policy", func() {
		var pod *deploy.Pod

		BeforeAll(func() {
			crd.commit(files{crdPath: stockCRD(newerKarpenter)})
			installChart(withPolicy)
			crd.awaitPolicy()
			pod = site.StartReplica(site.Binary)
			crd.awaitExtended(newerKarpenter)
		})

		It("keeps the extension through an unrelated commit and Karpenter's upgrade", func() {
			crd.expectUntouchedBy(nil)
			crd.expectUpgrade(olderKarpenter, stockCRD(olderKarpenter), 1)
		})

		It("swallows Karpenter's upgrade if /spec/versions is ignored, as the manual warns", func() {
			apply(site, recipe("flux/karpenter-crds.yaml", "prune: false",
				"prune: false\n  ignore: [{paths: [/spec/versions], target: {kind: CustomResourceDefinition}}]"))
			crd.expectUntouchedBy(files{crdPath: stockCRD(newerKarpenter)})
		})

		It("prunes our chart, leaves no permission, and one command removes the rest", func() {
			kubectl(site, "delete", "kustomization", deploy.Name, "--namespace=flux-system", "--timeout=2m")
			pod.Stop()
			// No namespace controller runs here, so the Lease outlives its Namespace's deletion.
			Eventually(site.Leftovers).Should(ConsistOf("lease.coordination.k8s.io/" + deploy.Name))
			expectCleanupByHand(site)
		})
	})
})
