// Command bench measures the release build on a real API server, beside baselines in the same run, and
// prints each figure with its target. It reads /proc, so it needs Linux, and wants an idle machine.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"github.com/onsi/gomega"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/disruptionstatus/disruption-status/pkg/controller"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

const (
	interval     = controller.DefaultInterval
	nodesPerPool = 50
)

var (
	ctx = context.Background()

	stallPools = flag.Int("stall-pools", 0, "measure only the stall, with so many pools of 50 nodes")
)

type bench struct {
	*cluster.Cluster
	fixtures.Fixtures
	programs string
	// pools and nodes say how far the cluster is loaded.
	pools, nodes int
	// poolCost is what creating one pool took, as a measure of the machine.
	poolCost time.Duration
}

func main() {
	flag.Parse()
	ctrllog.SetLogger(logr.Discard())
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	interrupted, release := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer release()
	programs, err := buildPrograms()
	if err != nil {
		return err
	}
	c, err := cluster.Start(cluster.Options{AWS: true, Records: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Stop()) }()

	ended := make(chan error, 1)
	gomega.SetDefaultEventuallyTimeout(5 * time.Minute)
	gomega.SetDefaultEventuallyPollingInterval(250 * time.Millisecond)
	gomega.RegisterFailHandler(func(message string, _ ...int) {
		ended <- errors.New(message)
		select {}
	})
	go func() {
		(&bench{Cluster: c, Fixtures: fixtures.New(c.Client), programs: programs}).measure()
		ended <- nil
	}()
	select {
	case <-interrupted.Done():
		return errors.New("interrupted")
	case err = <-ended:
		return err
	}
}

func (b *bench) measure() {
	if *stallPools > 0 {
		b.load(*stallPools, *stallPools*nodesPerPool)
		b.stall()
		return
	}
	b.load(10, 500)
	b.latency()
	small := b.footprint()
	b.load(100, 500)
	morePools := b.footprint()
	b.load(100, 5000)
	large := b.footprint()
	growth("10 to 100 pools", small, morePools)
	growth("500 to 5,000 nodes", morePools, large)

	b.editNodeClasses()
	running := b.startController()
	b.idle(running)
	b.rollout(running)
	b.againstBaseline(running)
	b.commonEdge(running)
	b.departures()
	b.fullHistory()
	b.stall()
}

// buildPrograms builds the checkout and the last release, both with the flags of a release.
func buildPrograms() (string, error) {
	fmt.Println("Building the controller, the plugin, the baseline and the last release.")
	dir := filepath.Join(tools.Root(), "bin", "bench")
	build := func(source, output string, packages ...string) error {
		command := exec.Command("go", append([]string{"-C", source, "build", "-trimpath", "-ldflags=-s -w", "-o", output + "/"}, packages...)...)
		command.Env = append(os.Environ(), "CGO_ENABLED=0")
		_, err := cluster.Output(command)
		return err
	}
	release, err := tools.ReleaseSource()
	if err != nil {
		return "", err
	}
	return dir, errors.Join(build(tools.Root(), dir, "./cmd/...", "./test/bench/baseline"), build(release, filepath.Join(dir, "release"), "./cmd/disruption-status"))
}
