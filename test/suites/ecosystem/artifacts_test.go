//go:build ecosystem

package ecosystem_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

var dist = flag.String("dist", "", "the folder that `make image dist` has filled for this platform")

func artifact(pattern string) string {
	GinkgoHelper()
	matches := lo.Must(filepath.Glob(filepath.Join(*dist, pattern)))
	Expect(matches).To(HaveLen(1), pattern)
	return matches[0]
}

// containerConfig is a merge patch for the output of `runc spec`. The container shares the suite's network.
const containerConfig = `{
	"root": {"path": %[1]s, "readonly": %[2]t},
	"hostname": null,
	"process": {
		"terminal": false, "args": %[3]s, "env": %[4]s, "user": {"uid": %[5]s, "gid": %[6]s},
		"noNewPrivileges": %[7]t, "capabilities": {"bounding": [], "effective": [], "permitted": [], "ambient": []}
	},
	"mounts": [
		{"destination": "/proc", "type": "proc", "source": "proc"},
		{"destination": "/dev", "type": "tmpfs", "source": "tmpfs"},
		{"destination": "/var/run/secrets/kubernetes.io/serviceaccount", "type": "bind", "source": %[8]s, "options": ["bind", "ro"]}
	],
	"linux": {"namespaces": [{"type": "pid"}, {"type": "ipc"}, {"type": "mount"}], "resources": null}
}`

// writeBundle does the part of a kubelet: it turns an image and a pod's spec into runc's configuration.
func writeBundle(site deploy.Site, image deploy.Image, pod corev1.PodSpec) (bundle string) {
	GinkgoHelper()
	bundle, account := GinkgoT().TempDir(), GinkgoT().TempDir()
	mounted := files{"token": site.Token(pod.ServiceAccountName), "ca.crt": string(site.Config.CAData), "namespace": deploy.Namespace}
	for name, content := range mounted {
		Expect(os.WriteFile(filepath.Join(account, name), []byte(content), 0o644)).To(Succeed())
	}
	Expect(os.Chmod(account, 0o755)).To(Succeed())
	Expect(os.Chmod(image.Root, 0o755)).To(Succeed())

	container, server := pod.Containers[0], lo.Must(url.Parse(site.Config.Host))
	security := container.SecurityContext
	Expect(security.Capabilities.Drop).To(ConsistOf(corev1.Capability("ALL")))
	uid, gid, _ := strings.Cut(image.User, ":")
	env := []string{"KUBERNETES_SERVICE_HOST=" + server.Hostname(), "KUBERNETES_SERVICE_PORT=" + server.Port()}
	patch := fmt.Appendf(nil, containerConfig, lo.Must(json.Marshal(image.Root)), *security.ReadOnlyRootFilesystem,
		lo.Must(json.Marshal(slices.Concat(image.Entrypoint, container.Args))), lo.Must(json.Marshal(env)), uid, gid,
		!*security.AllowPrivilegeEscalation, lo.Must(json.Marshal(account)))

	Expect(cluster.Output(exec.Command(lo.Must(tools.Runc()), "spec", "--bundle", bundle))).To(BeEmpty())
	path := filepath.Join(bundle, "config.json")
	Expect(os.WriteFile(path, lo.Must(jsonpatch.MergePatch(lo.Must(os.ReadFile(path)), patch)), 0o600)).To(Succeed())
	return bundle
}

// artifactSpecs need the NodePool web, whose budget allows 2.
func artifactSpecs(site *deploy.Site) {
	It("have an image that runs under runc with the chart's security settings, and writes a status", func() {
		site.Install(artifact(deploy.Name + "-*.tgz"))
		bundle := writeBundle(*site, deploy.UnpackImage(artifact("*_image.tar")), site.Deployment().Spec.Template.Spec)
		runc, state := lo.Must(tools.Runc()), "--root="+GinkgoT().TempDir()
		pidFile := filepath.Join(bundle, "pid")
		container := run(*site, nil, runc, state, "run", "--bundle", bundle, "--pid-file", pidFile, deploy.Name)
		DeferCleanup(container.Stop)

		Eventually(site.Poll("web"), "1m").Should(HaveField("Disruption().Allowed", BeEquivalentTo(2)), container.Log)
		process := filepath.Join("/proc", string(lo.Must(os.ReadFile(pidFile))))
		Expect(os.ReadFile(filepath.Join(process, "status"))).To(And(
			MatchRegexp(`Uid:\s+65532\s`), MatchRegexp(`CapBnd:\s+0+\n`), MatchRegexp(`NoNewPrivs:\s+1\n`)))
		Expect(os.ReadFile(filepath.Join(process, "mounts"))).To(MatchRegexp(`(?m)^\S+ / \S+ ro,`))
		Expect(container.Stop()).To(BeZero())
	})

	It("have a plugin that Krew installs, and kubectl then runs", func() {
		root := GinkgoT().TempDir()
		krew := site.Command(lo.Must(tools.Krew()), "install", "--manifest", artifact("karpenter-budgets.yaml"), "--archive", artifact("kubectl-*.tar.gz"))
		krew.Env = append(krew.Env, "KREW_ROOT="+root, "KREW_NO_UPGRADE_CHECK=1")
		Expect(krew.CombinedOutput()).To(ContainSubstring("Installed plugin: karpenter-budgets"))

		plugin := site.KubectlCommand("karpenter-budgets", "explain", "web", "--verbose")
		plugin.Env = append(plugin.Env, "PATH="+filepath.Join(root, "bin"))
		Expect(cluster.Output(plugin)).To(ContainSubstring("BudgetAvailable"))
	})
}
