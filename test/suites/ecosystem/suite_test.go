//go:build ecosystem

// Package ecosystem_test runs the recipes under the real Argo CD and Flux, and the release's artifacts under
// Helm 3, runc and Krew. Run it with `make test-ecosystem`.
package ecosystem_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/suite"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

func TestEcosystem(t *testing.T) { suite.Run(t, "Ecosystem") }

var ctx = context.Background()

var _ = BeforeSuite(func() {
	interfaces, err := net.Interfaces()
	Expect(err).NotTo(HaveOccurred())
	reachable := lo.Filter(interfaces, func(i net.Interface, _ int) bool { return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 })
	Expect(reachable).To(BeEmpty(), "this suite must run under isolate.sh, as `make test-ecosystem` does")
	SetDefaultEventuallyTimeout(3 * time.Minute)
	SetDefaultEventuallyPollingInterval(500 * time.Millisecond)
})

func start(options cluster.Options) deploy.Site {
	GinkgoHelper()
	return deploy.Site{Env: suite.Start(options)}
}

func recipePath(name string) string { return filepath.Join(tools.Root(), "recipes", name) }

// recipe reads a recipe, with pairs of old and new text for what a user would fill in.
func recipe(name string, replacements ...string) string {
	GinkgoHelper()
	text := string(lo.Must(os.ReadFile(recipePath(name))))
	for _, pair := range lo.Chunk(replacements, 2) {
		Expect(text).To(ContainSubstring(pair[0]))
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	return text
}

func kubectl(site deploy.Site, args ...string) string {
	GinkgoHelper()
	output, err := site.Kubectl(args...)
	Expect(err).NotTo(HaveOccurred())
	return output
}

func apply(site deploy.Site, manifest string) {
	GinkgoHelper()
	Expect(site.KubectlWith(manifest, "apply")).NotTo(BeEmpty())
}

func installCRDs(site deploy.Site, dirs ...string) {
	GinkgoHelper()
	for _, dir := range dirs {
		kubectl(site, "apply", "--server-side", "-f", dir)
		// kubectl fails at once on a CRD whose conditions are still null.
		Eventually(site.Kubectl).WithArguments("wait", "--for=condition=Established", "-f", dir).Should(ContainSubstring("condition met"))
	}
}

// read decodes an object of a kind whose Go types this module does not import.
func read[T any](site deploy.Site, apiVersion, kind string, key client.ObjectKey) (decoded T, err error) {
	object := &unstructured.Unstructured{}
	object.SetAPIVersion(apiVersion)
	object.SetKind(kind)
	if err := site.Client.Get(ctx, key, object); err != nil {
		return decoded, err
	}
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &decoded)
	return decoded, err
}

// run starts a server until the calling node ends. The end of its log shows if a spec fails.
func run(site deploy.Site, env []string, program string, args ...string) *cluster.Process {
	GinkgoHelper()
	command := site.Command(program, args...)
	// With the cluster's folder, the server's temporary files go too.
	command.Env = append(append(command.Env, "TMPDIR="+site.Dir), env...)
	process, err := site.Run(command)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() {
		process.Kill()
		if CurrentSpecReport().Failed() {
			GinkgoWriter.Println(program, args, "\n"+lo.Substring(process.Log(), -4000, 4000))
		}
	})
	return process
}

func freePort() string { return fmt.Sprint(lo.Must(cluster.FreePort())) }

// expectCleanupByHand runs the manual's command for tools that run no hook, once the controller has stopped.
func expectCleanupByHand(site deploy.Site) {
	GinkgoHelper()
	Expect(cluster.Output(site.Command(site.Binary, "cleanup", "--leader-election-namespace", deploy.Namespace))).To(ContainSubstring("Removed"))
	expectNoTrace(site)
	Expect(kubectl(site, "get", "crd", fixtures.RecordCRDName, "-o=jsonpath={.metadata.deletionTimestamp}")).To(BeEmpty(), "the records must stay")
}

func expectNoTrace(site deploy.Site) {
	GinkgoHelper()
	Expect(site.Leftovers()).To(BeEmpty())
	Expect(site.CRD()).NotTo(Satisfy(deploy.Mentions))
	Expect(kubectl(site, "get", "nodepools", "-o=yaml")).To(And(ContainSubstring("kind: NodePool"), Not(MatchRegexp("DisruptionBlocked|RolledOut"))))
}
