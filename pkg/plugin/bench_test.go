package plugin_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/disruptionstatus/disruption-status/pkg/plugin"
)

// BenchmarkLintTree times a tree, and one of ten times its size. test/bench judges the figures.
func BenchmarkLintTree(b *testing.B) {
	g := NewWithT(b)
	sizes := []int{2_000, 20_000}
	dirs := lo.Map(sizes, func(files, _ int) string { return repository(b, files) })
	times := make([][]time.Duration, len(sizes))
	for b.Loop() {
		// The sizes take turns, so that other load on the machine slows both.
		for range 5 {
			for i, dir := range dirs {
				start := time.Now()
				o := run("", "lint", "-R", "-f", dir)
				times[i] = append(times[i], time.Since(start))
				g.Expect(o.out).To(Equal(fmt.Sprintf("No findings in %d NodePools.\n", sizes[i]/100)))
			}
		}
	}
	tenth, full := slices.Min(times[0]).Seconds(), slices.Min(times[1]).Seconds()
	b.ReportMetric(tenth, "s/2000-files")
	b.ReportMetric(full, "s/20000-files")
}

// repository has one pool in a hundred files. A tenth of the others mention Karpenter, and so are parsed.
func repository(b *testing.B, files int) string {
	dir, env := b.TempDir(), strings.Repeat("        - {name: SETTING, value: some-value}\n", 40)
	deployment := "apiVersion: apps/v1\nkind: Deployment\nspec:\n  template:\n    spec:\n      containers:\n      - env:\n" + env
	for i := range files {
		text := deployment
		switch {
		case i%100 == 0:
			text = pool(`{nodes: 10%}`, during("0", "0 9 * * mon-fri", "8h"), during("0", "0 0 24 12 *", "72h"))
		case i%20 == 1:
			text += "      nodeSelector: {karpenter.sh/nodepool: web}\n"
		case i%20 == 2:
			text += "      {{- include \"karpenter.tolerations\" . }}\n"
		}
		path := filepath.Join(dir, fmt.Sprint("team-", i/1000), fmt.Sprint("app-", i/10), fmt.Sprint(i, ".yaml"))
		lo.Must0(os.MkdirAll(filepath.Dir(path), 0o700))
		lo.Must0(os.WriteFile(path, []byte(text), 0o600))
	}
	return dir
}

// BenchmarkTimelineMemory measures a month and a year of dense schedules. test/bench judges the figures.
func BenchmarkTimelineMemory(b *testing.B) {
	hourly := pool(lo.Times(50, func(i int) string { return during(fmt.Sprint(i), fmt.Sprint(i, " * * * *"), "1m") })...)
	peakHeap := func(args ...string) float64 {
		runtime.GC()
		out := &heapWatcher{}
		streams := genericiooptions.IOStreams{In: strings.NewReader(strings.Repeat(hourly+"---\n", 2)), Out: out, ErrOut: io.Discard}
		NewWithT(b).Expect(plugin.Run(context.Background(), append(args, "timeline", "-f", "-"), streams)).To(BeZero())
		return float64(out.peak) / (1 << 20)
	}
	for name, flags := range map[string][]string{"text": nil, "json": {"-o=json"}, "yaml": {"-o=yaml"}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				month, year := peakHeap(append(flags, "--days=30")...), peakHeap(append(flags, "--days=366")...)
				b.ReportMetric(month, "MiB/month")
				b.ReportMetric(year, "MiB/year")
			}
		})
	}
}

// heapWatcher discards output, and notes the size of the heap at each write.
type heapWatcher struct{ peak uint64 }

func (w *heapWatcher) Write(text []byte) (int, error) {
	w.sample()
	return len(text), nil
}

func (w *heapWatcher) sample() {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	w.peak = max(w.peak, sample[0].Value.Uint64())
}
