//go:build ecosystem

package ecosystem_test

import (
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

var _ = Describe("a release", Ordered, ContinueOnFailure, func() {
	var site deploy.Site
	helm := func(args ...string) (string, error) {
		return cluster.Output(site.HelmCommand(append(args, "--namespace", deploy.Namespace)...))
	}

	BeforeAll(func() {
		site = start(cluster.Options{AdmissionPolicy: true})
		site.CreatePool("web", `[{nodes: "2"}]`)
		site.CreateMachines("web", 3)
	})

	DescribeTableSubtree("under Helm", func(find func() (string, error)) {
		BeforeEach(func() { site.Helm = lo.Must(find()) })

		It("installs, upgrades, rolls back and uninstalls the chart", func() {
			Expect(site.Install(deploy.Chart())).To(ContainSubstring("An admission policy keeps"))
			site.StartReplica(site.Binary)
			managedCRD{site: site}.awaitExtended(olderKarpenter)
			site.AwaitCurrent("web")

			args := func() []string { return site.Deployment().Spec.Template.Spec.Containers[0].Args }
			Expect(helm("upgrade", deploy.Name, deploy.Chart(), "--reuse-values", "--set=interval=1m30s")).To(ContainSubstring("REVISION: 2"))
			Expect(args()).To(ContainElement("--interval=1m30s"))
			Expect(helm("rollback", deploy.Name)).To(ContainSubstring("success"))
			Expect(args()).To(ContainElement("--interval=10s"))

			Expect(site.Uninstall(site.Binary)).To(And(HaveField("ExitCode", 0), HaveField("HookLogs", HaveLen(1))))
			expectNoTrace(site)
		})

		// Helm 3's rollback adopts nothing, so it fails on an object that is there and not in the present revision.
		It("goes forward again with an upgrade, after a rollback to a revision without the records' CRD", func() {
			kubectl(site, "delete", "crd", fixtures.RecordCRDName, "--ignore-not-found")
			site.Install(deploy.Chart(), "--set=history.installCRD=false")
			site.Install(deploy.Chart())
			kubectl(site, "wait", "crd/"+fixtures.RecordCRDName, "--for=condition=Established")
			site.CreateRecord("web", "earlier", "Drifted", time.Now())
			Expect(helm("rollback", deploy.Name, "1")).To(ContainSubstring("success"))

			Expect(site.Install(deploy.Chart())).To(ContainSubstring("STATUS: deployed"))
			Expect(helm("get", "manifest", deploy.Name)).To(ContainSubstring("kind: CustomResourceDefinition"))
			Expect(site.Records("web")).To(ConsistOf(HaveField("NodeClaim", "earlier")))
			Expect(site.Uninstall(site.Binary).ExitCode).To(BeZero())
			expectNoTrace(site)
		})

		It("gives up at the deadline on a hook whose pod never starts, says why, and can try again", func() {
			site.Install(deploy.Chart(), "--set=cleanup.activeDeadlineSeconds=10")
			jobs := run(site, nil, filepath.Join(lo.Must(tools.Kubernetes("")), "kube-controller-manager"), "--kubeconfig="+site.Kubeconfig,
				"--secure-port=0", "--leader-elect=false", "--controllers=job", "--flex-volume-plugin-dir="+site.Dir)
			started := time.Now()
			_, err := helm("uninstall", deploy.Name)
			GinkgoWriter.Println("After", time.Since(started).Round(time.Second), err)
			Expect(err).To(MatchError(ContainSubstring(deploy.HookName)))
			Expect(err).NotTo(MatchError(MatchRegexp("timed out|context deadline")), "Helm's own timeout")
			Expect(kubectl(site, "events", "--namespace", deploy.Namespace, "--types=Warning")).To(ContainSubstring("DeadlineExceeded"))
			jobs.Kill()

			By("a rollback restoring what a hook may have revoked, and allowing a change of values")
			kubectl(site, "delete", "clusterrolebinding", deploy.Name)
			Expect(helm("rollback", deploy.Name, "1")).To(ContainSubstring("success"))
			kubectl(site, "get", "clusterrolebinding", deploy.Name)
			site.Install(deploy.Chart(), "--set=image.tag=corrected")
			Expect(site.Uninstall(site.Binary).ExitCode).To(BeZero())
			expectNoTrace(site)
		})

		It("leaves no permission if the hook fails and is then skipped", func() {
			site.Install(deploy.Chart())
			pod := site.StartReplica(site.Binary)
			site.AwaitCurrent("web")
			Expect(site.Uninstall("false").ExitCode).To(Equal(1))
			Expect(helm("uninstall", deploy.Name, "--no-hooks")).To(ContainSubstring("uninstalled"))
			pod.Stop()
			Expect(site.Leftovers()).To(ConsistOf("job.batch/"+deploy.HookName, "lease.coordination.k8s.io/"+deploy.Name))
			kubectl(site, "delete", "job", deploy.HookName, "--namespace", deploy.Namespace)
			expectCleanupByHand(site)
		})
	},
		Entry("3", tools.Helm3),
		Entry("4", tools.Helm),
	)

	It("renders objects that the Prometheus operator's CRDs accept", func() {
		installCRDs(site, lo.Must(tools.PrometheusOperatorCRDs()))
		manifests, err := helm("template", deploy.Chart(), "--show-only=templates/servicemonitor.yaml", "--show-only=templates/prometheusrule.yaml",
			"--set=serviceMonitor.enabled=true,serviceMonitor.interval=1m30s,prometheusRule.enabled=true,prometheusRule.alertLabels.team=platform")
		Expect(err).NotTo(HaveOccurred())
		Expect(site.KubectlWith(manifests, "create", "--validate=strict", "--dry-run=server")).To(And(
			ContainSubstring("servicemonitor.monitoring.coreos.com/"+deploy.Name), ContainSubstring("prometheusrule.monitoring.coreos.com/"+deploy.Name)))
	})

	Describe("and its artifacts", func() { artifactSpecs(&site) })
})
