package main

import (
	"archive/tar"
	"bytes"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestImage(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Image")
}

var _ = Describe("pushing the image", func() {
	var r request
	var repository string

	BeforeEach(func() {
		server := httptest.NewServer(registry.New(registry.Logger(log.New(GinkgoWriter, "", 0))))
		DeferCleanup(server.Close)
		repository = server.Listener.Addr().String() + "/team/disruption-status"
		r = request{dist: GinkgoT().TempDir(), version: "1.2.3", repository: repository, platforms: []string{"linux/amd64", "linux/arm64"}}
		for _, platform := range r.platforms {
			dir := filepath.Join(r.dist, "bin", platform)
			Expect(os.MkdirAll(dir, 0o750)).To(Succeed())
			Expect(os.WriteFile(filepath.Join(dir, program), []byte(platform), 0o600)).To(Succeed())
		}
		for _, name := range []string{"LICENSE", "THIRD_PARTY_LICENSES"} {
			Expect(os.WriteFile(filepath.Join(r.dist, "bin", name), []byte(name), 0o600)).To(Succeed())
		}
		// This keeps the user's own credentials out of the test.
		Expect(os.WriteFile(filepath.Join(r.dist, "config.json"), []byte("{}"), 0o600)).To(Succeed())
		GinkgoT().Setenv("DOCKER_CONFIG", r.dist)
	})

	DescribeTable("lets each architecture pull its own binary and the licences, and nothing else", func(suffix, tag string) {
		r.repository += suffix
		var out bytes.Buffer
		Expect(r.run(&out)).To(Succeed())
		Expect(out.String()).To(HaveSuffix("image.repository=" + repository + ",image.tag=" + tag + "\n"))

		reference, err := name.NewTag(repository + ":" + tag)
		Expect(err).NotTo(HaveOccurred())
		for _, arch := range []string{"amd64", "arm64"} {
			image, err := remote.Image(reference, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}))
			Expect(err).NotTo(HaveOccurred())
			Expect(image.ConfigFile()).To(And(HaveField("Architecture", arch), HaveField("Config.User", "65532:65532")))
			files := tar.NewReader(mutate.Extract(image))
			Expect(files.Next()).To(And(HaveField("Name", program), HaveField("Mode", int64(0o555))))
			Expect(io.ReadAll(files)).To(BeEquivalentTo("linux/" + arch))
			Expect(files.Next()).To(HaveField("Name", "LICENSE"))
			Expect(files.Next()).To(HaveField("Name", "THIRD_PARTY_LICENSES"))
			Expect(files.Next()).Error().To(MatchError(io.EOF))
		}
	},
		Entry("under the version", "", "1.2.3"),
		Entry("under a tag that the user gives", ":canary", "canary"),
	)

	DescribeTable("has no destination for a name", func(repository string) {
		r.repository = repository
		Expect(r.destination()).Error().To(MatchError(ContainSubstring("must be a registry's host and a repository")))
	},
		Entry("without a host", "team/disruption-status"),
		Entry("with a space", "localhost/disruption status"),
	)
})
