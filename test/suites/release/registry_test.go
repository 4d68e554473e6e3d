//go:build release

package release_test

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

// registry is on loopback, and takes a push only with a login.
type registry struct {
	host string
	// env has that login where `docker login` leaves it, and hides the user's own.
	env []string
}

func startRegistry() registry {
	GinkgoHelper()
	const login = "publisher:trial"
	bin, dir := GinkgoT().TempDir(), GinkgoT().TempDir()
	run(filepath.Join(tools.Root(), "build", "image"), nil, "go", "build", "-o", bin, "./registry")
	server := exec.Command(filepath.Join(bin, "registry"), login)
	server.Stderr = GinkgoWriter
	input, output := lo.Must(server.StdinPipe()), lo.Must(server.StdoutPipe())
	Expect(server.Start()).To(Succeed())
	DeferCleanup(server.Wait)
	DeferCleanup(input.Close)
	host := strings.TrimSpace(lo.Must(bufio.NewReader(output).ReadString('\n')))

	config := fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, host, base64.StdEncoding.EncodeToString([]byte(login)))
	Expect(os.WriteFile(filepath.Join(dir, "config.json"), config, 0o600)).To(Succeed())
	return registry{host, []string{"DOCKER_CONFIG=" + dir, "HELM_CONFIG_HOME=" + dir, "HELM_CACHE_HOME=" + dir}}
}

// pull returns a folder with the file system of the one image that has the given name.
func (r registry) pull(image string) string {
	GinkgoHelper()
	repository, tag, _ := strings.Cut(strings.TrimPrefix(image, r.host+"/"), ":")
	fetch := func(path string) string {
		response, err := http.Get("http://" + r.host + "/v2/" + repository + path)
		Expect(err).NotTo(HaveOccurred())
		defer func() { _ = response.Body.Close() }()
		Expect(response).To(HaveHTTPStatus(http.StatusOK))
		file := filepath.Join(GinkgoT().TempDir(), "download")
		Expect(os.WriteFile(file, lo.Must(io.ReadAll(response.Body)), 0o600)).To(Succeed())
		return file
	}
	type manifest struct{ Manifests, Layers []struct{ Digest string } }
	images := read[manifest](fetch("/manifests/" + tag)).Manifests
	Expect(images).To(HaveLen(1))
	layers := read[manifest](fetch("/manifests/" + images[0].Digest)).Layers
	Expect(layers).To(HaveLen(1))
	return deploy.Unpack(fetch("/blobs/" + layers[0].Digest))
}
