package upgrade_test

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

func runIn(dir, program string, args ...string) string {
	GinkgoHelper()
	command := exec.Command(program, args...)
	command.Dir = dir
	output, err := cluster.Output(command)
	Expect(err).NotTo(HaveOccurred())
	return output
}

var _ = Describe("the checkout keeps the release's", func() {
	It("exported Go API", func() {
		apidiff := lo.Must(tools.Apidiff())
		export := func(dir, pkg string) string {
			file := filepath.Join(GinkgoT().TempDir(), "api")
			runIn(dir, apidiff, "-w", file, pkg)
			return file
		}
		packages := strings.Fields(runIn(released(""), "go", "list", "./pkg/..."))
		packages = lo.Reject(packages, func(pkg string, _ int) bool { return strings.Contains(pkg, "/internal/") })
		Expect(packages).To(ContainElement(HaveSuffix("/pkg/controller")))
		var before []string
		for i, pkg := range packages {
			before = append(before, export(released(""), pkg))
			Expect(runIn("", apidiff, "-incompatible", before[i], export(tools.Root(), pkg))).To(BeEmpty(), pkg)
		}
		Expect(runIn("", apidiff, "-incompatible", before[0], before[1])).To(ContainSubstring("removed"), "apidiff must be able to fail")
	})

	It("flags of the controller", func() {
		flags := func(binary string, args ...string) []string {
			return regexp.MustCompile(`(?m)^ +--[a-z-]+`).FindAllString(runIn("", binary, append(args, "--help")...), -1)
		}
		before, after := lo.Must(tools.ReleasedProduct(deploy.Name)), lo.Must(tools.Product(deploy.Name))
		for _, command := range [][]string{nil, {"cleanup"}, {"extend-crd"}} {
			Expect(flags(before, command...)).To(ContainElement(HaveSuffix("--kubeconfig")))
			Expect(flags(after, command...)).To(ContainElements(flags(before, command...)))
		}
	})

	It("chart values", func() {
		render := func(chart string) string {
			return runIn("", lo.Must(tools.Helm()), "template", deploy.Name, chart, "--api-versions=monitoring.coreos.com/v1",
				"--values", released("charts/disruption-status/values.yaml"), "--values", released("test/suites/install/testdata/every-knob.yaml"))
		}
		before, after := render(released("charts/disruption-status")), render(deploy.Chart())
		for _, effect := range []string{
			"team/disruption-status", "sha256:aaaa", "--interval=2s", "--budgeted-repair=true", "GOMEMLIMIT", "replicas: 2", "256Mi",
			"CriticalAddonsOnly", "system-cluster-critical", ":9090", "kind: ServiceMonitor", "kind: PrometheusRule", "severity: ticket",
		} {
			Expect([]string{before, after}).To(HaveEach(ContainSubstring(effect)))
		}
		alerts := regexp.MustCompile(`alert: \w+`)
		Expect(alerts.FindAllString(after, -1)).To(And(ContainElements(alerts.FindAllString(before, -1)), Not(ContainElement("alert: NodePoolDriftStalled"))))
	})
})
