//go:build ecosystem

package ecosystem_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
)

func haveHealth(status string) types.GomegaMatcher { return HaveField("Status.Health.Status", status) }

var _ = Describe("Argo CD", Ordered, func() {
	var (
		site deploy.Site
		argo argoCD
		crd  managedCRD
		pod  *deploy.Pod
	)
	beSynced := HaveField("Status.Sync.Status", "Synced")
	installChart := func(values string) {
		GinkgoHelper()
		argo.apply(deploy.Name, "namespace: disruption-status", "namespace: "+deploy.Namespace,
			"valuesObject:", "valuesObject:\n        interval: 1s\n        "+values)
		Eventually(argo.poll(deploy.Name)).Should(beSynced)
	}
	applyNodePools := func(replacements ...string) {
		GinkgoHelper()
		argo.apply("nodepools", append(replacements, "duration: 10s", "duration: 2s", "maxDuration: 2m", "maxDuration: 4s")...)
	}

	BeforeAll(func() {
		site = start(cluster.Options{RunKarpenter: true, AdmissionPolicy: true})
		argo = startArgoCD(site)
		crd = managedCRD{site: site, sync: func(changes files) { argo.awaitSucceeded("karpenter-crds", argo.push("karpenter-crds", changes)) }}

		Expect(os.CopyFS(filepath.Join(argo.dir, "charts", deploy.Name), os.DirFS(deploy.Chart()))).To(Succeed())
		revision := argo.commit(files{
			crdPath:                stockCRD(olderKarpenter),
			"nodepools/web.yaml":   nodePool(),
			"nodepools/batch.yaml": nodePool(ungated, frozen),
			"nodepools/next.yaml":  marker("next", "first"),
		})
		argo.apply("karpenter-crds")
		applyNodePools()
		By("a gated pool going by Ready alone while it has no RolledOut condition")
		argo.awaitSucceeded("nodepools", revision)
		Eventually(argo.poll("karpenter-crds")).Should(beSynced)
		launchNodes(site)

		installChart("admissionPolicy: {enabled: false}")
		pod = site.StartReplica(site.Binary)
		crd.awaitExtended(olderKarpenter)
	})

	Describe("with the recipe for Karpenter's CRDs", func() {
		It("keeps the extension through an unrelated commit, and stays Synced", func() {
			crd.expectUntouchedBy(nil)
			Eventually(argo.poll("karpenter-crds")).Should(beSynced)
		})

		It("applies Karpenter's upgrade, after which the controller puts the extension back", func() {
			crd.expectUpgrade(newerKarpenter, stockCRD(newerKarpenter), 2)
			Eventually(argo.poll("karpenter-crds")).Should(beSynced)
		})

		It("never loses the extension with the admission policy", func() {
			installChart("admissionPolicy: {enabled: true}")
			crd.awaitPolicy()
			crd.expectUntouchedBy(nil)
			crd.expectUpgrade(olderKarpenter, stockCRD(olderKarpenter), 1)
			Eventually(argo.poll("karpenter-crds")).Should(beSynced)
		})

		It("swallows Karpenter's upgrade with RespectIgnoreDifferences, as the manual warns", func() {
			argo.apply("karpenter-crds", "- ServerSideApply=true", "- ServerSideApply=true\n      - RespectIgnoreDifferences=true")
			crd.expectUntouchedBy(files{crdPath: stockCRD(newerKarpenter)})
			crd.expectUntouchedBy(files{crdPath: stockCRD(olderKarpenter)})
			argo.apply("karpenter-crds")
		})
	})

	Describe("with the health check", func() {
		var frozenRevision string

		It("is Suspended in a freeze, and holds the next wave", func() {
			frozenRevision = argo.push("nodepools", files{
				"nodepools/web.yaml":   nodePool(held, frozen),
				"nodepools/batch.yaml": nodePool(ungated, frozen, relabeled),
				"nodepools/next.yaml":  marker("next", "second"),
			})
			Eventually(argo.poll("nodepools")).Should(haveHealth("Suspended"))
			Consistently(pollMarker(site, "next")).Should(Equal("first"))
		})

		It("takes no new commit until the waiting sync is terminated, and is then Progressing", func() {
			argo.push("nodepools", files{"nodepools/web.yaml": nodePool(held)})
			Consistently(argo.poll("nodepools")).Should(HaveField("Status.OperationState.SyncResult.Revision", frozenRevision))
			argo.patch("nodepools", `{"status": {"operationState": {"phase": "Terminating"}}}`)

			awaitRollout(site, "web", "Progressing")
			Eventually(argo.poll("nodepools")).Should(haveHealth("Progressing"))
			Consistently(pollMarker(site, "next")).Should(Equal("first"))
		})

		It("applies the next wave and is Healthy once the old nodes are gone", func() {
			finishRollout(site, "second")
			Eventually(argo.poll("nodepools")).Should(And(beSynced, haveHealth("Healthy")))
		})

		It("is Degraded on a stall, holds the next wave through its retries, and takes the revert by itself", func() {
			protectNodes(site)
			argo.push("nodepools", files{"nodepools/web.yaml": nodePool(held, relabeled, impatient), "nodepools/next.yaml": marker("next", "third")})
			awaitRollout(site, "web", "Stalled")
			Eventually(argo.poll("nodepools")).Should(And(haveHealth("Degraded"), HaveField("Status.OperationState.RetryCount", BeNumerically(">=", 2))))
			Expect(pollMarker(site, "next")()).To(Equal("second"))

			revert := argo.push("nodepools", files{"nodepools/web.yaml": nodePool(held), "nodepools/next.yaml": marker("next", "reverted")})
			argo.awaitSucceeded("nodepools", revert)
			Eventually(argo.poll("nodepools")).Should(And(beSynced, haveHealth("Healthy")))
			Expect(pollMarker(site, "next")()).To(Equal("reverted"))
		})

		It("lets a retry past a stall with ApplyOutOfSyncOnly, as the manual warns", func() {
			applyNodePools("automated: {}", "automated: {}\n    syncOptions: [ApplyOutOfSyncOnly=true]")
			argo.push("nodepools", files{"nodepools/web.yaml": nodePool(held, relabeled, impatient), "nodepools/next.yaml": marker("next", "too early")})
			Eventually(pollMarker(site, "next")).Should(Equal("too early"))
			Expect(rolloutState(site, "web")).To(Equal("Stalled"))
		})
	})

	It("deletes our Application, leaves no permission, and one command removes the rest", func() {
		kubectl(site, "delete", "application", deploy.Name, "--namespace=argocd", "--timeout=2m")
		pod.Stop()
		Expect(site.CRD()).To(Satisfy(deploy.Mentions), "this Argo CD runs no pre-delete hook")
		Expect(site.Leftovers()).To(ConsistOf("lease.coordination.k8s.io/" + deploy.Name))
		expectCleanupByHand(site)
	})

	It("needs no special setting with the extension in Git", func() {
		argo.patch("karpenter-crds", `{"spec": {"ignoreDifferences": null, "syncPolicy": {"syncOptions": ["ServerSideApply=true"]}}}`)
		crd.expectUpgrade(olderKarpenter, crd.extended(olderKarpenter), 1)
		installChart("extendCRD: false")
		site.StartReplica(site.Binary)
		Eventually(site.Poll("web")).Should(HaveField("Disruption().Nodes", Not(BeZero())))
		crd.expectUntouchedBy(nil)
		crd.expectUpgrade(newerKarpenter, crd.extended(newerKarpenter), 1)
		Eventually(argo.poll("karpenter-crds")).Should(beSynced)
	})
})
