// Command bench measures the release build on a real API server, beside baselines in the same run. It prints each
// figure with its target, and exits with 1 if one is missed. It reads /proc, so it needs Linux, and wants an idle
// machine. docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"github.com/onsi/gomega"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/disruptionstatus/disruption-status/pkg/controller"
	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

const interval = controller.DefaultInterval

var (
	// ctx ends when the run is interrupted.
	ctx = context.Background()

	only  = flag.String("only", "", "run only these measurements, separated by commas")
	scale = flag.Float64("scale", 1, "run a trial at this share of the size, such as 0.05, which judges no target")
)

type bench struct {
	*cluster.Cluster
	fixtures.Fixtures
	*report

	loaded loaded
	// These are kept from one step for a later one.
	testBinaries       map[string]string
	lastFootprint      footprint
	startupWithoutPods time.Duration
	baselineWithPods   baseline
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
	if !(*scale > 0 && *scale <= 1) {
		return fmt.Errorf("the scale is %v, but must be above 0 and at most 1", *scale)
	}
	chosen, err := chooseSteps(*only)
	if err != nil {
		return err
	}
	var release func()
	ctx, release = signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer release()
	gomega.SetDefaultEventuallyTimeout(4 * time.Minute)
	gomega.SetDefaultEventuallyPollingInterval(250 * time.Millisecond)
	gomega.RegisterFailHandler(func(message string, _ ...int) { panic(failure(message)) })

	b := &bench{report: newReport(os.Stdout, isFullSize()), testBinaries: map[string]string{}}
	defer func() { err = errors.Join(err, b.conclude()) }()
	inProcess, onCluster := splitSteps(chosen)
	if err := b.runSteps(inProcess); err != nil || len(onCluster) == 0 {
		return err
	}
	if err := b.startCluster(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.Stop()) }()
	return b.runSteps(onCluster)
}

func (b *bench) startCluster() (err error) {
	if err := b.buildPrograms(); err != nil {
		return err
	}
	// Only etcd and the API server inherit these. The load comes near etcd's default quota, and the API server
	// must leave memory for kubectl.
	if err := errors.Join(
		os.Setenv("ETCD_QUOTA_BACKEND_BYTES", fmt.Sprint(8<<30)), os.Setenv("GOMEMLIMIT", "7GiB"),
	); err != nil {
		return err
	}
	if b.Cluster, err = cluster.Start(cluster.Options{AWS: true, Records: true}); err != nil {
		return err
	}
	b.Fixtures = fixtures.New(b.Client)
	return nil
}

func isFullSize() bool { return *scale == 1 }

// scaled returns a count or a time at the chosen scale, but no less than still makes the measurement work.
func scaled[T int | time.Duration](full, least T) T { return max(least, T(float64(full)**scale)) }
