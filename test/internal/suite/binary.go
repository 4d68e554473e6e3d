package suite

import (
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

var buildPlain = sync.OnceValues(func() (string, error) { return tools.Product("disruption-status") })

var buildForRaces = sync.OnceValues(func() (string, error) {
	info, _ := debug.ReadBuildInfo()
	if !slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return buildPlain()
	}
	path := filepath.Join(tools.Root(), "bin", "race", "disruption-status")
	_, err := cluster.Output(exec.Command("go", "-C", tools.Root(), "build", "-race", "-o", path, "./cmd/disruption-status"))
	return path, err
})

// RaceBinary is Binary with the race detector, if the suite has that. The cluster fails on a race in any log.
func (e *Env) RaceBinary() string {
	GinkgoHelper()
	path, err := buildForRaces()
	Expect(err).NotTo(HaveOccurred())
	return path
}
