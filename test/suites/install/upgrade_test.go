package install_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
)

func upgradeSpecs(site *deploy.Site, upgrade func(deploy.Site, string), withPolicySpecs func(*deploy.Site)) {
	var stock *crd
	thereAndBack := []string{newerKarpenter, olderKarpenter}

	awaitExtended := func(release string) {
		GinkgoHelper()
		want := decodeCRD(extendCRD(*site, nodePoolCRDFile(release))).Spec.Versions
		Eventually(site.CRD).
			Should(And(HaveField("Spec.Versions", want), HaveField("ManagedFields", Not(Satisfy(deploy.Mentions)))))
		Eventually(site.Kubectl).WithArguments("get", "nodepools", "-o=wide").
			Should(MatchRegexp(`web .* 2 +0 +0 +None +BudgetAvailable `))
	}

	BeforeAll(func() {
		stock = installKarpenterCRDs(*site, upgrade)
		site.CreatePool("web", `[{nodes: "2"}]`)
		site.CreateMachines("web", 3)
		site.Install(deploy.Chart(), withoutPolicy, everySecond)
		site.StartReplica(site.Binary)
		awaitExtended(olderKarpenter)
	})

	It("go up and back without the policy, and get the field again", func() {
		for _, release := range thereAndBack {
			generation := site.CRD().Generation
			upgrade(*site, release)
			awaitExtended(release)
			Expect(site.CRD().Generation).To(Equal(generation+2), "one change by the upgrade, and one by the controller")
		}
	})

	It("go up and back with the policy, and never lose field, values or columns", func() {
		Expect(site.Install(deploy.Chart(), everySecond)).To(ContainSubstring("An admission policy keeps"))
		plain := stockCRD(olderKarpenter)
		Eventually(site.Admitted).WithArguments(plain).Should(HaveField("Spec", Satisfy(deploy.Mentions)))

		pool, writes := site.Pool("web"), len(site.Writes(controller))
		for _, release := range thereAndBack {
			generation := site.CRD().Generation
			upgrade(*site, release)
			awaitExtended(release)
			Expect(site.CRD().Generation).
				To(Equal(generation+1), "the upgrade is the only change, so no version lacked the extension")
		}
		Consistently(site.Poll("web")).Should(Equal(pool))
		Expect(site.Writes(controller)).To(HaveLen(writes))
	})

	withPolicySpecs(site)

	It("are stock again after helm uninstall, and go up once more", func() {
		Expect(uninstall(*site)).To(ContainSubstring("Removed status.disruption and the columns"))
		Expect(site.CRD()).To(And(HaveField("Spec", stock.Spec), Not(Satisfy(deploy.Mentions))))
		expectCleanPools(*site)

		cleaned := site.CRD().ResourceVersion
		Expect(cleanup(*site)).To(ContainSubstring("nothing to remove"))
		Expect(site.CRD().ResourceVersion).To(Equal(cleaned))

		upgrade(*site, newerKarpenter)
		Expect(site.CRD().Spec.Versions).To(Equal(stockCRD(newerKarpenter).Spec.Versions))
	})
}

// refusalSpecs need the policy to be in force.
func refusalSpecs(site *deploy.Site) {
	It("have cleanup refuse, and change nothing, while the policy is there", func() {
		before, pool := site.CRD(), site.Pool("web")
		Expect(cleanup(*site)).Error().To(MatchError(And(ContainSubstring("exit status 1"), ContainSubstring("an admission policy would put"))))
		Expect(site.CRD()).To(Equal(before))
		Expect(site.Pool("web")).To(Equal(pool))
	})
}
