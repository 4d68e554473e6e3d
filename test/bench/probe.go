package main

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	. "github.com/onsi/gomega"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/procfs"
	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/fixtures"
)

// running is the controller under measurement.
type running struct {
	*cluster.Process
	relay                *cluster.Relay
	user, metricsAddress string
}

// startController starts the binary with default settings, but for metrics, which the chart turns on.
func (b *bench) startController(args ...string) running {
	return b.startBinary(filepath.Join(b.programs, "disruption-status"), args...)
}

func (b *bench) startBinary(binary string, args ...string) running {
	user, err := b.AddUser("bench-"+rand.String(6), fixtures.ControllerPermissions...)
	Expect(err).NotTo(HaveOccurred())
	relay, err := b.AddRelay(user)
	Expect(err).NotTo(HaveOccurred())
	r := running{relay: relay, user: user.Name, metricsAddress: fmt.Sprint("127.0.0.1:", lo.Must(cluster.FreePort()))}
	r.Process, err = b.Run(b.Command(binary, append(args, "--kubeconfig", relay.User.Kubeconfig, "--metrics-bind-address", r.metricsAddress)...))
	Expect(err).NotTo(HaveOccurred())
	Eventually(r.Log).Should(ContainSubstring("reporting status.disruption"))
	b.awaitAll(func(fixtures.Pool) bool { return true })
	return r
}

// passes returns how many passes have run, and the time that they took together.
func (r running) passes() (int, time.Duration) {
	response, err := http.Get("http://" + r.metricsAddress + "/metrics")
	Expect(err).NotTo(HaveOccurred())
	defer func() { _ = response.Body.Close() }()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	Expect(err).NotTo(HaveOccurred())
	summary := lo.FirstOr(families["disruption_status_pass_duration_seconds"].GetMetric(), &dto.Metric{}).GetSummary()
	return int(summary.GetSampleCount()), time.Duration(summary.GetSampleSum() * float64(time.Second))
}

// meanPass is the mean time of the passes that run during the given work.
func (r running) meanPass(work func()) (mean time.Duration, count int) {
	countBefore, timeBefore := r.passes()
	work()
	countAfter, timeAfter := r.passes()
	Expect(countAfter).To(BeNumerically(">", countBefore))
	return (timeAfter - timeBefore) / time.Duration(countAfter-countBefore), countAfter - countBefore
}

// medianPass is over nine intervals, as the baseline's is over nine passes.
func (r running) medianPass() time.Duration {
	times := lo.Times(9, func(int) time.Duration {
		mean, _ := r.meanPass(func() { time.Sleep(interval + time.Second) })
		return mean
	})
	progress("a pass in each of nine intervals: %v", lo.Map(times, func(d time.Duration, _ int) time.Duration { return short(d) }))
	slices.Sort(times)
	return times[len(times)/2]
}

func (b *bench) requestsSince(r running, since time.Time) []cluster.Request {
	requests, err := b.Requests(r.user)
	Expect(err).NotTo(HaveOccurred())
	return lo.Filter(requests, func(request cluster.Request, _ int) bool { return request.Received.After(since) })
}

func (b *bench) statusWritesSince(r running, since time.Time) []cluster.Request {
	return lo.Filter(b.requestsSince(r, since), func(request cluster.Request, _ int) bool { return request.ObjectRef.Subresource == "status" })
}

// peakMiB is a live process's peak resident memory. The figure from wait(2) would include its parent's.
func peakMiB(pid int) float64 {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0
	}
	status, _ := process.NewStatus()
	return float64(status.VmHWM) / (1 << 20)
}

// runToEnd returns the wall time and the peak memory of a command.
func (b *bench) runToEnd(command *exec.Cmd) (took time.Duration, peak float64) {
	started := time.Now()
	process, err := b.Run(command)
	Expect(err).NotTo(HaveOccurred())
	for ticks := time.Tick(5 * time.Millisecond); ; {
		select {
		case <-ticks:
			peak = max(peak, peakMiB(process.PID()))
		case <-process.Exited():
			Expect(process.State().Success()).To(BeTrue(), process.Log)
			return time.Since(started), peak
		}
	}
}
