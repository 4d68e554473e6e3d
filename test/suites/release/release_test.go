//go:build release

// Package release_test builds what a release would ship, and uses it outside the checkout.
package release_test

import (
	"fmt"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

func TestRelease(t *testing.T) { suite.Run(t, "Release") }

const (
	version = "0.0.1-trial"
	plugin  = "kubectl-karpenter_budgets"
)

func archiveName(program, version string) string {
	return fmt.Sprintf("%s_%s_linux_%s.tar.gz", program, version, runtime.GOARCH)
}

var _ = Describe("a release", Ordered, ContinueOnFailure, func() {
	var site deploy.Site
	var dist, installed string
	archiveOf := func(program string) string { return archiveName(program, version) }

	BeforeAll(func() {
		dist = GinkgoT().TempDir()
		run(tools.Root(), nil, "make", "image", "dist", "DIST="+dist, "VERSION="+version, "PLATFORMS=linux/"+runtime.GOARCH)
		installed = goInstall()
		site = deploy.Site{Env: suite.Start(cluster.Options{})}
		site.CreatePool("web", `[{nodes: "1"}]`)
		site.CreateMachines("web", 3)
		site.SetClaimCondition("web-0", karpv1.ConditionTypeDisruptionReason, "Drifted", time.Now())
	})

	DescribeTable("is installed from the packaged chart, reports and cleans up, with the controller", func(find func() string) {
		binary, events := find(), len(site.Events("web"))
		Expect(run("/", nil, binary, "--version")).To(HaveSuffix(" v" + version))
		site.Install(filepath.Join(dist, deploy.Name+"-"+version+".tgz"))
		pod := site.StartReplica(binary)
		Expect(pod.Container.Image).To(Equal(deploy.Name + ":" + version))
		Eventually(site.Kubectl).WithArguments("get", "nodepools").Should(MatchRegexp(`web .* 0 +1 +BudgetExhausted `))
		Eventually(site.EventReasons).WithArguments("web").Should(And(HaveLen(events+1), HaveEach(v1.EventZeroDisruptionsAllowed)))

		pod.Stop()
		Expect(site.Uninstall(binary).ExitCode).To(BeZero())
		Expect(site.CRD()).NotTo(Satisfy(deploy.Mentions))
	},
		Entry("of the image", func() string {
			image := deploy.UnpackImage(filepath.Join(dist, deploy.Name+"_"+version+"_image.tar"))
			return filepath.Join(image.Root, image.Entrypoint[0])
		}),
		Entry("of the archive", func() string {
			return filepath.Join(deploy.Unpack(filepath.Join(dist, archiveOf(deploy.Name))), deploy.Name)
		}),
		Entry("of go install", func() string { return filepath.Join(installed, deploy.Name) }),
	)

	DescribeTable("has kubectl find on the PATH the plugin", func(folder func() string) {
		command := site.KubectlCommand("karpenter-budgets", "explain", "web", "--verbose")
		command.Dir, command.Env = "/", append(command.Env, "PATH="+folder())
		Expect(cluster.Output(command)).To(ContainSubstring("BudgetExhausted"))
	},
		Entry("of the archive", func() string { return deploy.Unpack(filepath.Join(dist, archiveOf(plugin))) }),
		Entry("of go install", func() string { return installed }),
	)

	It("has a script that completes the names of pools", func() {
		folder := deploy.Unpack(filepath.Join(dist, archiveOf(plugin)))
		command := site.KubectlCommand("__complete", "karpenter-budgets", "explain", "w")
		command.Env = append(command.Env, "PATH="+folder+":"+filepath.Dir(command.Path))
		Expect(cluster.Output(command)).To(HavePrefix("web\n"))
	})

	It("has a Krew manifest that names the archive beside it", func() {
		Expect(krewDownload(dist, version)).To(Equal(archiveOf(plugin)))
	})
})
