package upgrade_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	"github.com/samber/lo"
	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

var _ = Describe("the chart", func() {
	// Or else an upgrade would render the same Deployment, and the old binary would keep running.
	It("has another default image than the last release", func() {
		Expect(defaultImage(deploy.Chart())).NotTo(Equal(defaultImage(releasedChart())), "raise the versions in Chart.yaml")
	})

	// Flux takes a new chart from Git only if its version has changed.
	It("has the version of its image, which CHANGELOG.md describes", func() {
		var chart struct{ Version, AppVersion string }
		Expect(yaml.Unmarshal(lo.Must(os.ReadFile(filepath.Join(deploy.Chart(), "Chart.yaml"))), &chart)).To(Succeed())
		Expect(chart.Version).To(Equal(chart.AppVersion))
		Expect(os.ReadFile(filepath.Join(tools.Root(), "CHANGELOG.md"))).To(
			ContainSubstring("\n## " + chart.Version + "\n"))
	})
})

func defaultImage(chart string) string {
	GinkgoHelper()
	var deployment appsv1.Deployment
	rendered := runIn("", lo.Must(tools.Helm()), "template", chart, "--show-only=templates/deployment.yaml")
	Expect(yaml.Unmarshal([]byte(rendered), &deployment)).To(Succeed())
	return deployment.Spec.Template.Spec.Containers[0].Image
}

// startReplica runs the program that the Deployment's image holds. Like a node, it keeps the first image of a name.
func startReplica() *deploy.Pod {
	GinkgoHelper()
	if site.Deployment().Spec.Template.Spec.Containers[0].Image == defaultImage(releasedChart()) {
		return site.StartReplica(releasedProgram(deploy.Name))
	}
	return site.StartReplica(site.Binary)
}

// haveExtensionOf matches Karpenter's CRD with a controller's revision of the extension.
func haveExtensionOf(binary string) types.GomegaMatcher {
	file := filepath.Join(deploy.KarpenterCRDs(tools.DefaultKarpenter), "karpenter.sh_nodepools.yaml")
	var crd apiextensionsv1.CustomResourceDefinition
	lo.Must0(yaml.Unmarshal([]byte(lo.Must(cluster.Output(site.Command(binary, "extend-crd", "-f", file)))), &crd))
	return HaveField("Spec.Versions", crd.Spec.Versions)
}
