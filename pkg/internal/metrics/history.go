package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	v1 "github.com/disruptionstatus/disruption-status/pkg/apis/v1"
)

var churning = describe("churning", "1 while the pool replaces nodes far more often than its size explains. Absent otherwise.", "cause")

// History counts the nodes that go.
type History struct {
	// Churn, if set before the first scrape, gives the main cause for each pool that churns.
	Churn func() map[string]v1.Cause

	gone      *prometheus.CounterVec
	lifetimes *prometheus.HistogramVec
}

func newHistory() *History {
	return &History{
		gone: prometheus.NewCounterVec(prometheus.CounterOpts{
			Namespace: namespace, Name: "nodes_gone_total", Help: "NodeClaims that had an instance and are gone.",
		}, []string{"nodepool", "cause"}),
		lifetimes: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Namespace: namespace, Name: "node_lifetime_seconds", Help: "The time from a NodeClaim being created until it was picked or deleted.",
			Buckets: []float64{300, 900, 1800, 3600, 3 * 3600, 8 * 3600, 86400, 3 * 86400, 7 * 86400, 31 * 86400},
		}, []string{"nodepool", "cause"}),
	}
}

// Observe takes the record of a node that has begun to go, and again once it is gone. increase() would miss the first
// observation of a series that starts with it.
func (h *History) Observe(r *v1.Record, isGone bool) {
	gone, lifetimes := h.gone.WithLabelValues(r.NodePool, string(r.Cause)), h.lifetimes.WithLabelValues(r.NodePool, string(r.Cause))
	if !isGone {
		return
	}
	gone.Inc()
	if age, isKnown := r.Age(); isKnown {
		lifetimes.Observe(age.Seconds())
	}
}

// Forget drops the series of a pool that is gone.
func (h *History) Forget(pool string) {
	h.gone.DeletePartialMatch(prometheus.Labels{"nodepool": pool})
	h.lifetimes.DeletePartialMatch(prometheus.Labels{"nodepool": pool})
}

func (h *History) collectChurn(out chan<- prometheus.Metric) {
	if h.Churn == nil {
		return
	}
	for pool, cause := range h.Churn() {
		out <- prometheus.MustNewConstMetric(churning, prometheus.GaugeValue, 1, pool, string(cause))
	}
}
