package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
	"github.com/disruptionstatus/disruption-status/test/internal/tools"
)

func (b *bench) largePasses() {
	large := b.goBenchmark("BenchmarkPassOver100000NodesIn1000Pools")[""]
	steady := large.of("steady-%-of-interval")
	b.judge("a pass over 100,000 nodes in 1,000 pools", "under 1% of the interval", steady < 1,
		"%.2f%%, and %.0f%% for the first pass", steady, large.of("first-%-of-interval"))
	b.note("live heap for each of those nodes", "%.0f bytes", large.of("live-bytes/node"))

	worst := b.goBenchmark("BenchmarkWorstBudgetsOn1000Pools")
	for _, kind := range []string{"dense", "never-firing"} {
		later, first := worst[kind].of("steady/usual"), worst[kind].of("first-%-of-interval")
		b.judge("a pass with 50 "+kind+" schedules on each of 1,000 pools",
			"twice the usual time, and one interval for the first pass", later <= 2 && first <= 100,
			"%.1f times, and %.0f%% of the interval", later, first)
	}
}

func (b *bench) selectors() {
	ways := b.goBenchmark("BenchmarkSelectorsOf2000PodDisruptionBudgets")
	worst := lo.Max(lo.MapToSlice(ways, func(_ string, m metrics) float64 {
		return m.of("pass/same-with-matchLabels")
	}))
	b.judge("a pass with 2,000 PodDisruptionBudgets that select by `matchExpressions`",
		"twice the time with `matchLabels`", worst <= 2, "at most %.1f times", worst)
}

func (b *bench) pluginOnFiles() {
	lint := b.goBenchmark("BenchmarkLintTree")[""]
	small, large := lint.of("s/2000-files"), lint.of("s/20000-files")
	b.judge("time of `lint -R` for 20,000 files", "under 13 times that for 2,000", large/small < 13,
		"%.1fs, %.1f times %.2fs", large, large/small, small)

	formats := b.goBenchmark("BenchmarkTimelineMemory")
	worst := lo.Max(lo.MapToSlice(formats, func(_ string, m metrics) float64 {
		return m.of("MiB/year") / m.of("MiB/month")
	}))
	b.judge("heap of `timeline` for a year of dense schedules", "under 3 times that for a month", worst < 3,
		"at most %.1f times", worst)
}

// metrics are what a Go benchmark has reported, by unit.
type metrics map[string]float64

func (m metrics) of(unit string) float64 {
	Expect(m).To(HaveKey(unit))
	return m[unit]
}

// goBenchmark runs one, and returns its metrics by the name of the sub-benchmark, which is empty if it has none.
func (b *bench) goBenchmark(name string) map[string]metrics {
	function, _, _ := strings.Cut(name, "/")
	dir := packageOf(function)
	command := exec.CommandContext(ctx, b.testBinary(dir), "-test.run=^$", "-test.bench=^"+name+"$",
		"-test.benchtime=1x", "-test.timeout=5m")
	command.Dir = dir
	output, err := cluster.Output(command)
	Expect(err).NotTo(HaveOccurred())

	found := map[string]metrics{}
	for _, match := range benchmarkLine.FindAllStringSubmatch(output, -1) {
		found[match[1]] = metrics{}
		for _, valueAndUnit := range lo.Chunk(strings.Fields(match[2]), 2) {
			found[match[1]][valueAndUnit[1]] = lo.Must(strconv.ParseFloat(valueAndUnit[0], 64))
		}
	}
	Expect(found).NotTo(BeEmpty(), output)
	return found
}

// benchmarkLine matches "BenchmarkName/sub-2  1  12 ns/op", and captures "sub" and the metrics.
var benchmarkLine = regexp.MustCompile(`(?m)^Benchmark\w+(?:/(\S+?))?(?:-\d+)?[ \t]+1[ \t]+(.+)$`)

// packageOf returns the folder of the package that has a benchmark.
func packageOf(benchmark string) (dir string) {
	Expect(filepath.WalkDir(filepath.Join(tools.Root(), "pkg"), func(path string, _ os.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, "bench_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		if strings.Contains(string(source), "func "+benchmark+"(") {
			dir = filepath.Dir(path)
		}
		return err
	})).To(Succeed())
	Expect(dir).NotTo(BeEmpty(), "no package has "+benchmark)
	return dir
}

// testBinary builds a package's tests once.
func (b *bench) testBinary(dir string) string {
	if b.testBinaries[dir] == "" {
		binary := program(filepath.Base(dir) + ".test")
		build := exec.CommandContext(ctx, "go", "-C", dir, "test", "-c", "-vet=off", "-o", binary)
		Expect(cluster.Output(build)).Error().NotTo(HaveOccurred())
		b.testBinaries[dir] = binary
	}
	return b.testBinaries[dir]
}
