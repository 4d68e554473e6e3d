//go:build unix

package plugin_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/disruptionstatus/disruption-status/pkg/plugin"
)

// Each of these benchmarks runs a command on a file of the usual size, and on one of ten times that. test/bench
// judges the figures.

func BenchmarkSizeOfAliases(b *testing.B) {
	atTwoSizes(b, func(b *testing.B, scale int) {
		file := saved(b, aliasedNodeClass(10_000*scale, 5_000*scale))
		measure(b, expectation{code: 2, text: "aliases expand", times: 1}, "lint", "-f", file)
	})
}

func BenchmarkSizeOfHistory(b *testing.B) {
	for _, format := range []string{"json", "yaml"} {
		b.Run(format, func(b *testing.B) {
			atTwoSizes(b, func(b *testing.B, scale int) {
				file := saved(b, withRecords(20, 5_000*scale))
				measure(b, expectation{text: "ip-gone-", times: 5_000 * scale},
					"history", "-o", format, "--at", monday, "--snapshot", file)
			})
		})
	}
}

func BenchmarkSizeOfPoolsWithRecords(b *testing.B) {
	atTwoSizes(b, func(b *testing.B, scale int) {
		file := saved(b, withRecords(20*scale, 5_000*scale))
		measure(b, expectation{text: `"source": "Records"`, times: 20 * scale},
			"status", "-o", "json", "--at", monday, "--snapshot", file)
	})
}

func BenchmarkSizeOfEvents(b *testing.B) {
	atTwoSizes(b, func(b *testing.B, scale int) {
		file := saved(b, withEvents(10*scale, 500*scale))
		measure(b, expectation{text: `"nodePool": "pool-`, times: 510 * scale},
			"history", "-o", "json", "--at", monday, "--snapshot", file)
	})
}

// withRecords has pools that churn, so that status needs their records.
func withRecords(pools, records int) string {
	w := newWorld()
	for i := range pools {
		w.machine(w.pool(fmt.Sprint("pool-", i), "{}"), 1).claim.CreationTimestamp = ago(5 * time.Minute)
	}
	for i := range records {
		since := 4*time.Minute + time.Duration(i)*50*time.Minute/time.Duration(records)
		w.went(fmt.Sprint("pool-", i%pools), "Interrupted", since, 8*time.Minute,
			deployment("shop", fmt.Sprint("app-", i%100), false), deployment("search", "indexer", false))
	}
	return w.dump() + w.contents()
}

// withEvents has no record. Its nodes went within 50 minutes, and each had ten pods.
func withEvents(pools, nodes int) string {
	w := newWorld()
	for i := range pools {
		w.pool(fmt.Sprint("pool-", i), "{}")
	}
	for i := range nodes {
		at := ago(time.Minute + time.Duration(i)*50*time.Minute/time.Duration(nodes))
		add := func(kind, name, reason, message string) {
			w.add("events", &corev1.Event{
				TypeMeta: servedKinds["events"], ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name},
				InvolvedObject: corev1.ObjectReference{Kind: kind, Name: name},
				Reason:         reason, Message: message, FirstTimestamp: at, LastTimestamp: at,
			})
		}
		add("NodeClaim", fmt.Sprintf("pool-%d-%d", i%pools, i), "DisruptionTerminating", "Disrupting NodeClaim: Drifted")
		for n := range 10 {
			add("Pod", fmt.Sprintf("app-%d-%d", n, i), "Evicted", "Evicted pod: Drifted")
		}
	}
	return w.dump() + w.contents()
}

func atTwoSizes(b *testing.B, run func(b *testing.B, scale int)) {
	b.Run("usual", func(b *testing.B) { run(b, 1) })
	b.Run("tenfold", func(b *testing.B) { run(b, 10) })
}

func saved(b *testing.B, text string) string {
	path := filepath.Join(b.TempDir(), "input")
	lo.Must0(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// expectation shows that the command did the work: it ends with the code, and prints the text so many times.
type expectation struct {
	code, times int
	text        string
}

// textCounter discards output.
type textCounter struct {
	text  []byte
	times int
}

func (c *textCounter) Write(output []byte) (int, error) {
	c.times += bytes.Count(output, c.text)
	return len(output), nil
}

// measure takes CPU time, which other load on the machine changes little. A short command is run until that adds up.
func measure(b *testing.B, want expectation, args ...string) {
	g := NewWithT(b)
	for b.Loop() {
		var before, after runtime.MemStats
		// It takes two to free the pooled buffers in which the input was made.
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&before)
		stop, start, runs := watchHeap(), cpuTime(), 0.0
		for ; cpuTime()-start < time.Second; runs++ {
			out := &textCounter{text: []byte(want.text)}
			streams := genericiooptions.IOStreams{In: strings.NewReader(""), Out: out, ErrOut: out}
			g.Expect(plugin.Run(context.Background(), args, streams)).To(Equal(want.code))
			g.Expect(out.times).To(Equal(want.times))
		}
		b.ReportMetric((cpuTime()-start).Seconds()/runs, "CPU-s")
		b.ReportMetric(float64(stop())/(1<<20), "peak-MiB")
		runtime.ReadMemStats(&after)
		b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/(1<<20)/runs, "allocated-MiB")
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	lo.Must0(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// watchHeap samples the heap until stop, which returns its peak.
func watchHeap() (stop func() uint64) {
	ctx, cancel := context.WithCancel(context.Background())
	var heap heapWatcher
	var sampling sync.WaitGroup
	sampling.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
			heap.sample()
		}
	})
	return func() uint64 {
		cancel()
		sampling.Wait()
		return heap.peak
	}
}
