package main

import (
	"fmt"
	"path/filepath"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	"github.com/disruptionstatus/disruption-status/test/internal/cluster"
)

type footprint struct {
	startCPU, pass time.Duration
	peak           float64
}

// footprint starts a controller on the cluster as it is loaded, and watches a few quick passes.
func (b *bench) footprint() footprint {
	r := b.startController("--interval=1s")
	var f footprint
	f.pass, _ = r.meanPass(func() { time.Sleep(4 * time.Second) })
	f.peak = peakMiB(r.PID())
	r.Stop()
	f.startCPU = r.State().UserTime() + r.State().SystemTime()
	progress("%d pools, %d nodes: %.1f MiB, %s of CPU to start, %s a pass", b.pools, b.nodes, f.peak, short(f.startCPU), short(f.pass))
	return f
}

func growth(step string, before, after footprint) {
	memory, start, pass := ratio(after.peak, before.peak), ratio(after.startCPU, before.startCPU), ratio(after.pass, before.pass)
	report("growth from "+step, "at most 10x", max(memory, start, pass) <= 10, "memory %.1fx, CPU to start %.1fx, a pass %.1fx", memory, start, pass)
}

// againstBaseline compares a controller that has been through start-up, a rollout and a re-list.
func (b *bench) againstBaseline(r running) {
	b.forceRelist(r)
	ourPass := r.medianPass()
	ourPeak := peakMiB(r.PID())

	pass, peak := b.runBaseline(b.nodes)
	report("peak memory", "at most 1/8, aim 1/10", peak/ourPeak >= 8, "%.1f MiB, 1/%.1f of the baseline's %.0f MiB", ourPeak, peak/ourPeak, peak)
	report("one pass", "at most 1/30", ratio(pass, ourPass) >= 30, "%s, 1/%.0f of the baseline's %s", short(ourPass), ratio(pass, ourPass), short(pass))

	kubectlTime, kubectlPeak := b.runToEnd(b.KubectlCommand("get", "nodes,nodeclaims", "-o", "json"))
	pluginTime, pluginPeak := b.runToEnd(b.Command(filepath.Join(b.programs, "kubectl-karpenter_budgets"), "explain"))
	report("time of explain", "at most 1/6", ratio(kubectlTime, pluginTime) >= 6, "%s, 1/%.1f of kubectl's %s", short(pluginTime), ratio(kubectlTime, pluginTime), short(kubectlTime))
	report("memory of explain", "at most 1/12", kubectlPeak/pluginPeak >= 12, "%.1f MiB, 1/%.1f of kubectl's %.0f MiB", pluginPeak, kubectlPeak/pluginPeak, kubectlPeak)
}

// forceRelist restarts the API server, whose new watch cache is too young for the old watches.
func (b *bench) forceRelist(r running) {
	progress("restarting the API server to force a re-list")
	since := time.Now()
	Expect(b.StopAPIServer()).To(Succeed())
	Expect(b.StartAPIServer()).To(Succeed())
	Eventually(func() []string {
		return lo.FilterMap(b.requestsSince(r, since), func(request cluster.Request, _ int) (string, bool) {
			return request.ObjectRef.Resource, request.ListsAll(request.ObjectRef.Resource)
		})
	}).WithPolling(time.Second).Should(ContainElements("nodes", "nodeclaims", "nodepools"))
}

// runBaseline returns the time of its pass and its peak memory.
func (b *bench) runBaseline(nodes int, args ...string) (pass time.Duration, peak float64) {
	baseline, err := b.Run(b.Command(filepath.Join(b.programs, "baseline"), args...))
	Expect(err).NotTo(HaveOccurred())
	defer baseline.Stop()
	var joined int
	Eventually(func() (int, error) { return fmt.Sscanln(baseline.Log(), &pass, &joined) }).Should(Equal(2))
	Expect(joined).To(Equal(nodes))
	return pass, peakMiB(baseline.PID())
}
