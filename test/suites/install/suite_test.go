// Package install_test installs, upgrades and removes the chart with the real Helm, and runs the binary
// as its pods would.
package install_test

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

func TestInstall(t *testing.T) { suite.Run(t, "Install") }

const (
	olderKarpenter = tools.DefaultKarpenter
	newerKarpenter = tools.NewerKarpenter
	withoutPolicy  = "--set=admissionPolicy.enabled=false"
	everySecond    = "--set=interval=1s"
)

var (
	kubernetesRelease = flag.String("kubernetes", "", "the release of Kubernetes, 1.34 or 1.36; by default whichever is at hand")

	ctx        = context.Background()
	controller = deploy.Username(deploy.Name)
)

type crd = apiextensionsv1.CustomResourceDefinition

func start(options cluster.Options) deploy.Site {
	GinkgoHelper()
	options.Kubernetes = *kubernetesRelease
	return deploy.Site{Env: suite.Start(options)}
}

// afterOfflineSpecs lets the specs that need no cluster run while another suite has it.
const afterOfflineSpecs = SpecPriority(-1)

var _ = Describe("where admission policies are served,", Ordered, afterOfflineSpecs, func() {
	var site deploy.Site
	BeforeAll(func() { site = start(cluster.Options{NoCRDs: true, AdmissionPolicy: true}) })

	Describe("Karpenter's CRDs, installed by Helm, under the running controller", func() {
		upgradeSpecs(&site, deploy.Site.HelmKarpenterCRDs, policySpecs)
	})
	Describe("Karpenter's CRDs, applied by kubectl on the server, under the running controller", func() {
		upgradeSpecs(&site, deploy.Site.ApplyKarpenterCRDs, refusalSpecs)
	})
	Describe("the layout of the columns", func() { columnSpecs(&site) })
})

// installKarpenterCRDs gives the calling node CRDs of its own, which go with all pools and machines when it ends.
func installKarpenterCRDs(site deploy.Site, install func(deploy.Site, string)) (stock *crd) {
	GinkgoHelper()
	install(site, olderKarpenter)
	DeferCleanup(func() {
		site.ExpectInvariants()
		Expect(site.Kubectl("delete", "crds,nodes", "--all")).Error().NotTo(HaveOccurred())
	})
	Eventually(site.Kubectl).WithArguments("get", "nodepools,nodeclaims").Should(BeEmpty())
	return site.CRD()
}

// helmOffline runs Helm with no cluster to find.
func helmOffline(args ...string) (string, error) {
	command := exec.Command(lo.Must(tools.Helm()), args...)
	command.Env = []string{"HOME=" + GinkgoT().TempDir()}
	return cluster.Output(command)
}

// rendered decodes what one of the chart's templates gives.
func rendered[T any](template string, args ...string) (object T) {
	GinkgoHelper()
	text, err := helmOffline(append([]string{"template", deploy.Chart(), "--show-only", "templates/" + template}, args...)...)
	Expect(err).NotTo(HaveOccurred())
	Expect(yaml.Unmarshal([]byte(text), &object)).To(Succeed())
	return object
}

func nodePoolCRDFile(release string) string {
	return filepath.Join(deploy.KarpenterCRDs(release), "karpenter.sh_nodepools.yaml")
}

func decodeCRD(text string, err error) *crd {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	decoded := &crd{}
	Expect(yaml.Unmarshal([]byte(text), decoded)).To(Succeed())
	return decoded
}

func stockCRD(release string) *crd {
	text, err := os.ReadFile(nodePoolCRDFile(release))
	return decodeCRD(string(text), err)
}

func extendCRD(site deploy.Site, file string, flags ...string) (string, error) {
	return cluster.Output(site.Command(site.Binary, append([]string{"extend-crd", "-f", file}, flags...)...))
}

func cleanup(site deploy.Site, args ...string) (string, error) {
	return cluster.Output(site.Command(site.Binary, append([]string{"cleanup"}, args...)...))
}

// uninstall expects the hook to succeed at its first try and to leave no object behind, and returns its log.
func uninstall(site deploy.Site) string {
	GinkgoHelper()
	outcome := site.Uninstall(site.Binary)
	Expect(outcome).To(And(HaveField("ExitCode", 0), HaveField("HookLogs", HaveLen(1))))
	Expect(site.Leftovers()).To(BeEmpty())
	return outcome.HookLogs[0]
}

func expectCleanPools(site deploy.Site) {
	GinkgoHelper()
	Expect(site.Kubectl("get", "nodepools", "-o=yaml", "--show-managed-fields")).To(And(
		ContainSubstring("kind: NodePool"), Not(MatchRegexp("DisruptionBlocked|RolledOut|blockedSummary"))))
}
