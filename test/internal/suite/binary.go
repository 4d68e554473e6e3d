package suite

import (
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

// buildController builds with the race detector if the suite has it. The cluster fails on a race in any log.
func buildController() (string, error) {
	info, _ := debug.ReadBuildInfo()
	if !slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return tools.Product("disruption-status")
	}
	path := filepath.Join(tools.Root(), "bin", "race", "disruption-status")
	_, err := cluster.Output(exec.Command("go", "-C", tools.Root(), "build", "-race", "-o", path, "./cmd/disruption-status"))
	return path, err
}
