package faults_test

import (
	"sync/atomic"

	. "github.com/onsi/gomega"
	dto "github.com/prometheus/client_model/go"
	"github.com/samber/lo"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/disruptionstatus/disruption-status/test/internal/faults"
)

// outageLastsUntil has what others wait for while the API server is down.
var outageLastsUntil []func()

// The controller misses the whole workload, and finds it done when the server is back. No pass completes
// while a cache is behind, so the passes since the outage began are those since they all caught up.
func restart(t *trial) {
	t.start()
	t.settle()
	t.Eventually(env.Events).WithArguments(t.batch).ShouldNot(BeEmpty())
	lags := lo.Map(watched, func(resource string, _ int) *faults.Lag { return t.Lag(resource) })
	t.applyAll()
	for _, lag := range lags {
		t.Eventually(lag.Held).ShouldNot(BeZero())
	}
	t.Expect(env.KillAPIServer()).To(Succeed())
	for i, resource := range watched {
		t.Cut(resource)
		lags[i].End()
	}
	t.Eventually(t.log.Contents).Should(ContainSubstring("cannot watch, so"))
	for _, await := range outageLastsUntil {
		await()
	}

	atOutage := completedPasses()
	var atLastWrite atomic.Uint64
	t.InjectAlways(faults.StatusWrite, faults.After(func() { atLastWrite.Store(completedPasses()) }))
	t.Expect(env.StartAPIServer()).To(Succeed())
	t.settle()
	t.Expect(atOutage).NotTo(BeZero())
	t.Expect(atLastWrite.Load()).To(BeNumerically("<=", atOutage+2))
	// No deadline runs until these are back too, and each has a back-off of its own.
	for _, resource := range []string{"pods", "poddisruptionbudgets", "events"} {
		t.Eventually(metric).WithArguments("watch_up", resource).Should(HaveField("GetGauge().GetValue()", 1.0))
	}
}

func completedPasses() uint64 {
	return metric("pass_duration_seconds", "").GetSummary().GetSampleCount()
}

// metric finds a series by its first label's value. A process exports only its first controller's metrics.
func metric(name, label string) *dto.Metric {
	for _, family := range lo.Must(ctrlmetrics.Registry.Gather()) {
		for _, series := range family.GetMetric() {
			if family.GetName() == "disruption_status_"+name && lo.FirstOrEmpty(series.GetLabel()).GetValue() == label {
				return series
			}
		}
	}
	return nil
}
