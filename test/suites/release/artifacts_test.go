//go:build release

package release_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"sigs.k8s.io/yaml"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/deploy"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

const module = "github.com/disruptionstatus/disruption-status"

// run runs a program in a folder, with additions to the environment.
func run(dir string, env []string, program string, args ...string) string {
	GinkgoHelper()
	command := exec.Command(program, args...)
	command.Dir, command.Env = dir, append(os.Environ(), env...)
	output, err := cluster.Output(command)
	Expect(err).NotTo(HaveOccurred())
	return strings.TrimSpace(output)
}

// goInstall installs the last commit as a release, and returns the folder with both programs. Git finds
// a local copy in place of the module's address, and the other modules come from the user's cache.
func goInstall() string {
	dir := GinkgoT().TempDir()
	repository := filepath.Join(dir, "repository")
	run(dir, nil, "git", "clone", "--quiet", "--bare", tools.Root(), repository)
	run(repository, nil, "git", "tag", "--force", "v"+version)
	run(tools.Root(), nil, "go", "mod", "download")
	run(dir, []string{
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
		"GOPROXY=file://" + run(dir, nil, "go", "env", "GOMODCACHE") + "/cache/download", "GONOPROXY=" + module, "GOSUMDB=off",
		"GOMODCACHE=" + filepath.Join(dir, "modules"), "GOBIN=" + dir,
		// With these, the packages that `make dist` has compiled serve again.
		"CGO_ENABLED=0", "GOFLAGS=-trimpath -modcacherw",
	}, "go", "install", module+"/cmd/...@v"+version)
	return dir
}

// read decodes a file of YAML or JSON.
func read[T any](path ...string) (content T) {
	GinkgoHelper()
	Expect(yaml.Unmarshal(lo.Must(os.ReadFile(filepath.Join(path...))), &content)).To(Succeed())
	return content
}

// krewDownload checks the Krew manifest against the plugin's archive, and returns where Krew would fetch that.
func krewDownload(dist, version string) string {
	GinkgoHelper()
	krew := read[struct {
		Spec struct {
			Version   string
			Platforms []struct{ URI, Sha256, Bin string }
		}
	}](dist, "karpenter-budgets.yaml").Spec
	Expect(krew.Version).To(Equal("v" + version))
	Expect(krew.Platforms).To(HaveLen(1))
	platform, archive := krew.Platforms[0], archiveName(plugin, version)
	Expect(run(dist, nil, "sha256sum", archive)).To(Equal(platform.Sha256 + "  " + archive))
	Expect(filepath.Join(deploy.Unpack(filepath.Join(dist, archive)), platform.Bin)).To(BeARegularFile())
	return platform.URI
}
