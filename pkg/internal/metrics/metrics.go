// Package metrics publishes the states and the controller's own work to Prometheus.
package metrics

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/disruptionstatus/disruption-status/pkg/internal/evaluate"
	"github.com/disruptionstatus/disruption-status/pkg/internal/kube"
)

const namespace = "disruption_status"

// The targets of writes.
const (
	TargetRecord = "record"
	TargetStatus = "status"
	TargetEvent  = "event"
	TargetCRD    = "crd"
)

// Metrics is one collector for everything. It reads the pools when scraped, so a deleted pool's series go.
type Metrics struct {
	LastSuccessfulPass prometheus.Gauge
	PassDuration       prometheus.Summary
	FieldAvailable     prometheus.Gauge
	Totals             *Totals
	History            *History

	writes, conflicts, errors *prometheus.CounterVec
	states                    func() map[string]evaluate.State
	watchesUp                 func() map[string]bool
}

var watchUp = prometheus.NewDesc(namespace+"_watch_up",
	"1 if the resource has been listed and its watch is not failing, else 0. Absent while the resource is not needed.",
	[]string{"resource"}, nil)

var (
	cannotLaunch  = describe("cannot_launch", "1 if the pool has nodes and has not been Ready for two minutes, else 0.")
	stuckStarting = describe("nodes_stuck_starting",
		"NodeClaims that have been launching, registering or initializing for longer than the progress deadline.")
)

// New returns a collector that asks for the states by pool, and for the state of the watches by resource.
func New(states func() map[string]evaluate.State, watchesUp func() map[string]bool) *Metrics {
	counter := func(name, help string) *prometheus.CounterVec {
		vec := prometheus.NewCounterVec(prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help}, []string{"target"})
		for _, target := range []string{TargetStatus, TargetEvent, TargetCRD, TargetRecord} {
			vec.WithLabelValues(target)
		}
		return vec
	}
	return &Metrics{
		LastSuccessfulPass: prometheus.NewGauge(prometheus.GaugeOpts{
			Namespace: namespace, Name: "last_successful_pass_timestamp_seconds",
			Help: "When a pass last ran with all watches up and no pool's write failing. 0 before the first.",
		}),
		PassDuration: prometheus.NewSummary(prometheus.SummaryOpts{
			Namespace: namespace, Name: "pass_duration_seconds", Help: "The time that passes took to evaluate all pools.",
		}),
		FieldAvailable: prometheus.NewGauge(prometheus.GaugeOpts{
			Namespace: namespace, Name: "field_available",
			Help: "1 if the NodePool CRD has our status.disruption, 0 if only the conditions can be stored.",
		}),
		Totals:    newTotals(),
		History:   newHistory(),
		writes:    counter("writes_total", "Writes that the API server accepted."),
		conflicts: counter("conflicts_total", "Writes that lost a race with another writer, and are made again."),
		errors:    counter("errors_total", "Writes that failed for any other reason."),

		states:    states,
		watchesUp: watchesUp,
	}
}

// Counter returns a function that counts the outcome of a write to the target.
func (m *Metrics) Counter(target string) func(error) {
	return func(err error) {
		switch {
		case err == nil:
			m.writes.WithLabelValues(target).Inc()
		case apierrors.IsConflict(err):
			m.conflicts.WithLabelValues(target).Inc()
		default:
			m.errors.WithLabelValues(target).Inc()
		}
	}
}

func (m *Metrics) own() []prometheus.Collector {
	return []prometheus.Collector{
		m.LastSuccessfulPass, m.PassDuration, m.FieldAvailable, m.writes, m.conflicts, m.errors, m.Totals.durations, m.Totals.waiting,
		m.History.gone, m.History.lifetimes,
	}
}

// Describe implements prometheus.Collector.
func (m *Metrics) Describe(out chan<- *prometheus.Desc) {
	for _, collector := range m.own() {
		collector.Describe(out)
	}
	for _, description := range poolDescriptions {
		out <- description
	}
	out <- watchUp
	out <- cannotLaunch
	out <- stuckStarting
	out <- churning
	out <- heldByNamespace
}

// Collect implements prometheus.Collector.
func (m *Metrics) Collect(out chan<- prometheus.Metric) {
	for _, collector := range m.own() {
		collector.Collect(out)
	}
	for resource, isUp := range m.watchesUp() {
		out <- prometheus.MustNewConstMetric(watchUp, prometheus.GaugeValue, Bool(isUp), resource)
	}
	_ = kube.Recover(context.Background(), func() error { m.History.collectChurn(out); return nil })
	states := m.states()
	_ = kube.Recover(context.Background(), func() error { collectNamespaces(out, states); return nil })
	for pool, state := range states {
		out <- prometheus.MustNewConstMetric(cannotLaunch, prometheus.GaugeValue, Bool(state.CannotLaunch()), pool)
		out <- prometheus.MustNewConstMetric(stuckStarting, prometheus.GaugeValue, float64(state.StuckStarting), pool)
		// The registry collects in goroutines of its own, where a panic would end the process.
		_ = kube.Recover(context.Background(), func() error {
			collectPool(out, pool, state.Status, state.RolledOut.Reason)
			return nil
		})
	}
}

// Bool is the value of a gauge that says yes or no.
func Bool(value bool) float64 {
	if value {
		return 1
	}
	return 0
}
