// Package upgrade_test holds the checkout to the promises of the last release, which it builds from its commit,
// and to the data that any release has stored.
package upgrade_test

import (
	"context"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

const (
	pluginName  = "kubectl-karpenter_budgets"
	everySecond = "--set=interval=1s"
)

var (
	ctx  = context.Background()
	site deploy.Site

	checkoutPlugin = sync.OnceValue(func() string { return lo.Must(tools.Product(pluginName)) })
)

func TestUpgrade(t *testing.T) { suite.Run(t, "Upgrade") }

// Each part leaves the cluster as it found it: with Karpenter's own CRD, and no pool or release.
var _ = Describe("on a cluster,", Ordered, func() {
	BeforeAll(func() {
		// No other cluster should have to wait for a compiler.
		_ = []string{releasedProgram(deploy.Name), releasedProgram(pluginName), checkoutPlugin()}
		site = deploy.Site{Env: suite.Start(cluster.Options{AdmissionPolicy: true})}
	})
	Describe("an installation of the last release", lastReleaseSpecs)
	Describe("what is stored", storedDataSpecs)
})

// releasedFile is the path of a file or folder of the last release.
func releasedFile(path string) string { return filepath.Join(lo.Must(tools.ReleaseSource()), path) }

func releasedChart() string { return releasedFile("charts/" + deploy.Name) }

func releasedProgram(name string) string { return lo.Must(tools.ReleasedProduct(name)) }

func helm(args ...string) (string, error) {
	return cluster.Output(site.HelmCommand(append(args, "--namespace", deploy.Namespace)...))
}

func header() []string {
	table := lo.Must(site.Kubectl("get", "nodepools", "-o=wide"))
	return strings.Fields(strings.Split(table, "\n")[0])
}

// narrowHeader is that of the table without -o wide.
func narrowHeader() string {
	line, _, _ := strings.Cut(lo.Must(site.Kubectl("get", "nodepools")), "\n")
	return strings.Join(strings.Fields(line), " ")
}

const currentNarrowHeader = "NAME NODECLASS NODES READY ALLOWED DISRUPTING REASON AGE ROLLOUT"

// expectRest waits until the controller has made no write for three passes.
func expectRest() {
	GinkgoHelper()
	Eventually(func() time.Duration {
		return time.Since(lo.LastOrEmpty(site.Writes(deploy.Username(deploy.Name))).Finished)
	}).Should(BeNumerically(">", 3*time.Second))
}

// stopAndExpectEvents relies on a shutdown sending all events that are due.
func stopAndExpectEvents(pod *deploy.Pod, events map[string][]string) {
	GinkgoHelper()
	Expect(pod.Log()).NotTo(ContainSubstring("ERROR"))
	Expect(pod.Stop()).To(BeZero())
	Expect(lo.MapValues(events, func(_ []string, pool string) []string { return site.EventReasons(pool) })).To(Equal(events))
}

// uninstall expects the hook to succeed at its first try, and to leave nothing of ours behind.
func uninstall() {
	GinkgoHelper()
	Expect(site.Uninstall(site.Binary)).To(And(HaveField("ExitCode", 0), HaveField("HookLogs", HaveLen(1))))
	Expect(site.Leftovers()).To(BeEmpty())
	Expect(site.Kubectl("get", "nodepools", "-o=yaml", "--show-managed-fields")).To(And(
		ContainSubstring("kind: NodePool"), Not(MatchRegexp("DisruptionBlocked|RolledOut|blockedSummary"))))
}
