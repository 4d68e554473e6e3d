//go:build ecosystem

package ecosystem_test

import (
	"fmt"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
)

// repository is a Git repository that is served on loopback until the calling node ends.
type repository struct{ dir, url string }

// files has the content of files, by path.
type files map[string]string

func newRepository() repository {
	dir := GinkgoT().TempDir()
	server := httptest.NewServer(&cgi.Handler{
		Path: lo.Must(exec.LookPath("git")), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"},
	})
	DeferCleanup(server.Close)
	r := repository{dir: dir, url: server.URL + "/.git"}
	r.git("init", "--initial-branch=main")
	return r
}

func (r repository) git(args ...string) string {
	GinkgoHelper()
	command := exec.Command("git", append([]string{"-C", r.dir, "-c", "user.name=test", "-c", "user.email=test@test.invalid"}, args...)...)
	command.Env = []string{"HOME=" + r.dir}
	output, err := cluster.Output(command)
	Expect(err).NotTo(HaveOccurred())
	return strings.TrimSpace(output)
}

// commit writes files, and returns the commit's hash.
func (r repository) commit(changes files) string {
	GinkgoHelper()
	for path, content := range changes {
		path = filepath.Join(r.dir, path)
		Expect(os.MkdirAll(filepath.Dir(path), 0o750)).To(Succeed())
		Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	}
	r.git("add", "--all")
	r.git("commit", "--message=change")
	return r.git("rev-parse", "HEAD")
}

// marker is a ConfigMap whose value shows which commit a tool has applied.
func marker(name, value string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, namespace: default}\ndata: {value: %q}\n", name, value)
}

// pollMarker returns a function, for Eventually and Consistently, that reads a marker's value.
func pollMarker(site deploy.Site, name string) func() (string, error) {
	return func() (string, error) {
		var configMap corev1.ConfigMap
		err := site.Client.Get(ctx, client.ObjectKey{Namespace: corev1.NamespaceDefault, Name: name}, &configMap)
		return configMap.Data["value"], err
	}
}
