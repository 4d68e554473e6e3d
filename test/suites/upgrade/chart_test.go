package upgrade_test

import (
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

// extendedBy returns the versions of Karpenter's CRD with a controller's revision of the extension.
func extendedBy(binary string) []apiextensionsv1.CustomResourceDefinitionVersion {
	file := filepath.Join(deploy.KarpenterCRDs(tools.DefaultKarpenter), "karpenter.sh_nodepools.yaml")
	var crd apiextensionsv1.CustomResourceDefinition
	lo.Must0(yaml.Unmarshal([]byte(lo.Must(cluster.Output(site.Command(binary, "extend-crd", "-f", file)))), &crd))
	return crd.Spec.Versions
}

func upgradeChart(from tools.Release) {
	isReleased, isCurrent := HaveField("Spec.Versions", extendedBy(program(from, deploy.Name))), HaveField("Spec.Versions", extendedBy(site.Binary))
	stock := site.CRD()
	site.CreatePool("web", `[{nodes: "1"}]`)
	DeferCleanup(site.DeletePool, "web")
	Expect(site.Kubectl("delete", "crd", fixtures.RecordCRDName, "--ignore-not-found")).Error().NotTo(HaveOccurred())
	site.Install(chartOf(from), everySecond)
	Eventually(site.Admitted).WithArguments(stock).Should(isReleased)
	Expect(site.Client.Update(ctx, stock.DeepCopy())).To(Succeed())
	released := site.CRD()
	Expect(released).To(isReleased)

	By("the new policy turning the released extension into the current one")
	Expect(helm("upgrade", deploy.Name, deploy.Chart(), "--reuse-values")).To(ContainSubstring("REVISION: 2"))
	Eventually(site.Admitted).WithArguments(released).Should(isCurrent)
	pod := site.StartReplica(site.Binary)
	Eventually(site.Poll("web")).Should(HaveField("Rollout().Summary", "Complete"))
	Eventually(site.CRD).Should(isCurrent)
	site.CreateMachines("web", 1)
	Eventually(site.Poll("web")).Should(HaveField("Disruption().Nodes", int32(1)))
	site.DeleteMachine("web-0")
	Eventually(site.Records).WithArguments("web").Should(HaveLen(1))
	pod.Stop()

	By("the released policy leaving the current extension alone")
	Expect(helm("rollback", deploy.Name, "1")).To(ContainSubstring("success"))
	Eventually(site.Admitted).WithArguments(stock).Should(isReleased)
	Expect(site.Admitted(site.CRD())).To(isCurrent)

	site.Install(deploy.Chart())
	uninstall()
	Expect(site.CRD().Spec).To(Equal(stock.Spec))
	Expect(site.Records("web")).To(HaveLen(1), "the record must outlast the rollback and the removal")
}
