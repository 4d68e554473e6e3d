package install_test

import (
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

func releasedFile(path string) string { return filepath.Join(lo.Must(tools.ReleaseSource()), path) }

var _ = DescribeTable("the values of the last release still serve", func(path string) {
	Expect(helmOffline("template", deploy.Chart(), "--values", releasedFile(path))).To(ContainSubstring("kind: Deployment"))
},
	Entry(nil, "charts/disruption-status/values.yaml"),
	Entry(nil, "test/suites/install/testdata/every-knob.yaml"),
)

var _ = It("the chart of the last release is upgraded with --reuse-values, rolled back, and upgraded and removed", func() {
	site := start(cluster.Options{AdmissionPolicy: true})
	helm := func(args ...string) (string, error) {
		return cluster.Output(site.HelmCommand(append(args, "--namespace", deploy.Namespace)...))
	}
	haveRevision := func(revision string) OmegaMatcher {
		return HaveField("Spec.Versions", ConsistOf(HaveField("AdditionalPrinterColumns",
			ContainElement(HaveField("Description", ContainSubstring("(revision "+revision+")"))))))
	}
	stock := site.CRD()
	site.CreatePool("web", `[{nodes: "1"}]`)
	site.Install(releasedFile("charts/disruption-status"), everySecond)
	Eventually(admitted).WithArguments(site, stock).Should(haveRevision("1"))
	Expect(site.Client.Update(ctx, stock.DeepCopy())).To(Succeed())
	released := site.CRD()
	Expect(released).To(haveRevision("1"))

	By("the new policy turning the released extension into the current one")
	Expect(helm("upgrade", deploy.Name, deploy.Chart(), "--reuse-values")).To(ContainSubstring("REVISION: 2"))
	current := decodeCRD(extendCRD(site, nodePoolCRDFile(olderKarpenter))).Spec.Versions
	Eventually(admitted).WithArguments(site, released).Should(HaveField("Spec.Versions", current))
	pod := site.StartReplica(site.Binary)
	Eventually(site.Poll("web")).Should(HaveField("Rollout().Summary", "Complete"))
	pod.Stop()

	By("the released policy leaving the current extension alone")
	Expect(helm("rollback", deploy.Name, "1")).To(ContainSubstring("success"))
	Eventually(admitted).WithArguments(site, stock).Should(haveRevision("1"))
	Expect(admitted(site, site.CRD()).Spec.Versions).To(Equal(current))

	site.Install(deploy.Chart())
	uninstall(site)
	Expect(site.CRD().Spec).To(Equal(stock.Spec))
	expectCleanPools(site)
})
