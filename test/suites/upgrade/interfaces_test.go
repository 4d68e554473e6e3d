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

// withdrawnFlags are those that CHANGELOG.md says are gone.
var withdrawnFlags = []string{"--rollout-only"}

func runIn(dir, binary string, args ...string) string {
	GinkgoHelper()
	command := exec.Command(binary, args...)
	command.Dir = dir
	output, err := cluster.Output(command)
	Expect(err).NotTo(HaveOccurred())
	return output
}

var _ = Describe("the checkout keeps the last release's", func() {
	It("exported Go API", func() {
		apidiff := lo.Must(tools.Apidiff())
		export := func(dir, pkg string) string {
			file := filepath.Join(GinkgoT().TempDir(), "api")
			runIn(dir, apidiff, "-w", file, pkg)
			return file
		}
		packages := strings.Fields(runIn(releasedFile(""), "go", "list", "./pkg/..."))
		packages = lo.Reject(packages, func(pkg string, _ int) bool { return strings.Contains(pkg, "/internal/") })
		Expect(packages).To(ContainElement(HaveSuffix("/pkg/controller")))
		var before []string
		for i, pkg := range packages {
			before = append(before, export(releasedFile(""), pkg))
			Expect(runIn("", apidiff, "-incompatible", before[i], export(tools.Root(), pkg))).To(BeEmpty(), pkg)
		}
		Expect(runIn("", apidiff, "-incompatible", before[0], before[1])).To(ContainSubstring("removed"), "apidiff must be able to fail")
	})

	It("flags of the controller", func() {
		flags := func(binary string, args ...string) []string {
			found := regexp.MustCompile(`(?m)^ +--[a-z-]+`).FindAllString(runIn("", binary, append(args, "--help")...), -1)
			return lo.Map(found, func(flag string, _ int) string { return strings.TrimSpace(flag) })
		}
		before, after := releasedProgram(deploy.Name), lo.Must(tools.Product(deploy.Name))
		for _, command := range [][]string{nil, {"cleanup"}, {"extend-crd"}} {
			Expect(flags(before, command...)).To(ContainElement("--kubeconfig"))
			Expect(flags(after, command...)).To(ContainElements(lo.Without(flags(before, command...), withdrawnFlags...)))
		}
	})
})

var _ = Describe("the checkout keeps the last release's chart values", func() {
	render := func(chart string, values ...string) string {
		return runIn("", lo.Must(tools.Helm()), "template", deploy.Name, chart, "--api-versions=monitoring.coreos.com/v1",
			"--values", strings.Join(lo.Map(values, func(path string, _ int) string { return releasedFile(path) }), ","))
	}
	const defaults, everyKnob = "charts/disruption-status/values.yaml", "test/suites/install/testdata/every-knob.yaml"

	DescribeTable("for the same objects and arguments:", func(values string) {
		kindOrArgument := regexp.MustCompile(`(?m)^kind: \w+| --[a-z-]+=\S+|"--[a-z-]+=\S+`)
		before := kindOrArgument.FindAllString(render(releasedChart(), values), -1)
		Expect(before).To(ContainElements("kind: Deployment", ContainSubstring("--interval=")))
		Expect(kindOrArgument.FindAllString(render(deploy.Chart(), values), -1)).To(ContainElements(lo.Uniq(before)))
	},
		Entry(nil, defaults),
		Entry(nil, everyKnob),
	)

	It("with the same effects", func() {
		before, after := render(releasedChart(), defaults, everyKnob), render(deploy.Chart(), defaults, everyKnob)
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
