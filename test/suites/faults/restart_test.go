package faults_test

import (
	"sync/atomic"

	. "github.com/onsi/gomega"
	dto "github.com/prometheus/client_model/go"
	"github.com/samber/lo"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/disruptionstatus/disruption-status/test/internal/faults"
)

// The controller misses the whole workload, and finds it done when the server is back. No pass completes
// while a cache is behind, so the passes since the outage began are those since they all caught up.
var restart = fault{"a restart of the API server, and is right within two passes", func(t *trial) {
	t.start()
	t.settle()
	t.Eventually(env.Events).WithArguments(t.batch).ShouldNot(BeEmpty())
	lags := lo.Map(watched, func(resource string, _ int) *faults.Lag { return t.Lag(resource) })
	t.applyAll()
	t.Expect(env.StopAPIServer()).To(Succeed())
	for i, resource := range watched {
		t.Expect(lags[i].Held()).To(Equal(1))
		t.Cut(resource)
		lags[i].End()
	}
	t.Eventually(t.log.Contents).Should(ContainSubstring("cannot watch, so"))

	atOutage := completedPasses()
	var atLastWrite atomic.Uint64
	t.InjectAlways(faults.StatusWrite, faults.After(func() { atLastWrite.Store(completedPasses()) }))
	t.Expect(env.StartAPIServer()).To(Succeed())
	t.settle()
	t.Expect(atOutage).NotTo(BeZero())
	t.Expect(atLastWrite.Load()).To(BeNumerically("<=", atOutage+2))
}}

func completedPasses() uint64 {
	return metric("pass_duration_seconds", "").GetSummary().GetSampleCount()
}

// metric finds a series by its first label's value. It needs a controller that runs alone, since a process exports only one's metrics.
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
