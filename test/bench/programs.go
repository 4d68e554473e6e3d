package main

import (
	"os"
	"os/exec"
	"path/filepath"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

func program(name string) string { return filepath.Join(tools.Root(), "bin", "bench", name) }

// buildPrograms uses the flags of a release. A trial does without those that would compile every dependency again.
func (b *bench) buildPrograms() error {
	b.progress("building the controller, the plugin and the baseline")
	build := exec.CommandContext(ctx, "go", "-C", tools.Root(), "build", "-ldflags=-s -w", "-o", program("")+"/")
	if isFullSize() {
		build.Args, build.Env = append(build.Args, "-trimpath"), append(os.Environ(), "CGO_ENABLED=0")
	}
	build.Args = append(build.Args, "./cmd/...", "./test/bench/baseline")
	_, err := cluster.Output(build)
	return err
}
