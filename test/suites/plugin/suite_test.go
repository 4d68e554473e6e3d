package plugin_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

func TestPlugin(t *testing.T) { suite.Run(t, "Plugin") }

var (
	env    *suite.Env
	binary string
)

// All pools come up, stall and roll side by side. The controller is not installed.
var _ = BeforeSuite(func() {
	binary = lo.Must(tools.Product("kubectl-karpenter_budgets"))
	env = suite.Start(cluster.Options{RunKarpenter: true})
	// The plugin reads files as this CRD would. Karpenter's upgrades also bring the CRD first.
	Expect(env.Kubectl("replace", "-f", filepath.Join(lo.Must(tools.KarpenterCRDs("v1.15.2")), "karpenter.sh_nodepools.yaml"))).To(ContainSubstring("replaced"))
	settleConsolidation()
	createRollout()
	createStalls()
	createPlanned()
	driftStalls()
	startRollout()
})

// command has the real kubectl find the plugin on the PATH.
func command(args ...string) *exec.Cmd {
	cmd := env.KubectlCommand(append([]string{"karpenter-budgets"}, args...)...)
	path := slices.IndexFunc(cmd.Env, func(entry string) bool { return strings.HasPrefix(entry, "PATH=") })
	cmd.Env[path] = "PATH=" + filepath.Dir(binary) + string(os.PathListSeparator) + strings.TrimPrefix(cmd.Env[path], "PATH=")
	return cmd
}

func start(args ...string) *gexec.Session {
	session := lo.Must(gexec.Start(command(args...), GinkgoWriter, GinkgoWriter))
	DeferCleanup(func() { session.Kill().Wait() })
	return session
}

// prose runs a command that must succeed, and undoes the wrapping of its lines.
func prose(args ...string) string {
	GinkgoHelper()
	out, err := cluster.Output(command(args...))
	Expect(err).NotTo(HaveOccurred())
	GinkgoWriter.Print(out)
	return strings.Join(strings.Fields(out), " ")
}

func items[T any](args ...string) []T {
	GinkgoHelper()
	out, err := cluster.Output(command(append(args, "-o", "json")...))
	Expect(err).NotTo(HaveOccurred())
	var report struct{ Items []T }
	Expect(json.Unmarshal([]byte(out), &report)).To(Succeed())
	return report.Items
}

func apply(manifest string) {
	GinkgoHelper()
	cmd := env.KubectlCommand("apply", "-f", "-")
	cmd.Stdin = strings.NewReader(manifest)
	Expect(cluster.Output(cmd)).Error().NotTo(HaveOccurred())
}
